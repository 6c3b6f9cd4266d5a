package dev.tidemark.mysql.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.MysqlLiteralWriter;
import dev.tidemark.mysql.value.MysqlSelectExpression;
import dev.tidemark.mysql.value.MysqlTypeFamily;
import dev.tidemark.mysql.value.MysqlTypes;
import dev.tidemark.mysql.value.Utf8Transcoder;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.mysql.wire.PacketCursor;
import dev.tidemark.replica.CollationMatcher;
import dev.tidemark.replica.TargetDialect;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Collation;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.RejectedChangeException;
import dev.tidemark.spi.sink.TargetTableWriter;
import dev.tidemark.spi.sink.TupleList;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Statements on one table, each with many rows where that is possible. */
final class MysqlTableWriter implements TargetTableWriter {
    private static final int STATEMENT_BYTES = 128 << 10;
    private static final int VALUES_PER_PIECE = 10_000;
    private static final int ANY_WARNINGS = Integer.MAX_VALUE;

    private final MysqlTargetCatalog catalog;
    private final MysqlTable table;
    private final String name;
    private final List<MysqlColumn> fields;
    private final MysqlLiteralWriter[] literals;
    private final List<Integer> key;
    /** The schema's columns that the target does not compute itself. */
    private final List<Integer> written;

    /** Of a cascade's columns that have another collation here, and so are matched exactly in each spelling. */
    private final Map<Integer, Collation> collations = new HashMap<>();

    private final int[] enums;
    private final Tuple tuple;

    MysqlTableWriter(MysqlTargetCatalog catalog, MysqlTable table, TableSchema schema) {
        this.catalog = catalog;
        this.tuple = catalog.tuple;
        this.table = table;
        this.name = MysqlConnection.name(table.name());
        this.key = schema.key();
        this.fields = TargetDialect.fields(table.name(), schema, table::origin);
        schema.collations().forEach((column, collation) -> {
            if (!collation.name().equals(fields.get(column).collation())) {
                collations.put(column, collation);
            }
        });
        this.literals = columns(field -> true).stream()
                .map(column -> new MysqlLiteralWriter(
                        schema.columns().get(column).encoding(),
                        fields.get(column).type()))
                .toArray(MysqlLiteralWriter[]::new);
        this.written = columns(field -> !field.is(MysqlColumn.Flag.GENERATED));
        this.enums = written.stream()
                .filter(column -> fields.get(column).type().family() == MysqlTypeFamily.ENUM)
                .mapToInt(Integer::intValue)
                .toArray();
    }

    private List<Integer> columns(Predicate<MysqlColumn> which) {
        return IntStream.range(0, fields.size())
                .filter(column -> which.test(fields.get(column)))
                .boxed()
                .toList();
    }

    /** Whether a row that collides with another has its key. */
    private boolean hasOnlyItsKey() {
        return table.indexes().stream()
                        .filter(MysqlTableCompatibility::isUnique)
                        .count()
                == 1;
    }

    private boolean hasOnlyTheseColumns() {
        return table.fields().size() == fields.size();
    }

    private MysqlConnection.Outcome run(Consumer<MysqlStatementPipeline> write) {
        catalog.triggers.noteWrite(table.name());
        Supplier<MysqlConnection.Outcome> work = () -> {
            MysqlStatementPipeline statements = new MysqlStatementPipeline(catalog);
            try {
                write.accept(statements);
            } catch (RejectedChangeException rejection) {
                statements.await();
                throw rejection;
            }
            return statements.total();
        };
        return table.storage().engine().equalsIgnoreCase("Aria") ? catalog.keepingSavepoints(work) : work.get();
    }

    @Override
    public TableName name() {
        return table.name();
    }

    @Override
    public List<StoredColumn> stored() {
        return fields.stream()
                .map(field -> new StoredColumn(MysqlTypes.toModel(field.type()), field.is(MysqlColumn.Flag.NOT_NULL)))
                .toList();
    }

    @Override
    public boolean rollsBack() {
        return table.hasSnapshots();
    }

    @Override
    public Optional<List<Integer>> exactKey() {
        Set<MysqlTypeFamily> exact = EnumSet.of(MysqlTypeFamily.INTEGER, MysqlTypeFamily.DATE, MysqlTypeFamily.UUID);
        return Optional.of(key.stream()
                        .filter(column ->
                                exact.contains(fields.get(column).type().family()))
                        .toList())
                .filter(columns -> rollsBack());
    }

    @Override
    public void insert(TupleList rows) {
        var unused = insert("INSERT", rows, "");
    }

