package dev.tidemark.postgres.structure;

import static dev.tidemark.postgres.wire.PostgresQuoting.name;
import static dev.tidemark.postgres.wire.PostgresQuoting.text;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.Privileges;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** The DDL for one object. What it is tied to goes by the name that it has on the target at that moment. */
record PostgresDdl(SchemaObjectGraph made, SchemaObjectGraph wanted) {
    /** Stands for its name in the text of an object of another kind. */
    private static final String OWN_NAME = "\u0001";

    /** What a new object gets by steps of their own. */
    private static final Set<Modifier> SET_LATER = Set.of(
            Modifier.NOT_NULL,
            Modifier.REPLICA_IDENTITY,
            Modifier.ROW_SECURITY,
            Modifier.FORCED_ROW_SECURITY,
            Modifier.DISABLED);

    String parent(SchemaObject part) {
        return name(made.parent(part).fullName());
    }

    /** The start of a statement on the table, domain or type that something is a part of. */
    String alterParent(SchemaObject part) {
        return "ALTER " + reference(made.parent(part)) + " ";
    }

    /** The same, but not for the tables that inherit from it: each of them keeps or loses its own part as the source's did. */
    String alterParentAlone(SchemaObject part) {
        SchemaObject whole = made.parent(part);
        return whole.is(SchemaObjectKind.TABLE) && !whole.isPartitioned()
                ? "ALTER TABLE ONLY " + parent(part) + " "
                : alterParent(part);
    }

    String qualified(SchemaObject object) {
        SchemaObject parent = made.find(object.parent());
        return name(parent == null ? object.fullName() : new TableName(parent.schema(), object.name()));
    }

    /** As COMMENT and ALTER name it. */
    String reference(SchemaObject object) {
        SchemaObjectKind kind = object.kind();
        String own = name(object.name());
        return keyword(object) + " "
                + switch (kind) {
                    case OTHER -> otherName(object) + object.ddl().type();
                    case SCHEMA, EXTENSION -> own;
                    case FUNCTION, PROCEDURE ->
                        qualified(object) + "(" + object.ddl().type() + ")";
                    case COLUMN, ATTRIBUTE -> parent(object) + "." + own;
                    case CONSTRAINT, TRIGGER, POLICY, RULE ->
                        own + " ON " + (SchemaObjectKind.DOMAIN.is(made.parent(object)) ? "DOMAIN " : "")
                                + parent(object);
                    default -> qualified(object);
                };
    }

    private static String keyword(SchemaObject object) {
        return object.is(SchemaObjectKind.OTHER) ? object.ddl().name() : object.kind().keyword;
    }

    /** A cast has no name, and an operator's is made of signs. */
    private static String otherName(SchemaObject object) {
        boolean plain = object.name().isEmpty() || keyword(object).equals("OPERATOR");
        return (object.schema().isEmpty() ? "" : name(object.schema()) + ".")
                + (plain ? object.name() : name(object.name()));
    }

    /** As GRANT names it. */
    String granted(SchemaObject object) {
        return switch (keyword(object)) {
            case "VIEW", "MATERIALIZED VIEW", "FOREIGN TABLE" -> qualified(object);
            case "SERVER" -> "FOREIGN " + reference(object);
            default -> reference(object);
        };
    }

    String create(SchemaObject object) {
        String tablespace = object.index().map(Definition.Index::tablespace).orElse("");
        return tablespace.isEmpty()
                ? define(object)
                : "SET LOCAL default_tablespace = " + text(tablespace) + "; " + define(object)
                        + "; SET LOCAL default_tablespace = ''";
    }

    private String define(SchemaObject object) {
        String own = name(object.name());
        String definition = object.ddl().text();
        String create = "CREATE " + reference(object) + " ";
        return switch (object.kind()) {
            case EXTENSION -> "CREATE EXTENSION IF NOT EXISTS " + own + " SCHEMA " + name(object.schema()) + " CASCADE";
            case ENUM ->
                create + "AS ENUM " + list(wanted.members(object.id()).stream().map(label -> text(label.name())));
            case LABEL -> alterParent(object) + "ADD VALUE " + text(object.name()) + place(object);
            case DOMAIN -> create + "AS " + PostgresNativeDdl.collatedType(object);
            case RANGE -> create + "AS RANGE " + definition;
            case COMPOSITE ->
                create + "AS " + list(wanted.members(object.id()).stream().map(PostgresDdl::column));
            case ATTRIBUTE -> alterParent(object) + "ADD ATTRIBUTE " + column(object);
            case FUNCTION, PROCEDURE, TRIGGER, RULE -> "CREATE " + definition;
            case OTHER -> "CREATE " + definition.replaceFirst(OWN_NAME, Matcher.quoteReplacement(otherName(object)));
            case PROPERTY -> alterParent(object) + definition;
            case TABLE ->
                (object.is(Modifier.UNLOGGED) ? "CREATE UNLOGGED " : "CREATE ") + reference(object) + " "
                        + table(object);

            case COLUMN ->
                alterParent(object) + "ADD COLUMN " + column(object)
                        + (fills(object) ? " DEFAULT " + fill(object) : "");
            case IDENTITY ->
                alterOwningColumn(object) + "ADD GENERATED " + generated(object) + " AS IDENTITY (SEQUENCE NAME "
                        + qualified(object) + " " + definition + ")";
            case CONSTRAINT -> alterParent(object) + "ADD CONSTRAINT " + own + " " + definition;
            case MATERIALIZED_VIEW -> create + definition + " WITH NO DATA";
            case INDEX ->
                "CREATE " + (object.index().orElseThrow().unique() ? "UNIQUE " : "") + "INDEX " + own + " ON "
                        + parent(object) + " USING " + definition;
            case SCHEMA, COLLATION, SEQUENCE, VIEW, POLICY, DATABASE, SETTING -> create + definition;
        };
    }

