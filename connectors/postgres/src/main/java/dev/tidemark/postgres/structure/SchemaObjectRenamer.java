package dev.tidemark.postgres.structure;

import static dev.tidemark.postgres.wire.PostgresQuoting.name;
import static dev.tidemark.postgres.wire.PostgresQuoting.text;
import static java.util.Objects.requireNonNull;

import dev.tidemark.replica.NameCollisionResolver;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.NativeDdl;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives chosen objects the names that {@code into} asks for and the target can have, also where one's definition names another. */
final class SchemaObjectRenamer {
    private static final String NAME = "\"(?:[^\"]|\"\")*+\"|[\\w$]++";
    /** A constant, a qualified name with what follows it, or any other name. */
    private static final Pattern TOKEN =
            Pattern.compile("'(?<constant>(?:[^']|'')*+)'(?<regclass>::regclass)?|(?<schema>%1$s)\\.(?<name>%1$s)|%1$s"
                    .formatted(NAME));

    private static final Pattern BEFORE_A_TABLE = Pattern.compile("(?:FROM|JOIN|ONLY|,)[\\s(]*$");
    private static final Pattern ALIAS_OR_CALL = Pattern.compile(" [a-z_\"]|[(.]");

    private final SchemaObjectGraph chosen;
    private final TableSelection selection;
    private final Map<String, TableName> given;

    /** The name of each object on the target, by its id. */
    private final Map<String, TableName> names = new HashMap<>();

    /** What definitions may name, and the target calls otherwise. */
    private final Map<TableName, TableName> renamed = new HashMap<>();

    private final Map<String, String> renamedColumns = new HashMap<>();

    private SchemaObjectRenamer(SchemaObjectGraph chosen, TableSelection selection, Map<String, TableName> given) {
        this.given = given;
        this.chosen = chosen;
        this.selection = selection;
    }

    /** The chosen objects in the target's names, and the schemas that hold them there. Some have been {@code given} theirs, by id. */
    static SchemaObjectGraph apply(
            SchemaObjectGraph chosen,
            SchemaObjectGraph source,
            TableSelection selection,
            Map<String, TableName> given) {
        SchemaObjectRenamer renamer = new SchemaObjectRenamer(chosen, selection, given);
        renamer.assignNames();
        SchemaObjectGraph wanted = new SchemaObjectGraph();
        chosen.all().forEach(object -> wanted.put(renamer.rename(object)));
        for (SchemaObject object : chosen.all()) {
            String schema = wanted.require(object.id()).schema();
            if (!schema.isEmpty() && !wanted.has("schema:" + schema)) {
                SchemaObject like = source.get("schema:" + object.schema())
                        .orElse(SchemaObject.of(new Definition.Native(SchemaObjectKind.SCHEMA, false)));
                wanted.put(like.placed("schema:" + schema, null, List.of()).named(new TableName("", schema)));
            }
        }
        return wanted;
    }

    /** Indexes and sequences share a schema's names with tables, and give way to them. Two tables keep their clash. */
    private void assignNames() {
        List<SchemaObject> all = chosen.all();
        all.forEach(object -> names.put(object.id(), nameOf(object)));
        List<SchemaObject> relations = all.stream()
                .filter(object -> givesWay(object)
                        || object.kind().isView()
                        || object.is(SchemaObjectKind.TABLE, SchemaObjectKind.COMPOSITE, SchemaObjectKind.SEQUENCE))
                .sorted(Comparator.comparing(SchemaObjectRenamer::givesWay).thenComparing(SchemaObjectKind.ORDER))
                .toList();
        Map<String, String> distinct =
                NameCollisionResolver.assign(relations.stream().map(this::claim).toList(), name -> name);
        relations.stream()
                .filter(SchemaObjectRenamer::givesWay)
                .forEach(part -> names.put(
                        part.id(), new TableName(assigned(part).schema(), requireNonNull(distinct.get(part.id())))));
        for (SchemaObject object : all) {
            TableName to = assigned(object);
            if (to.equals(object.fullName())) {
                continue;
            }
            if (object.is(SchemaObjectKind.COLUMN)) {
                renamedColumns.put(name(object.name()), name(to.table()));
            } else if (!object.is(SchemaObjectKind.INDEX, SchemaObjectKind.CONSTRAINT) && !isCounter(object)) {
                renamed.put(object.fullName(), to);
            }
        }
    }

    private static boolean givesWay(SchemaObject object) {
        return object.index().isPresent()
                || object.is(SchemaObjectKind.IDENTITY)
                || (object.is(SchemaObjectKind.SEQUENCE) && object.parent() != null);
    }