    /** A row with a label that its enum lacks goes by itself, since only a statement that ignores errors can write it. */
    private MysqlConnection.Outcome insert(String verb, TupleList rows, String ending) {
        String into =
                " INTO " + name + " (" + written.stream().map(this::quoted).collect(joining(",")) + ") VALUES ";
        int[] columns = written.stream().mapToInt(Integer::intValue).toArray();
        return run(out -> {
            for (int row = 0; row < rows.size(); ) {
                int invalid = invalidLabels(rows.get(row, tuple));
                out.add((invalid == 0 ? verb : "INSERT IGNORE") + into);
                do {
                    out.text.add('(');
                    for (int column : columns) {
                        value(column, out);
                        out.text.add(',');
                    }
                    out.text.truncate(out.text.size() - (columns.length > 0 ? 1 : 0));
                    out.text.add(')');
                    out.text.add(',');
                } while (++row < rows.size()
                        && invalid == 0
                        && invalidLabels(rows.get(row, tuple)) == 0
                        && out.text.size() + tuple.end() - tuple.offset() < STATEMENT_BYTES);
                out.text.truncate(out.text.size() - 1);
                out.add(ending);
                out.send(invalid);
            }
        });
    }

    private int invalidLabels(Tuple row) {
        int count = 0;
        for (int column : enums) {
            count += literals[column].isInvalidLabel(row.length(column)) ? 1 : 0;
        }
        return count;
    }

    private void value(int column, MysqlStatementPipeline out) {
        literals[column].add(tuple.data(), tuple.start(column), tuple.length(column), out.text);
    }

    private MysqlConnection.Outcome upsert(TupleList rows) {
        boolean byAlias = !catalog.server.maria() && catalog.server.version() >= 80019;
        String assignments = written.stream()
                .map(this::quoted)
                .map(column -> column + (byAlias ? " = tidemark_row." + column : " = VALUES(" + column + ")"))
                .collect(joining(", "));
        return insert("INSERT", rows, (byAlias ? " AS tidemark_row" : "") + " ON DUPLICATE KEY UPDATE " + assignments);
    }

    /** Deleting first is safe from unique values that change hands. It would lose what only the target has, though. */
    @Override
    public void replace(TupleList rows) {
        if (hasOnlyItsKey()) {
            var unused = upsert(rows);
        } else if (!rollsBack()) {
            // A row that has one of these unique values is a later version, which will come again.
            var unused = delete(rows);
            var unusedToo = insert("REPLACE", rows, "");
        } else if (hasOnlyTheseColumns()) {
            var unused = delete(rows);
            insert(rows);
        } else {
            for (int row = 0; row < rows.size(); row++) {
                TupleList one = TupleList.of(rows.get(row, tuple), fields.size());
                if (set(one, one) == 0) {
                    insert(one);
                }
            }
        }
    }

    @Override
    public long update(TupleList rows) {
        boolean whole = !rows.get(0, tuple).partial();
        if (whole
                && hasOnlyItsKey()
                && IntStream.range(0, rows.size()).allMatch(row -> invalidLabels(rows.get(row, tuple)) == 0)) {
            // The server counts a row that it inserts once, one that it changes twice, and one that stays not at all.
            MysqlConnection.Outcome outcome = upsert(rows);
            return rows.size() - (outcome.rows() - 2 * outcome.duplicates());
        } else if (whole && hasOnlyTheseColumns()) {
            long found = delete(rows);
            insert(rows);
            return found;
        }
        return set(rows, rows);
    }

    @Override
    public boolean move(TupleList before, TupleList after) {
        return set(before, after) > 0;
    }

    /** One statement for each row. A column that would note the time of the change keeps its value. */
    private long set(TupleList before, TupleList after) {
        after.get(0, tuple);
        List<Integer> present = written.stream()
                .filter(column -> tuple.length(column) != Tuple.ABSENT)
                .toList();
        String kept = table.fields().stream()
                .filter(field ->
                        MysqlTokenizer.of(field.attributes()).after("on update").isPresent()
                                && !present.contains(fields.indexOf(field)))
                .map(field -> MysqlConnection.name(field.name()) + " = " + MysqlConnection.name(field.name()) + ", ")
                .collect(joining());
        return run(out -> {
                    for (int row = 0; row < after.size(); row++) {
                        int invalid = invalidLabels(after.get(row, tuple));
                        out.add((invalid == 0 ? "UPDATE " : "UPDATE IGNORE ") + name + " SET " + kept);
                        equalities(present, ", ", out);
                        out.add(" WHERE ");
                        before.get(row, tuple);
                        matchKey(out);
                        out.send(invalid);
                    }
                })
                .rows();
    }

    private void matchKey(MysqlStatementPipeline out) {
        equalities(key, " AND ", out);
        for (int column : collations.keySet()) {
            compareExactly(column, out);
        }
    }

    private void equalities(List<Integer> columns, String separator, MysqlStatementPipeline out) {
        for (int place = 0; place < columns.size(); place++) {
            out.add((place == 0 ? "" : separator) + quoted(columns.get(place)) + " = ");
            value(columns.get(place), out);
        }
    }

