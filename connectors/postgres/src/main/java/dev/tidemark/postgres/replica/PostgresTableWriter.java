package dev.tidemark.postgres.replica;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.ExistingTargetTable;
import dev.tidemark.postgres.wire.CopyFormat;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.replica.CollationMatcher;
import dev.tidemark.replica.TargetDialect;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Collation;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.TargetTableWriter;
import dev.tidemark.spi.sink.TupleList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** Statements on one table. Inserts travel by COPY, and all else as one array of text for each column. */
final class PostgresTableWriter implements TargetTableWriter {
    private static final int VALUES_PER_FETCH = 10_000;

    private final PostgresConnection sql;
    private final ExistingTargetTable table;
    private final List<ExistingTargetTable.Field> fields;
    private final List<Column> columns;
    private final List<Integer> key;
    /** The schema's columns that the target does not compute itself. */
    private final List<Integer> written;

    private final Map<String, String> operators;
    private final Map<Integer, Collation> collations;

    PostgresTableWriter(PostgresConnection sql, ExistingTargetTable table, TableSchema schema) {
        this.sql = sql;
        this.table = table;
        this.columns = schema.columns();
        this.key = schema.key();

        this.collations = schema.collations();
        this.fields = TargetDialect.fields(
                table.name(), schema, name -> Optional.ofNullable(table.fields().get(name)));
        this.written = IntStream.range(0, fields.size())
                .filter(column -> !fields.get(column).generated())
                .boxed()
                .toList();
        Set<String> names = (schema.keyed() ? key : written)
                .stream().map(column -> fields.get(column).name()).collect(toSet());
        this.operators = table.keys().stream()
                .filter(index -> names.containsAll(index.keySet()))
                .findFirst()
                .orElse(Map.of());
    }

    @Override
    public TableName name() {
        return table.name();
    }

    @Override
    public List<StoredColumn> stored() {
        return fields.stream()
                .map(field -> new StoredColumn(PortableTypes.parse(field.declared()), field.required()))
                .toList();
    }

    @Override
    public Optional<List<Integer>> exactKey() {
        return Optional.of(key.stream()
                        .filter(column -> fields.get(column).comparesBytes())
                        .toList())
                .filter(columns -> !table.actsOnWrites());
    }

    /** Nothing looks at raw rows on their way, so each column must have the source's type. */
    @Override
    public Optional<String> loadFormat() {
        boolean same = !fields.isEmpty()
                && IntStream.range(0, fields.size())
                        .allMatch(column -> written.contains(column)
                                && columns.get(column).hasPortableName()
                                && columns.get(column)
                                        .declared()
                                        .equals(fields.get(column).declared()));
        return same
                ? Optional.of(CopyFormat.of(fields.stream().map(ExistingTargetTable.Field::unsized))
                        .id())
                : Optional.empty();
    }

    @Override
    public boolean hasIndependentRows() {
        return !table.actsOnWrites() && !table.relatesRows();
    }

    @Override
    public void load(ByteBuilder rows) {
        sql.pipeline()
                .copy(
                        copy()
                                + loadFormat()
                                        .flatMap(CopyFormat::withId)
                                        .orElseThrow()
                                        .options(),
                        out -> out.accept(rows));
    }

    @Override
    public void insert(TupleList rows) {
        sql.pipeline().copy(copy(), out -> CopyTextWriter.write(rows, written, out));
    }

    private String copy() {
        String names = written.isEmpty() ? "" : " (" + each(written, this::quoted, ", ") + ")";
        return "COPY " + PostgresQuoting.name(table.name()) + names + " FROM STDIN";
    }

    /** Deleting first is safe from unique values that change hands. It would lose what only the target has, though. */
    @Override
    public void replace(TupleList rows) {
        if (table.fields().size() == fields.size()) {
            delete(rows, found -> {});
            insert(rows);
        } else if (update(rows) < rows.size()) {
            Values values = new Values().of(rows, every(), "c");
            String into = PostgresQuoting.name(table.name()) + " (" + each(written, this::quoted, ", ") + ")";
            String select = "SELECT " + each(written, column -> value("c", column), ", ") + " FROM " + values;
            String absent = " WHERE NOT EXISTS (SELECT FROM " + table.from() + " t WHERE " + match("c") + ")";
            values.run("INSERT INTO " + into + " OVERRIDING SYSTEM VALUE " + select + absent, count -> {});
        }
    }

