package dev.tidemark.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Column;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Naming;
import dev.tidemark.row.Sharding;
import dev.tidemark.row.TableName;
import dev.tidemark.sink.Replica;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Merged tables as {@link Definition}s, in the names that they have on the replica. */
public final class Design {
    private static final int LONGEST_NAME = 63;
    private static final Pattern QUALIFIED = Pattern.compile("(\\w+)\\.(\\w+)(.*)");

    private final Replica replica;
    private final Pipeline pipeline;
    private final List<Definition> objects = new ArrayList<>();

    Design(Replica replica, Pipeline pipeline) {
        this.replica = replica;
        this.pipeline = pipeline;
    }

    /** The table that tells each key's shard, for a merged table without a shard column. */
    public static TableName owners(Replica replica, Pipeline pipeline, TableName merged) {
        return replica.ownTable(
                "owners_" + Digest.of(pipeline.get(Option.NAME) + "\0" + merged.schema() + "\0" + merged.table(), 16));
    }

    /** What a first run would make, beside some other objects. */
    Revision first(List<Merger> tables, List<Definition> others) {
        objects.addAll(others);
        Set<String> ids = describe(tables);
        return new Revision(List.of(new Definitions(objects, Set.of(), true)), ids, ids);
    }

    Revision of(List<Merger> tables, List<Merger> abandoned) {
        Set<String> ids = describe(tables);
        Set<String> released = abandoned.stream().map(Design::id).collect(toSet());
        return new Revision(
                List.of(new Definitions(objects, Set.of(), true)),
                ids,
                Set.of(),
                released,
                Set.of(),
                Stamp.ZERO,
                false);
    }

    private Set<String> describe(List<Merger> tables) {
        tables.stream().filter(table -> table.version() > 0).forEach(this::describe);
        return objects.stream().filter(Kind.TABLE::is).map(Definition::id).collect(toSet());
    }

    private static String id(Merger merger) {
        return "m" + Digest.of(merger.name().schema() + "\0" + merger.name().table(), 16);
    }

    private void describe(Merger merger) {
        Layout layout = merger.layout();
        String id = id(merger);
        Field shard = new Field(
                Sharding.column(merger.merged().shard(), Engine.POSTGRES),
                Map.of("type", "character varying(255) COLLATE \"C\"", Field.NOT_NULL, "t", "approximate", "t"));
        List<Field> key = layout.key().stream()
                .map(field -> layout.field(field).orElseThrow())
                .toList();
        if (merger.shardColumn().isEmpty()) {
            table(id, merger.name(), layout.fields(), key);
            List<Field> bare = key.stream()
                    .map(field -> field.with(Field.DEFAULT, "").with(Field.FILL, ""))
                    .toList();
            table(
                    id + "o" + Digest.of(layout.key().toString(), 8),
                    owners(replica, pipeline, merger.name()),
                    with(bare, shard),
                    bare);
        } else {
            // With the shard first, its rows lie together, and are found without a scan.
            table(
                    id,
                    merger.name(),
                    with(layout.fields(), shard),
                    key.isEmpty()
                            ? key
                            : Stream.concat(Stream.of(shard), key.stream()).toList());
        }
        for (Definition index : layout.indexes()) {
            objects.add(new Definition(
                    id + "/" + index.id(),
                    index.kind(),
                    id,
                    merger.name().schema(),
                    indexName(merger.name(), index),
                    index.traits(),
                    index.needs().stream()
                            .map(name ->
                                    id + "." + layout.field(name).orElseThrow().id())
                            .toList()));
        }
    }

    private static List<Field> with(List<Field> fields, Field last) {
        return Stream.concat(fields.stream(), Stream.of(last)).toList();
    }

    private void table(String id, TableName name, List<Field> fields, List<Field> key) {
        String numbers = key.stream().map(field -> Integer.toString(field.id())).collect(joining(","));
        objects.add(new Definition(
                        id, Kind.TABLE.label(), null, name.schema(), name.table(), Map.of("slots", "0"), List.of())
                .with("key", numbers));
        fields.forEach(field -> objects.add(column(id, field)));
        if (!key.isEmpty()) {
            String columns =
                    key.stream().map(field -> TableName.quote(field.name())).collect(joining(", "));
            objects.add(new Definition(
                    id + "/key" + numbers,
                    Kind.CONSTRAINT.label(),
                    id,
                    name.schema(),
                    name(name, "_pkey"),
                    Map.of("sort", "p", "definition", "PRIMARY KEY (" + columns + ")"),
                    key.stream().map(field -> id + "." + field.id()).toList()));
        }
    }

    private Definition column(String table, Field field) {
        Column column = field.column();
        boolean asText = field.has(Enums.AS_TEXT);
        String type = asText
                ? (column.portable().endsWith("[]") ? "text[]" : "text")
                : moved(field.has("type") ? field.trait("type") : column.portable());
        return new Definition(
                        table + "." + field.id(),
                        Kind.COLUMN.label(),
                        table,
                        "",
                        field.name(),
                        field.traits(),
                        List.of())
                .with(Field.NUMBER, Integer.toString(field.id()))
                .with("type", type)
                .with("typeId", type)
                .with("declared", column.declared())
                .with("local", "t")
                .with(
                        Field.DEFAULT,
                        asText ? field.trait(Field.DEFAULT).replaceFirst("'::[^']*$", "'") : field.trait(Field.DEFAULT))
                .with(
                        "engine",
                        column.engine() == Engine.POSTGRES
                                ? ""
                                : column.engine().name());
    }

    /** A user's type is made by the lanes, which may move it with its schema. */
    private String moved(String type) {
        Matcher name = QUALIFIED.matcher(type);
        if (!name.matches()) {
            return type;
        }
        TableName to = pipeline.selection().moved(new TableName(name.group(1), name.group(2)));
        return to.schema().equals(name.group(1))
                ? type
                : TableName.quote(to.schema()) + "." + name.group(2) + name.group(3);
    }

    /** A MySQL index is named for its table and column, as a later table of a lane's may be. */
    private static String indexName(TableName table, Definition index) {
        String name = name(table, index.name());
        return index.has("mysqlClause") ? Naming.suffixed(name, table.table()) : name;
    }

    private static String name(TableName table, String ending) {
        String name = table.table() + ending;
        return name.getBytes(UTF_8).length <= LONGEST_NAME ? name : "merged_" + Digest.of(name, 16);
    }
}