    @Override
    public long delete(TupleList rows) {
        return run(out -> {
                    for (int row = 0; row < rows.size(); out.send(ANY_WARNINGS)) {
                        out.add("DELETE FROM " + name + " WHERE ");
                        row = key.isEmpty() ? matchEqualRow(rows, row, out) : matchKeys(rows, row, out);
                    }
                })
                .rows();
    }

    /** Writes a condition for as many keys as fit, and returns the row after them. */
    private int matchKeys(TupleList rows, int from, MysqlStatementPipeline out) {
        boolean single = key.size() == 1 && collations.isEmpty();
        byte[] separator = (single ? "," : " OR ").getBytes(UTF_8);
        out.add(single ? quoted(key.get(0)) + " IN (" : "(");
        int row = from;
        for (; row < rows.size() && (row == from || out.text.size() < STATEMENT_BYTES / 4); row++) {
            out.text.add(separator, 0, row == from ? 0 : separator.length);
            rows.get(row, tuple);
            if (single) {
                value(key.get(0), out);
            } else {
                matchKey(out);
            }
        }
        out.text.add(')');
        return row;
    }

    /** Text is compared by its collation, for which there may be an index, and then exactly. */
    private int matchEqualRow(TupleList rows, int row, MysqlStatementPipeline out) {
        rows.get(row, tuple);
        out.add("TRUE");
        for (int column : written) {
            MysqlColumnType type = fields.get(column).type();
            if (type.spatial() || type.name().equals("vector")) {
                compare("HEX(%s) <=> HEX(", column, ")", out);
            } else if (type.family() == MysqlTypeFamily.JSON) {
                compare("%s <=> CAST(", column, " AS JSON)", out);
            } else if (type.family() == MysqlTypeFamily.TIME) {
                compare("%s <=> CAST(", column, " AS TIME(6))", out);
            } else {
                compare("%s <=> ", column, "", out);
            }
            if (type.family() == MysqlTypeFamily.TEXT) {
                compareExactly(column, out);
            }
        }
        out.add(" LIMIT 1");
        return row + 1;
    }

    private void compareExactly(int column, MysqlStatementPipeline out) {
        compare("CAST(CONVERT(%s USING utf8mb4) AS BINARY) <=> CAST(", column, " AS BINARY)", out);
    }

    private void compare(String start, int column, String end, MysqlStatementPipeline out) {
        out.add(" AND " + start.replace("%s", quoted(column)));
        value(column, out);
        out.add(end);
    }

    @Override
    public TupleList spellings(TupleList keys) {
        return CollationMatcher.of(keys, collations, this::readValues);
    }

    private void readValues(int column, CollationMatcher.Filter filter, Consumer<List<String>> each) {
        String text = "CONVERT(" + quoted(column) + " USING utf8mb4) COLLATE utf8mb4_bin";
        String plain = "LOWER(RTRIM(" + text + "))";
        StringBuilder query = new StringBuilder(
                "SELECT DISTINCT CAST(%s AS BINARY) FROM %s WHERE %1$s REGEXP '[^ -~]' OR %3$s IN (NULL"
                        .formatted(text, name, plain));
        filter.texts().forEach(one -> query.append(", " + MysqlConnection.text(one)));
        query.append(')');
        filter.patterns().forEach(one -> query.append(" OR " + plain + " LIKE " + MysqlConnection.text(one)));
        catalog.sql.open(query.toString());
        List<String> some = new ArrayList<>();
        for (PacketCursor row = catalog.sql.nextRow(); row != null; row = catalog.sql.nextRow()) {
            some.add(row.text(row.packed()));
            if (some.size() == VALUES_PER_PIECE) {
                each.accept(some);
                some.clear();
            }
        }
        each.accept(some);
    }

    @Override
    public TupleList find(TupleList rows) {
        List<MysqlSelectExpression> columns = fields.stream()
                .map(field -> MysqlSelectExpression.of(field.name(), field.type(), Utf8Transcoder.NONE))
                .toList();
        TupleList found = new TupleList(fields.size());
        for (int row = 0; row < rows.size(); ) {
            MysqlStatementPipeline query = new MysqlStatementPipeline(catalog);
            query.add(columns.stream()
                    .map(MysqlSelectExpression::expression)
                    .collect(joining(", ", "SELECT ", " FROM " + name + " WHERE ")));
            row = matchKeys(rows, row, query);
            query.add(" FOR UPDATE");
            catalog.sql.wire().send(query.text.array(), query.text.size());
            catalog.sql.open();
            for (PacketCursor answer = catalog.sql.nextRow(); answer != null; answer = catalog.sql.nextRow()) {
                ByteBuilder packed = new ByteBuilder(32);
                MysqlSelectExpression.pack(answer, columns, packed);
                found.add(packed.array(), 0);
            }
        }
        return found;
    }

    private String quoted(int column) {
        return MysqlConnection.name(fields.get(column).name());
    }
}