    @Override
    public long update(TupleList rows) {
        return sql.pipeline().await(found -> update(rows, found));
    }

    @Override
    public void update(TupleList rows, LongConsumer found) {
        List<Integer> present = present(rows);
        List<Integer> set = present.stream()
                .filter(column -> written.contains(column) && !key.contains(column))
                .toList();
        Values values = new Values().of(rows, present, "c");
        if (set.isEmpty()) {
            found.accept(values.query("SELECT FROM " + table.from() + " t, " + values + " WHERE " + match("c"))
                    .size());
        } else {
            set(set, values, "c", found);
        }
    }

    @Override
    public boolean move(TupleList before, TupleList after) {
        List<Integer> present = present(after);
        Values values = new Values().of(before, key, "k").of(after, present, "c");
        return sql.pipeline()
                        .await(found ->
                                set(present.stream().filter(written::contains).toList(), values, "k", found))
                > 0;
    }

    /** No UPDATE may set a column that is always generated as an identity, so such a row is deleted and inserted. */
    private void set(List<Integer> columns, Values values, String keyPrefix, LongConsumer found) {
        String rows = values + " WHERE " + match(keyPrefix);
        if (columns.stream().allMatch(column -> fields.get(column).settable())) {
            String assignments = each(columns, column -> quoted(column) + " = " + value("c", column), ", ");
            values.run("UPDATE " + table.from() + " t SET " + assignments + " FROM " + rows, found);
            return;
        }
        Map<String, String> row = new LinkedHashMap<>();
        table.fields().values().stream()
                .filter(field -> !field.generated())
                .forEach(field ->
                        row.put(PostgresQuoting.name(field.name()), "t." + PostgresQuoting.name(field.name())));
        columns.forEach(column -> row.put(quoted(column), value("c", column)));
        String names = String.join(", ", row.keySet());
        String delete =
                "DELETE FROM " + table.from() + " t USING " + rows + " RETURNING " + String.join(", ", row.values());
        values.run(
                "WITH moved (%1$s) AS (%2$s) INSERT INTO %3$s (%1$s) OVERRIDING SYSTEM VALUE SELECT * FROM moved"
                        .formatted(names, delete, PostgresQuoting.name(table.name())),
                found);
    }

    @Override
    public long delete(TupleList rows) {
        return sql.pipeline().await(found -> delete(rows, found));
    }

    @Override
    public void delete(TupleList rows, LongConsumer found) {
        if (key.isEmpty()) {
            deleteEqualRows(rows, found);
        } else {
            Values values = new Values().of(rows, key, "c");
            values.run("DELETE FROM " + table.from() + " t USING " + values + " WHERE " + match("c"), found);
        }
    }

    @Override
    public TupleList spellings(TupleList keys) {
        return CollationMatcher.of(keys, collations, this::readValues);
    }

    private void readValues(int column, CollationMatcher.Filter filter, Consumer<List<String>> each) {
        sql.execute("""
                DECLARE spellings CURSOR FOR SELECT DISTINCT v FROM (SELECT %s::text COLLATE "C" AS v FROM %s) t
                WHERE lower(rtrim(v)) = ANY (%s) OR lower(rtrim(v)) LIKE ANY (%s) OR v ~ '[^ -~]'""".formatted(quoted(column), table.from(), array(filter.texts()), array(filter.patterns())));
        List<String> some;
        do {
            some = sql.values("FETCH " + VALUES_PER_FETCH + " FROM spellings");
            each.accept(some);
        } while (some.size() == VALUES_PER_FETCH);
        sql.execute("CLOSE spellings");
    }

    private static String array(List<String> texts) {
        return texts.stream().map(PostgresQuoting::text).collect(joining(", ", "ARRAY[", "]::text[]"));
    }