    /** Whether it stands for a column's own counter in another engine, so that only that column names it. */
    private boolean isCounter(SchemaObject object) {
        return chosen.get(PostgresDdl.owningColumn(object))
                .filter(PostgresNativeDdl::isForeign)
                .isPresent();
    }

    private NameCollisionResolver.Claim claim(SchemaObject object) {
        TableName name = assigned(object);
        String table = chosen.get(object.parent()).map(SchemaObject::name).orElse("");
        return new NameCollisionResolver.Claim(object.id(), name.schema(), name.table(), table, "");
    }

    private TableName assigned(SchemaObject object) {
        return requireNonNull(names.get(object.id()));
    }

    private TableName nameOf(SchemaObject object) {
        TableName own = object.fullName();
        if (given.containsKey(object.id())) {
            return given.get(object.id());
        } else if (PostgresNativeDdl.isForeign(object)) {
            return new TableName(object.schema(), IdentifierRules.POSTGRES.column(object.name()));
        } else if (object.schema().isEmpty() || object.is(SchemaObjectKind.EXTENSION)) {
            return own;
        }
        SchemaObject whole = chosen.partitioned(object).orElse(chosen.find(object.parent()));
        if (whole != null) {
            return selection.naming().table(follow(object, whole));
        } else if (object.is(SchemaObjectKind.TABLE)) {
            return selection.into(own);
        }
        return selection.naming().table(selection.moved(own));
    }

    /** What shares a schema's names with tables is renamed with its table, so that two tables' parts do not clash. */
    private TableName follow(SchemaObject part, SchemaObject whole) {
        TableName to = nameOf(whole);
        String schema = part.schema().equals(whole.schema()) ? to.schema() : part.schema();
        if (to.table().equals(whole.name())
                || PostgresDdl.isNamedInParent(part)
                || (part.is(SchemaObjectKind.TRIGGER) && given.containsKey(whole.id()))) {
            return new TableName(schema, part.name());
        }
        String rest = part.name().startsWith(whole.name())
                ? part.name().substring(whole.name().length())
                : "_" + part.name();
        return new TableName(schema, to.table() + rest);
    }

    private SchemaObject rename(SchemaObject object) {
        SchemaObject result = renamed.isEmpty() && renamedColumns.isEmpty() ? object : rewrite(object);
        if (PostgresNativeDdl.isForeign(object)
                && object.column().defaultValue().type() == ColumnDefinition.Default.Type.SEQUENCE) {
            for (SchemaObject counter : chosen.parts(requireNonNull(object.parent()))) {
                if (PostgresDdl.owningColumn(counter).equals(object.id())) {
                    String next = "nextval(" + text(name(assigned(counter))) + "::regclass)";
                    result = result.with(
                            result.column().with(object.column().defaultValue().withSql(next)));
                }
            }
        }
        return result.named(assigned(object));
    }

    private SchemaObject rewrite(SchemaObject object) {
        UnaryOperator<String> sql = text -> rewrite(text, object.kind().isView());
        NativeDdl ddl = object.ddl();
        SchemaObject result = object.with(ddl.withType(sql.apply(ddl.type())).withText(sql.apply(ddl.text())));
        if (object.definition() instanceof Definition.Table table) {
            return result.with(table.withPartitions(sql.apply(table.partitioning()), table.parents()));
        } else if (object.definition() instanceof ColumnDefinition column) {
            return result.with(column.rewritten(sql));
        }
        return result;
    }

    private String rewrite(String sql, boolean isQuery) {
        Matcher token = TOKEN.matcher(sql);
        return token.replaceAll(unused -> Matcher.quoteReplacement(replacement(token, sql, isQuery)));
    }

    private String replacement(Matcher token, String sql, boolean isQuery) {
        if (token.group("regclass") != null) {
            return text(rewrite(token.group("constant").replace("''", "'"), false)) + "::regclass";
        } else if (token.group("schema") == null) {
            return renamedColumns.getOrDefault(token.group(), token.group());
        }
        TableName from = new TableName(unquote(token.group("schema")), unquote(token.group("name")));
        TableName to = renamed.get(from);
        if (to == null) {
            return token.group();
        }
        String before = sql.substring(Math.max(0, token.start() - 80), token.start());
        // A query's columns go by the table's old name, unless it has an alias.
        boolean needsAlias = isQuery
                && !to.table().equals(from.table())
                && BEFORE_A_TABLE.matcher(before).find()
                && !ALIAS_OR_CALL.matcher(sql).region(token.end(), sql.length()).lookingAt();
        return name(to) + (needsAlias ? " " + name(from.table()) : "");
    }

    static String unquote(String name) {
        return name.startsWith("\"") ? name.substring(1, name.length() - 1).replace("\"\"", "\"") : name;
    }
}
