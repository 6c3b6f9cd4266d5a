package dev.tidemark.mysql.catalog;

import static dev.tidemark.row.TableName.quote;
import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.wire.Server;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Naming;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tables as {@link Definition}s. They are in PostgreSQL's words, which every target understands. Traits that start with
 * {@code mysql} say the same in the server's own.
 */
public final class Description {
    /** The id of the object that stands for the server. */
    public static final String SERVER = "database";

    private final Relation table;
    private final Map<TableName, Relation> tables;
    private final Pipeline pipeline;
    private final List<Definition> objects = new ArrayList<>();

    private Description(Relation table, Map<TableName, Relation> tables, Pipeline pipeline) {
        this.table = table;
        this.tables = tables;
        this.pipeline = pipeline;
    }

    public static Definitions of(Catalog catalog, Scope scope, Pipeline pipeline) {
        Server server = scope.server();
        Map<TableName, Relation> tables = catalog.byName();
        tables.values().removeIf(table -> !table.carried() || table.fields().isEmpty());
        List<Definition> all = new ArrayList<>();
        all.add(new Definition(
                        SERVER,
                        Kind.DATABASE.label(),
                        null,
                        "",
                        "",
                        Map.of("identity", server.identity(), "mysqlProduct", server.product()),
                        List.of())
                .with("mysqlDatabase", scope.database().orElse("")));
        catalog.collations()
                .forEach((database, collation) -> all.add(setting(SERVER, database, "collation", collation)));
        tables.values().forEach(table -> all.addAll(new Description(table, tables, pipeline).describe()));
        return new Definitions(all, Set.of(), true);
    }

    private static Definition setting(String parent, String schema, String name, String value) {
        return new Definition(
                parent + "/" + name + "/" + schema,
                Kind.SETTING.label(),
                parent,
                schema,
                name,
                Map.of("value", value, "engine", Engine.MYSQL.name()),
                List.of());
    }

    private List<Definition> describe() {
        List<Field> key = table.key();
        objects.add(new Definition(
                        table.id(),
                        Kind.TABLE.label(),
                        null,
                        table.name().schema(),
                        table.name().table(),
                        Map.of("slots", Integer.toString(table.slots())),
                        List.of())
                .with(
                        "key",
                        key.stream().map(field -> Integer.toString(field.id())).collect(joining(",")))
                .with("comment", table.storage().comment())
                .with("mysqlKey", table.keyIndex().map(this::parts).orElse(""))
                .with("mysqlCollation", table.storage().collation()));
        table.fields().forEach(field -> column(field, key.contains(field)));
        if (!key.isEmpty()) {
            objects.add(part(Kind.CONSTRAINT, "key", key.stream().map(Field::id).toList(), prefixed("pkey"), key)
                    .with("sort", "p")
                    .with("definition", "PRIMARY KEY " + names(key)));
        }
        table.indexes().stream()
                .filter(index -> !index.kind().equals(Index.PRIMARY))
                .forEach(this::index);
        table.references().forEach(this::reference);
        table.storage().settings().forEach((name, value) -> objects.add(setting(table.id(), "", name, value)));
        table.checks()
                .forEach((name, clause) -> objects.add(other("check", name, clause, List.of())
                        .with("mysqlSort", "c")
                        .with("mysqlClause", clause)));
        return objects;
    }

    /** Its id changes with its essence, so that it is then made anew. */
    private Definition part(Kind kind, String sort, Object essence, String name, List<Field> needs) {
        return new Definition(
                table.id() + "/" + sort + Digest.of(essence.toString(), 12),
                kind.label(),
                table.id(),
                kind == Kind.OTHER ? "" : table.name().schema(),
                name,
                Map.of(),
                needs.stream().map(field -> id(table, field)).toList());
    }

    /** Something that only a server of the same engine can make. */
    private Definition other(String sort, String name, Object essence, List<Field> needs) {
        return part(Kind.OTHER, sort, List.of(name, essence), sort + " " + name + " of " + table.name(), needs)
                .with("mysqlName", name);
    }

    private static String id(Relation of, Field field) {
        return of.id() + "." + field.id();
    }

