package dev.tidemark.postgres.catalog;

import dev.tidemark.postgres.catalog.PostgresTypeMapper.Attribute;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.source.TableRewriteEvidence;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Some of a database's tables, and which of them a selection means. */
public final class PostgresCatalog {
    private static final String QUERY = """
            SELECT c.oid, n.nspname, c.relname, c.relkind, c.relpersistence = 'p', c.relreplident = 'f',
              coalesce(k.names, '{}'), coalesce(k.shape, ''), k.generated, coalesce(o.path, ''), c.relispartition,
              coalesce(h.parents, '{}'), coalesce(h.attachment, ''),
              EXISTS (SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e'),
              pg_has_role(c.relowner, 'USAGE'),
              has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'),
              row_security_active(c.oid), greatest(c.reltuples, 0)::bigint,
              c.relfilenode, coalesce(g.version, ''), c.relnatts, g.dropped, coalesce(g.filled, '{}'),
              coalesce(g.names, '{}'), coalesce(g.numbers, '{}'), coalesce(g.types, '{}'),
              coalesce(g.modifiers, '{}'), coalesce(g.kinds, '{}'), (SELECT rolname FROM pg_roles WHERE oid = c.relowner AND NOT rolsuper),
                   CASE WHEN c.relkind = 'p' AND k.names IS NULL THEN EXISTS (
                     WITH RECURSIVE tree(oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
                     SELECT FROM tree JOIN pg_class l USING (oid) JOIN pg_index ON indrelid = l.oid
                     WHERE l.relkind = 'r' AND indimmediate AND CASE l.relreplident WHEN 'i' THEN indisreplident WHEN 'd' THEN indisprimary END) END
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
            LATERAL (
              SELECT array_agg(a.attname::text ORDER BY p.place) AS names, bool_or(a.attgenerated <> '') AS generated,
                string_agg(a.attnum || ':' || a.atttypid || ':' || a.attcollation, ',' ORDER BY p.place) AS shape
              FROM pg_index i, generate_series(0, i.indnkeyatts - 1) AS p(place), pg_attribute a
              WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
                AND CASE c.relreplident WHEN 'i' THEN i.indisreplident WHEN 'n' THEN false ELSE i.indisprimary END
                AND a.attrelid = c.oid AND a.attnum = i.indkey[p.place]) k,
            LATERAL (
              SELECT sum(xmin::text::bigint)::text AS version, count(*) FILTER (WHERE attisdropped) AS dropped,
                array_agg(attname::text) FILTER (WHERE atthasmissing) AS filled,
                array_agg(attname::text) FILTER (WHERE NOT attisdropped) AS names,
                array_agg(attnum::int) FILTER (WHERE NOT attisdropped) AS numbers,
                array_agg(atttypmod) FILTER (WHERE NOT attisdropped) AS modifiers,
                array_agg(attgenerated::text) FILTER (WHERE NOT attisdropped) AS kinds,
                array_agg(CASE WHEN attisdropped OR attgenerated = '' THEN atttypid::bigint ELSE -atttypid::bigint END) AS types
              FROM (SELECT xmin, * FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) a) g,
            LATERAL (
              SELECT string_agg(DISTINCT (SELECT opcnamespace::regnamespace::text FROM pg_opclass WHERE oid = class), ',') AS path
              FROM pg_index i, unnest(i.indclass) class
              WHERE i.indrelid = c.oid AND (i.indisprimary OR i.indisreplident) AND class >= 16384) o,
            LATERAL (
              SELECT array_agg(inhparent::bigint) AS parents, min(xmin::text) AS attachment
              FROM pg_inherits WHERE inhrelid = c.oid) h
            WHERE (c.relkind IN ('r', 'p') OR c.relkind = 'f' AND c.relispartition)
              AND n.nspname NOT LIKE 'pg\\_%' AND n.nspname <> 'information_schema'
              AND n.nspname !~ '^tidemark_guard_' AND NOT (n.nspname = 'tidemark' AND c.relname ~ '^(state|(copy|owners)_[0-9a-f]+)$')
            """;

    private static final String RELATIVES = """
            AND c.oid = ANY (ARRAY(WITH RECURSIVE chosen(oid) AS (%s), line(oid) AS (
              SELECT oid FROM chosen UNION SELECT inhparent FROM pg_inherits JOIN line ON inhrelid = line.oid
            ), tree(oid) AS (
              SELECT oid FROM chosen UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
            ) SELECT oid FROM line UNION SELECT oid FROM tree))""";

    private static final String ORDER = " ORDER BY n.nspname, c.relname";

    private final Map<Long, PostgresRelation> relations = new LinkedHashMap<>();
    private final Map<Long, List<PostgresRelation>> partitions = new HashMap<>();

    /** See {@link PostgresConnection#hasRawText}. */
    public final boolean rawText;

    private PostgresCatalog(boolean rawText, List<PostgresRelation> found) {
        this.rawText = rawText;
        for (PostgresRelation relation : found) {
            relations.put(relation.oid(), relation);
            for (long parent : relation.partition() ? relation.parents() : List.<Long>of()) {
                partitions.computeIfAbsent(parent, oid -> new ArrayList<>()).add(relation);
            }
        }
    }

    public static PostgresCatalog whole(PostgresConnection sql) {
        return new PostgresCatalog(sql.hasRawText(), sql.query(QUERY + ORDER, PostgresCatalog::relation));
    }

    /** One table and all that it descends from. */
    public static PostgresCatalog above(PostgresConnection sql, long oid) {
        return near(sql, oid, """
                AND c.oid = ANY (ARRAY(WITH RECURSIVE line(oid) AS (
                  SELECT $1 UNION SELECT inhparent FROM pg_inherits JOIN line ON inhrelid = line.oid
                ) SELECT oid FROM line))""");
    }