    /** What an object is like right after its CREATE. */
    SchemaObject fresh(SchemaObject want, String creator) {
        Set<Privileges.Grant> grants = switch (keyword(want)) {
            case "FUNCTION", "PROCEDURE", "ROUTINE" -> Set.of(new Privileges.Grant("", "EXECUTE", false));
            case "TYPE", "DOMAIN", "LANGUAGE" -> Set.of(new Privileges.Grant("", "USAGE", false));
            default -> Set.of();
        };
        SchemaObject fresh = want.withComment("")
                .with(new Privileges(want.privileges().owner().isEmpty() ? "" : creator, grants))
                .with(want.modifiers().stream()
                        .filter(modifier -> !SET_LATER.contains(modifier))
                        .collect(toSet()));
        return switch (want.kind()) {
            case TABLE -> fresh.with(want.table().with(Definition.Table.ReplicaIdentity.DEFAULT));
            case SEQUENCE -> fresh.with(new Definition.Sequence("", Definition.Sequence.Identity.NONE));
            case COLUMN, ATTRIBUTE, DOMAIN ->
                made.origin(want)
                        .map(origin -> fresh.with(
                                        want.column().with(origin.column().defaultValue()))
                                .with(Modifier.NOT_NULL, origin.is(Modifier.NOT_NULL) && !want.is(Modifier.NOT_NULL)))
                        .orElseGet(() -> fresh.with(want.column().with(ColumnDefinition.Default.NONE)));
            default -> fresh;
        };
    }

    /** Whether it is a constraint without an index, whose name need not be unique in its schema. */
    static boolean isNamedInParent(SchemaObject object) {
        return object.is(SchemaObjectKind.CONSTRAINT) && object.index().isEmpty();
    }

    static boolean isReplaceable(SchemaObject object) {
        return object.definition() instanceof Definition.Native own && own.replaceable();
    }

    /** When an identity gives its column a value. */
    static String generated(SchemaObject identity) {
        return ((Definition.Sequence) identity.definition()).identity().name().replace('_', ' ');
    }

    /** The id of the column that owns a sequence. Empty for any other object. */
    static String owningColumn(SchemaObject object) {
        return object.definition() instanceof Definition.Sequence sequence ? sequence.column() : "";
    }

    /** The value of the rows that were there when a column was added. */
    static String fill(SchemaObject column) {
        String fill = column.column().fill();
        return fill == null ? "NULL" : text(fill);
    }

    /** Whether a new column is added with a default that is only meant for the rows that are there. A domain may bring its own. */
    static boolean fills(SchemaObject column) {
        return !column.isGenerated()
                && (column.column().fill() != null
                        || column.column().defaultValue().exists()
                        || !column.needs().isEmpty());
    }

    private String place(SchemaObject label) {
        return wanted.members(requireNonNull(label.parent())).stream()
                .filter(other -> SchemaObjectKind.ORDER.compare(other, label) > 0 && made.has(other.id()))
                .findFirst()
                .map(next -> " BEFORE " + text(made.require(next.id()).name()))
                .orElse("");
    }

    private String table(SchemaObject table) {
        String partitioning =
                table.isPartitioned() ? " PARTITION BY " + table.table().partitioning() : "";
        List<SchemaObject> parents = wanted.parents(table);
        Stream<String> names = parents.stream().map(parent -> qualified(made.require(parent.id())));
        if (wanted.partitioned(table).isPresent()) {
            return "PARTITION OF " + names.collect(joining()) + " "
                    + table.table().parents().get(parents.get(0).id()) + partitioning;
        }
        return list(wanted.members(table.id()).stream()
                        .filter(column -> !column.is(Modifier.INHERITED)
                                || wanted.origin(column).isEmpty())
                        .map(PostgresDdl::column))
                + (parents.isEmpty() ? "" : " INHERITS " + list(names))
                + partitioning;
    }