    private void column(Field field, boolean inKey) {
        Family family = field.type().family();
        boolean dated = family == Family.DATE || family == Family.DATETIME || family == Family.TIMESTAMP;
        boolean mayBeNulled = dated && !inKey && pipeline.get(Option.ZERO_DATES) == Option.Rule.NULL;
        String type = field.type().portable();
        Definition column = new Definition(
                        id(table, field),
                        Kind.COLUMN.label(),
                        table.id(),
                        "",
                        field.name(),
                        Map.of("local", "t", "type", type, "typeId", type),
                        List.of())
                .with("number", Integer.toString(field.id()))
                .with("declared", field.type().declared())
                .with("engine", Engine.MYSQL.name())
                .with("notNull", field.is(Field.Flag.NOT_NULL) && !mayBeNulled ? "t" : "")
                .with(
                        "default",
                        field.is(Field.Flag.DEFAULT_NOW) && dated ? "CURRENT_TIMESTAMP" : constant(field.constant()))
                .with("missing", constant(field.fill()))
                .with("comment", field.comment())
                .with("mysqlPlace", Integer.toString(table.fields().indexOf(field)))
                .with("mysqlType", field.type().spelling())
                .with("mysqlCollation", field.collation())
                .with("mysqlAttributes", field.attributes())
                .with("mysqlCounts", field.is(Field.Flag.AUTO_INCREMENT) ? "t" : "");
        objects.add(field.is(Field.Flag.AUTO_INCREMENT) && family == Family.INTEGER ? counter(field, column) : column);
    }

    /** An identity is at most a bigint, so a wider column draws on a sequence. */
    private Definition counter(Field field, Definition column) {
        boolean wide = column.trait("type").startsWith("numeric");
        Definition counter = part(
                        wide ? Kind.SEQUENCE : Kind.IDENTITY,
                        "counter",
                        List.of(field.id(), wide),
                        prefixed(field.name() + "_seq"),
                        List.of())
                .with("column", column.id());
        objects.add(wide ? counter : counter.with("generation", "BY DEFAULT"));
        return wide
                ? column.with(
                        "default",
                        "nextval(" + constant(quote(counter.schema()) + "." + quote(counter.name())) + "::regclass)")
                : column;
    }

    private void index(Index index) {
        List<Field> columns =
                index.columns().stream().filter(id -> id > 0).map(table::field).toList();
        boolean portable = index.plain()
                && index.kind().matches("|UNIQUE")
                && !index.options().contains("HASH");
        String definition = index.parts().stream()
                .filter(part -> portable)
                .map(part -> (quote(table.field(part.column()).name()) + " " + part.text()).strip())
                .collect(joining(", ", "btree (", ")"));
        Definition described = portable
                ? part(Kind.INDEX, "index", index, indexName(index), columns)
                        .with("definition", definition)
                        .with("unique", index.kind().isEmpty() ? "" : "t")
                        .with("mysqlName", index.name())
                : other("index", index.name(), index, columns);
        objects.add(
                described.with("mysqlSort", index.kind()).with("mysqlClause", parts(index) + " " + index.options()));
    }

    private String parts(Index index) {
        return index.parts().stream()
                .map(part -> ((part.column() == 0
                                        ? ""
                                        : Sql.name(table.field(part.column()).name())) + " " + part.text())
                        .strip())
                .collect(joining(", ", "(", ")"));
    }

    private void reference(Reference key) {
        Relation parent = tables.get(key.parent());
        List<Field> columns = key.columns().stream().map(table::field).toList();
        List<Field> referred = key.referred().stream()
                .flatMap(name -> parent == null ? Stream.empty() : parent.field(name).stream())
                .toList();
        List<String> needs = Stream.concat(
                        columns.stream().map(field -> id(table, field)),
                        parent == null || referred.size() < columns.size()
                                ? Stream.of("")
                                : Stream.concat(
                                        Stream.of(parent.id()),
                                        referred.stream().map(field -> id(parent, field))))
                .toList();
        String definition = "FOREIGN KEY " + names(columns) + " REFERENCES "
                + quote(key.parent().schema()) + "." + quote(key.parent().table()) + names(referred)
                + (key.onUpdate().isEmpty() ? "" : " ON UPDATE " + key.onUpdate())
                + (key.onDelete().isEmpty() ? "" : " ON DELETE " + key.onDelete());
        String id = table.id() + "/reference"
                + Digest.of(
                        List.of(key.name(), needs, key.onDelete(), key.onUpdate())
                                .toString(),
                        12);
        objects.add(new Definition(
                id,
                Kind.CONSTRAINT.label(),
                table.id(),
                table.name().schema(),
                Naming.POSTGRES.fit(key.name()),
                Map.of("sort", "f", "definition", definition, "mysqlName", key.name()),
                needs));
    }

    /** It can give way only to the tables of its own lane. Where others make tables too, it stays out of their way from the start. */
    private String indexName(Index index) {
        Selection selection = pipeline.selection();
        String name = prefixed(index.name());
        return (pipeline.sources().size() > 1 || selection.merges()) && !selection.isShard(table.name())
                ? Naming.suffixed(name, table.name().table())
                : name;
    }

    /** Elsewhere the name of an index must be unique in its schema. */
    private String prefixed(String name) {
        return Naming.POSTGRES.fit(table.name().table() + "_" + name);
    }

    private static String names(List<Field> fields) {
        return fields.stream().map(field -> quote(field.name())).collect(joining(", ", "(", ")"));
    }

    private static String constant(@Nullable String value) {
        return value == null ? "" : "'" + value.replace("'", "''") + "'";
    }
}