    /** One table, all that it descends from, and all that descends from it. */
    public static PostgresCatalog around(PostgresConnection sql, long oid) {
        return near(sql, oid, RELATIVES.formatted("SELECT $1"));
    }

    /** The same for those of some tables that exist. */
    public static PostgresCatalog around(PostgresConnection sql, List<TableName> names) {
        String relatives = RELATIVES.formatted("SELECT c.oid FROM " + ExistingTargetTable.relations(names));
        return new PostgresCatalog(sql.hasRawText(), sql.query(QUERY + relatives + ORDER, PostgresCatalog::relation));
    }

    /** The part of it that is one table and all that it descends from. */
    public PostgresCatalog above(PostgresRelation table) {
        return new PostgresCatalog(rawText, lineage(table));
    }

    private static PostgresCatalog near(PostgresConnection sql, long oid, String condition) {
        return new PostgresCatalog(
                sql.hasRawText(), sql.queryAbout(oid, QUERY + condition + ORDER, PostgresCatalog::relation));
    }

    private static PostgresRelation relation(ResultSet row) throws SQLException {
        String[] names = (String[]) row.getArray(24).getArray();
        Integer[] numbers = (Integer[]) row.getArray(25).getArray();
        Long[] types = (Long[]) row.getArray(26).getArray();
        Integer[] modifiers = (Integer[]) row.getArray(27).getArray();
        String[] kinds = (String[]) row.getArray(28).getArray();
        List<PostgresRelation.Field> fields = IntStream.range(0, names.length)
                .mapToObj(i -> new PostgresRelation.Field(
                        new Attribute(names[i], Math.abs(types[numbers[i] - 1]), modifiers[i], numbers[i]),
                        kinds[i].intern()))
                .toList();
        return new PostgresRelation(
                row.getLong(1),
                new TableName(row.getString(2), row.getString(3)),
                row.getString(4).charAt(0),
                row.getBoolean(5),
                row.getBoolean(6),
                List.of((String[]) row.getArray(7).getArray()),
                row.getString(8),
                row.getString(10),
                row.getBoolean(9),
                row.getBoolean(30),
                row.getBoolean(11),
                List.of((Long[]) row.getArray(12).getArray()),
                row.getString(13),
                row.getBoolean(14),
                new PostgresRelation.Rights(
                        row.getBoolean(15), row.getBoolean(16), row.getBoolean(17), row.getString(29)),
                row.getLong(18),
                fields,
                List.of(types),
                new TableRewriteEvidence(
                        "",
                        row.getString(19),
                        row.getString(20),
                        row.getInt(21),
                        row.getInt(22),
                        Set.of((String[]) row.getArray(23).getArray()),
                        IntStream.range(0, names.length)
                                .boxed()
                                .collect(Collectors.toMap(i -> names[i], i -> numbers[i]))));
    }

    public List<PostgresRelation> all() {
        return List.copyOf(relations.values());
    }

    public Optional<PostgresRelation> find(TableName name) {
        return relations.values().stream()
                .filter(relation -> relation.name().equals(name))
                .findFirst();
    }

    public Optional<PostgresRelation> find(long oid) {
        return Optional.ofNullable(relations.get(oid));
    }

    /** The tables that a selection means. A table that inherits from one of them is a table of its own. */
    public List<PostgresRelation> selected(TableSelection selection) {
        return relations.values().stream()
                .filter(relation -> relation.kind() != 'f' && isWhole(relation, selection))
                .filter(relation -> holder(relation, selection).equals(relation))
                .toList();
    }

    /** The partitioned tables that a selection means by way of their partitions, since only those have keys. */
    public List<PostgresRelation> split(TableSelection selection) {
        return relations.values().stream()
                .filter(relation -> matches(relation, selection) && !isWhole(relation, selection))
                .toList();
    }

    private boolean isWhole(PostgresRelation relation, TableSelection selection) {
        return matches(relation, selection) && !(relation.keyedByPartitions() && selection.splitsPartitions());
    }

    private boolean matches(PostgresRelation relation, TableSelection selection) {
        return !selection.excludes(relation.name())
                && lineage(relation).stream()
                        .noneMatch(table -> selection.excludes(table.name()) && !selection.names(relation.name()))
                && lineage(relation).stream()
                        .anyMatch(table ->
                                table.extension() ? selection.names(table.name()) : selection.matches(table.name()));
    }

    /** The table whose rows a relation holds: for a partition, the highest one above it that is selected. */
    public PostgresRelation holder(PostgresRelation relation, TableSelection selection) {
        PostgresRelation holder = relation;
        if (relation.partition()) {
            for (PostgresRelation above : lineage(relation)) {
                holder = isWhole(above, selection) ? above : holder;
            }
        }
        return holder;
    }

    /** A relation and then its ancestors. */
    public List<PostgresRelation> lineage(PostgresRelation relation) {
        List<PostgresRelation> lineage = new ArrayList<>(List.of(relation));
        relation.parents().forEach(parent -> find(parent).ifPresent(above -> lineage.addAll(lineage(above))));
        return lineage;
    }

    /** The relations that store a table's rows. */
    public List<PostgresRelation> leaves(PostgresRelation table) {
        return table.partitioned()
                ? partitions.getOrDefault(table.oid(), List.of()).stream()
                        .flatMap(partition -> leaves(partition).stream())
                        .toList()
                : List.of(table);
    }

    /** A column that is excluded from a table is also excluded from those that inherit it. */
    public Set<String> excluded(PostgresRelation table, TableSelection selection) {
        return lineage(table).stream()
                .flatMap(relation -> selection.excludedColumns(relation.name()).stream())
                .collect(Collectors.toSet());
    }
}