    private static String column(SchemaObject column) {
        ColumnDefinition.Generation generation = column.column().generation();
        return name(column.name()) + " " + PostgresNativeDdl.collatedType(column)
                + (generation == null
                        ? ""
                        : " GENERATED ALWAYS AS (" + generation.expression() + ") " + generation.storage());
    }

    private static String list(Stream<String> items) {
        return items.collect(joining(", ", "(", ")"));
    }

    /** Whether the types of its arguments tell it from others of its name. */
    static boolean hasArguments(SchemaObject object) {
        return object.kind().isRoutine() || object.is(SchemaObjectKind.OTHER);
    }

    /** The server cannot replace a foreign table in place. */
    static boolean isForeignTable(SchemaObject object) {
        return keyword(object).equals("FOREIGN TABLE");
    }

    String alterOwningColumn(SchemaObject sequence) {
        return alterParent(sequence) + "ALTER "
                + name(made.require(owningColumn(sequence)).name()) + " ";
    }

    String drop(SchemaObject object) {
        String own = name(object.name());
        SchemaObjectKind kind = object.kind();
        return switch (kind) {
            case LABEL -> "";
            case PROPERTY -> alterParent(object) + object.ddl().type();
            case COLUMN, ATTRIBUTE, CONSTRAINT -> alterParentAlone(object) + "DROP " + kind + " IF EXISTS " + own;
            case IDENTITY ->
                made.has(owningColumn(object)) ? alterOwningColumn(object) + "DROP IDENTITY IF EXISTS" : "";
            default ->
                "DROP " + keyword(object) + " IF EXISTS"
                        + reference(object).substring(keyword(object).length());
        };
    }

    String rename(SchemaObject have, TableName to) {
        boolean moves = !have.schema().equals(to.schema());
        if (have.name().equals(to.table())) {
            return move(have, to.schema());
        } else if (!moves || have.parent() != null) {
            return rename(have, to.table());
        }
        SchemaObject aside = have.named(new TableName(have.schema(), "tidemark_moving"));
        return String.join(
                "; ",
                rename(have, aside.name()),
                move(aside, to.schema()),
                rename(aside.named(new TableName(to.schema(), aside.name())), to.table()));
    }

    private String rename(SchemaObject object, String name) {
        SchemaObjectKind kind = object.kind();
        return switch (kind) {
            case LABEL -> alterParent(object) + "RENAME VALUE " + text(object.name()) + " TO " + text(name);
            case COLUMN, ATTRIBUTE, CONSTRAINT ->
                alterParent(object) + "RENAME " + kind + " " + name(object.name()) + " TO " + name(name);
            default -> "ALTER " + reference(object) + " RENAME TO " + name(name);
        };
    }

    /** A part moves with its parent. */
    private String move(SchemaObject object, String schema) {
        return object.parent() != null ? "" : "ALTER " + reference(object) + " SET SCHEMA " + name(schema);
    }

    /** Gives a column its wanted type. An empty table needs no way from the old one. */
    String retype(SchemaObject column, SchemaObject want, boolean empty) {
        String own = name(column.name());
        String type = PostgresNativeDdl.collatedType(want);
        if (column.is(SchemaObjectKind.ATTRIBUTE)) {
            return alterParent(column) + "ALTER ATTRIBUTE " + own + " TYPE " + type;
        }
        String alter = alterParent(column) + "ALTER " + own + " ";
        // Nothing but these takes a translated boolean, or one translated enum for another.
        String via = !PostgresNativeDdl.isForeign(column)
                ? ""
                : switch (column.column().type().model().kind()) {
                    case BOOLEAN -> "::integer";
                    case ENUMERATION -> "::text";
                    default -> "";
                };
        String using = column.isGenerated() ? "" : empty ? " USING NULL" : " USING " + own + via + "::" + type;
        return (column.column().defaultValue().exists() ? alter + "DROP DEFAULT; " : "") + alter + "TYPE " + type
                + using;
    }

    /** From version 17 an index is built under an empty search path, unless the functions that it needs have their own meanwhile. */
    String withSearchPath(SchemaObject object, String statement) {
        String around = "ALTER %2$s SET search_path FROM CURRENT; %1$s; ALTER %2$s RESET search_path";
        return made.needs(object)
                .filter(need ->
                        need.is(SchemaObjectKind.FUNCTION) && !need.ddl().text().contains("\n SET search_path "))
                .map(this::reference)
                .reduce(statement, around::formatted);
    }
}
