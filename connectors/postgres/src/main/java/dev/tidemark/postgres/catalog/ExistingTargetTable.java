package dev.tidemark.postgres.catalog;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.catalog.PostgresTypeMapper.Attribute;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A table of a target, as its catalog has it now.
 *
 * @param fields its columns by name, in order
 * @param keys its unique indexes, the primary key first: for each column, the schema of the operators that compare it
 * @param actsOnWrites whether a trigger or a rule acts on this session's writes
 * @param relatesRows whether it or a partition has an exclusion constraint, or a unique index that is no primary key
 */
public record ExistingTargetTable(
        TableName name,
        boolean partitioned,
        Map<String, Field> fields,
        List<Map<String, String>> keys,
        boolean actsOnWrites,
        boolean relatesRows) {
    private static final String QUERY = """
            SELECT wanted.place, c.relkind = 'p', EXISTS (
                SELECT FROM (SELECT tgrelid, tgenabled FROM pg_trigger WHERE tgname !~ '^tidemark_guard_'
                  UNION ALL SELECT ev_class, ev_enabled FROM pg_rewrite) acting(oid, enabled)
                WHERE acting.oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) || c.oid)
                  AND enabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char")),
              ARRAY(SELECT ARRAY[attname, atttypid, atttypmod, format_type(atttypid, atttypmod), format_type(atttypid, -1),
                  attgenerated <> '', attidentity <> 'a', attnotnull AND NOT atthasdef AND attidentity = '',
                  atttypid = ANY ('{int2, int4, int8, uuid, date, text, varchar, bytea}'::regtype[])
                    AND NOT EXISTS (SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic)]::text[]
                FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
              ARRAY(SELECT ARRAY[i.indexrelid, a.attname, o.opcnamespace::regnamespace]::text[]
                FROM pg_index i, generate_series(0, i.indnkeyatts - 1) p(place), pg_attribute a, pg_opclass o
                WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
                  AND (a.attrelid, a.attnum) = (i.indrelid, i.indkey[p.place]) AND o.oid = i.indclass[p.place]
                ORDER BY NOT i.indisprimary, i.indexrelid, p.place),
              EXISTS (SELECT FROM pg_index WHERE indrelid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) || c.oid)
                AND (indisunique AND NOT indisprimary OR indisexclusion))
            FROM %s WHERE c.relkind IN ('r', 'p')""";
    /**
     * A column.
     *
     * @param unsized its type without a length, to which a cast cuts nothing off
     * @param settable false if an UPDATE may not give it a value
     * @param required whether an INSERT must give it a value
     * @param comparesBytes whether values are equal only if their texts are
     */
    public record Field(
            String name,
            long type,
            int modifier,
            String declared,
            String unsized,
            boolean generated,
            boolean settable,
            boolean required,
            boolean comparesBytes) {
        private static final long FIRST_USER_OID = 16384;

        /** Whether its type is no built-in one. */
        public boolean isUsersType() {
            return type >= FIRST_USER_OID;
        }
    }

    public static Optional<ExistingTargetTable> of(PostgresConnection sql, TableName name) {
        return Optional.ofNullable(all(sql, List.of(name)).get(name));
    }

    /** Those of some tables that exist. */
    public static Map<TableName, ExistingTargetTable> all(PostgresConnection sql, List<TableName> names) {
        Map<TableName, ExistingTargetTable> found = new HashMap<>();
        sql.query(QUERY.formatted(relations(names)), row -> read(names.get(row.getInt(1)), row))
                .forEach(table -> found.put(table.name(), table));
        return found;
    }

    /** Those of some names that a relation of any kind has. */
    public static Set<TableName> taken(PostgresConnection sql, List<TableName> names) {
        return Set.copyOf(sql.query("SELECT wanted.place FROM " + relations(names), row -> names.get(row.getInt(1))));
    }

    /** What a query selects from to have, as {@code c}, the relation of each name that exists. */
    static String relations(List<TableName> names) {
        return IntStream.range(0, names.size())
                        .mapToObj(place -> "(" + place + ", "
                                + PostgresQuoting.texts(List.of(
                                        names.get(place).schema(),
                                        names.get(place).table())) + ")")
                        .collect(joining(", ", "(VALUES ", ") wanted(place, schema, name)"))
                + " JOIN pg_namespace n ON nspname = schema::name JOIN pg_class c ON relnamespace = n.oid AND relname = name::name";
    }

    private static ExistingTargetTable read(TableName name, ResultSet row) throws SQLException {
        Map<String, Field> fields = new LinkedHashMap<>();
        for (Object column : (Object[]) row.getArray(4).getArray()) {
            String[] texts = (String[]) column;
            fields.put(
                    texts[0],
                    new Field(
                            texts[0],
                            Long.parseLong(texts[1]),
                            Integer.parseInt(texts[2]),
                            texts[3],
                            texts[4],
                            Boolean.parseBoolean(texts[5]),
                            Boolean.parseBoolean(texts[6]),
                            Boolean.parseBoolean(texts[7]),
                            Boolean.parseBoolean(texts[8])));
        }
        Map<String, Map<String, String>> keys = new LinkedHashMap<>();
        for (Object column : (Object[]) row.getArray(5).getArray()) {
            String[] texts = (String[]) column;
            keys.computeIfAbsent(texts[0], index -> new LinkedHashMap<>()).put(texts[1], texts[2]);
        }
        return new ExistingTargetTable(
                name, row.getBoolean(2), fields, List.copyOf(keys.values()), row.getBoolean(3), row.getBoolean(6));
    }

    /** SQL for the oid of the relation with a name, or NULL. It needs no right to the schema. */
    public static String oid(TableName name) {
        return "(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = %s::name AND relname = %s::name)"
                .formatted(PostgresQuoting.text(name.schema()), PostgresQuoting.text(name.table()));
    }

    /** All its columns, with its first unique index for a key. */
    public TableSchema schema(PostgresConnection sql) {
        List<Attribute> attributes = fields.values().stream()
                .map(field -> new Attribute(field.name(), field.type(), field.modifier(), 0))
                .toList();
        List<String> key = keys.isEmpty() ? List.of() : List.copyOf(keys.get(0).keySet());
        return PostgresTableSchemas.schema(sql, name, "", null, attributes, key, Set.of());
    }

    /** As a statement names it. Tables that inherit from it are tables of their own. */
    public String from() {
        return (partitioned ? "" : "ONLY ") + PostgresQuoting.name(name);
    }
}