    @Override
    public TupleList find(TupleList rows) {
        Values values = new Values().of(rows, key, "c");
        TupleList found = new TupleList(fields.size());
        String columns = each(every(), column -> "t." + quoted(column) + "::text", ", ");
        String query = "SELECT %s FROM %s t WHERE EXISTS (SELECT FROM %s WHERE %s) FOR UPDATE"
                .formatted(columns, table.from(), values, match("c"));
        values.query(query).forEach(packed -> found.add(packed, 0));
        return found;
    }

    /** Rows are compared by their text, which every type has and which makes NULL equal to NULL. */
    private void deleteEqualRows(TupleList rows, LongConsumer found) {
        Values values = new Values().of(rows, every(), "c");
        String theirs = image(column -> "t." + quoted(column));
        String ours = image(column -> "v.c" + column + "::" + fields.get(column).declared());
        // A unique index spares the scan, but is of no help for a row that has a NULL in it.
        List<Integer> indexed = written.stream()
                .filter(column -> operators.containsKey(fields.get(column).name()))
                .toList();
        List<Integer> narrowing = hasNull(rows, indexed) ? List.of() : indexed;
        values.run(
                """
                DELETE FROM %1$s t USING (
                  SELECT t.tableoid AS part, t.ctid AS address, v.copies, row_number() OVER (PARTITION BY v.image) AS place
                  FROM %1$s t JOIN (SELECT %3$s AS image, count(*) AS copies%5$s FROM %2$s GROUP BY 1) v ON %4$s = v.image%6$s) found
                WHERE t.ctid = found.address AND t.tableoid = found.part AND found.place <= found.copies""".formatted(
                                table.from(),
                                values,
                                ours,
                                theirs,
                                each(narrowing, column -> ", min(v.c" + column + ") AS c" + column, ""),
                                each(narrowing, column -> " AND " + equal("c", column), "")),
                found);
    }

    private boolean hasNull(TupleList rows, List<Integer> columns) {
        Tuple tuple = new Tuple();
        return IntStream.range(0, rows.size())
                .anyMatch(row ->
                        columns.stream().anyMatch(column -> rows.get(row, tuple).length(column) < 0));
    }

    private String image(Function<Integer, String> value) {
        return "(ARRAY[" + each(written, column -> "(" + value.apply(column) + ")::text COLLATE \"C\"", ", ")
                + "]::text[])";
    }

    private List<Integer> every() {
        return IntStream.range(0, fields.size()).boxed().toList();
    }

    private List<Integer> present(TupleList rows) {
        Tuple tuple = rows.get(0, new Tuple());
        return every().stream()
                .filter(column -> tuple.length(column) != Tuple.ABSENT)
                .toList();
    }

    private String match(String prefix) {
        return each(key, column -> equal(prefix, column), " AND ");
    }

    /** By the operator of the key's index, which for an extension's type is not on the search path. */
    private String equal(String prefix, int column) {
        return "t." + quoted(column) + " OPERATOR("
                + operators.getOrDefault(fields.get(column).name(), "pg_catalog") + ".=) " + value(prefix, column);
    }

    private String quoted(int column) {
        return PostgresQuoting.name(fields.get(column).name());
    }

    private String value(String prefix, int column) {
        return "v." + prefix + column + "::" + fields.get(column).unsized();
    }

    private static String each(List<Integer> columns, Function<Integer, String> text, String separator) {
        return columns.stream().map(text).collect(joining(separator));
    }

    /** Rows as a table {@code v} of text, for one statement. */
    private final class Values {
        private final StringJoiner columns = new StringJoiner(", ", "(SELECT ", ") v");
        private final List<ByteBuilder> arrays = new ArrayList<>();

        Values of(TupleList rows, List<Integer> chosen, String prefix) {
            for (int place = 0; place < chosen.size(); place++) {
                columns.add("unnest($" + (arrays.size() + place + 1) + "::text[]) AS " + prefix + chosen.get(place));
            }
            arrays.addAll(TextArrayEncoder.columns(rows, chosen));
            return this;
        }

        void run(String statement, LongConsumer count) {
            sql.pipeline().add(statement, arrays, count);
        }

        List<byte[]> query(String statement) {
            return sql.pipeline().query(statement, arrays);
        }

        @Override
        public String toString() {
            return columns.toString();
        }
    }
}
