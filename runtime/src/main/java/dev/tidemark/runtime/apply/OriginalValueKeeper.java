package dev.tidemark.runtime.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.NonPortableValueKind;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.schema.TypeSystem;
import dev.tidemark.spi.sink.TargetTableWriter;
import dev.tidemark.spi.sink.TupleList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Wraps a table that rows come back to from an engine which could not hold all its values as they were. A value that has only been changed
 * by a rule on its way out, or is the same JSON in other words, stays as the table has it. In a new row, what stands for a zero date becomes one.
 */
final class OriginalValueKeeper implements TargetTableWriter {
    private final TargetTableWriter table;
    private final TableSchema schema;
    private final PipelineConfig pipeline;
    private final List<StoredColumn> stored;
    /** Those of the table's own columns that a rule has replaced on the way out. */
    private final List<UnsupportedValue> replaced;
    /** The columns that are JSON in the rows, and text in the table. */
    private final Set<Integer> documents;

    private final int columns;

    private OriginalValueKeeper(TargetTableWriter table, String engine, TableSchema schema, PipelineConfig pipeline) {
        this.table = table;
        this.schema = schema;
        this.pipeline = pipeline;
        this.stored = table.stored();
        this.columns = stored.size();
        List<Column> own = IntStream.range(0, columns)
                .mapToObj(place -> new Column("", stored.get(place).type(), "", 0, engine))
                .toList();
        List<ColumnType> theirs = schema.columns().stream().map(Column::type).toList();
        this.replaced = UnsupportedValue.of(own, schema.columns().get(0).engine(), theirs).stream()
                .filter(value -> value.rule(pipeline) != PipelineOption.Rule.STOP)
                .toList();
        this.documents = IntStream.range(0, columns)
                .filter(place -> theirs.get(place).equals(new ColumnType.Json(true))
                        && own.get(place).type() instanceof ColumnType.Text)
                .boxed()
                .collect(toSet());
    }

    /** The table itself, unless it has such values to keep. */
    static TargetTableWriter before(
            TargetTableWriter table, String engine, TableSchema schema, PipelineConfig pipeline) {
        boolean comesBack = TypeSystem.of(engine).interpreter().isPresent()
                && pipeline.get(PipelineOption.INITIAL_SCAN) == PipelineOption.InitialScan.NO
                && schema.columns().stream().anyMatch(column -> !column.engine().equals(engine));
        if (!comesBack) {
            return table;
        }
        OriginalValueKeeper keeper = new OriginalValueKeeper(table, engine, schema, pipeline);
        return keeper.replaced.isEmpty() && keeper.documents.isEmpty() ? table : keeper;
    }

    @Override
    public TableName name() {
        return table.name();
    }

    @Override
    public boolean rollsBack() {
        return table.rollsBack();
    }

    @Override
    public Optional<List<Integer>> exactKey() {
        return table.exactKey();
    }

    @Override
    public void insert(TupleList rows) {
        table.insert(restored(rows, rows, Map.of()));
    }

    @Override
    public void replace(TupleList rows) {
        table.replace(restored(rows, rows, schema.keyed() ? originals(rows) : Map.of()));
    }

    @Override
    public long update(TupleList rows) {
        return table.update(restored(rows, rows, originals(rows)));
    }

    @Override
    public boolean move(TupleList before, TupleList after) {
        Map<List<String>, Tuple> originals = originals(before);
        return table.move(restored(before, before, originals), restored(after, before, originals));
    }

    /** A row without a key may have either a zero date or the date that stands for one. */
    @Override
    public long delete(TupleList rows) {
        if (schema.keyed()) {
            return table.delete(hasReplacedKey() ? restored(rows, rows, originals(rows)) : rows);
        }
        long found = 0;
        for (int row = 0; row < rows.size(); row++) {
            TupleList one = TupleList.of(rows.get(row, new Tuple()), columns);
            found += table.delete(restored(one, one, Map.of())) > 0 ? 1 : table.delete(one);
        }
        return found;
    }

    @Override
    public TupleList find(TupleList rows) {
        return table.find(rows);
    }

    private boolean hasReplacedKey() {
        return replaced.stream().anyMatch(value -> schema.key().contains(value.column()));
    }

    /** The table's rows with some keys, by their keys as the other engine has them. */
    private Map<List<String>, Tuple> originals(TupleList keys) {
        Map<List<String>, Tuple> originals = new HashMap<>();
        for (TupleList sought : hasReplacedKey() ? List.of(restored(keys, keys, Map.of()), keys) : List.of(keys)) {
            TupleList found = table.find(sought);
            for (int row = 0; row < found.size(); row++) {
                Tuple original = found.get(row, new Tuple());
                originals.put(sent(original).text(schema.key()), original);
            }
        }
        return originals;
    }

    /** One of the table's rows, as the rules have let it out. */
    private Tuple sent(Tuple original) {
        Tuple sent = new Tuple().wrap(original.data(), original.offset(), columns);
        for (UnsupportedValue value : replaced) {
            if (value.isIn(sent)) {
                value.replace(sent, schema, pipeline);
            }
        }
        return sent;
    }

    private TupleList restored(TupleList rows, TupleList keys, Map<List<String>, Tuple> originals) {
        TupleList restored = new TupleList(columns);
        Tuple row = new Tuple();
        for (int at = 0; at < rows.size(); at++) {
            Tuple original =
                    originals.isEmpty() ? null : originals.get(keys.get(at, row).text(schema.key()));
            Tuple sent = original == null ? null : sent(original);
            rows.get(at, row);
            ByteBuilder out = new ByteBuilder(row.end() - row.offset());
            for (int column = 0; column < columns; column++) {
                if (original != null && sent != null && isUnchanged(row, sent, column)) {
                    original.addValue(column, out);
                } else {
                    addNew(row, column, out);
                }
            }
            restored.add(out.array(), 0);
        }
        return restored;
    }

    private boolean isUnchanged(Tuple row, Tuple sent, int column) {
        return (documents.contains(column) && row.length(column) > 0 && sent.length(column) > 0)
                ? JsonDocuments.areEqual(row.text(column), sent.text(column))
                : (replaced.stream().anyMatch(value -> value.column() == column) && row.same(sent, column));
    }

    private void addNew(Tuple row, int column, ByteBuilder out) {
        for (UnsupportedValue value : replaced) {
            if (value.column() == column
                    && value.kind() == NonPortableValueKind.ZERO_DATE
                    && standsForZero(value, row)) {
                out.addValue(value.midnight("0000-00-00").getBytes(UTF_8));
                return;
            }
        }
        row.addValue(column, out);
    }

    private boolean standsForZero(UnsupportedValue date, Tuple row) {
        int column = date.column();
        return date.rule(pipeline) == PipelineOption.Rule.NULL
                ? row.length(column) == Tuple.NULL && stored.get(column).notNull()
                : row.length(column) > 0 && row.text(column).equals(date.midnight("0001-01-01"));
    }
}
