package dev.tidemark.runtime.apply;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.TargetTableWriter;
import dev.tidemark.spi.sink.TupleList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Wraps a table of another engine, and refuses or replaces each value that it cannot hold (P8). */
public final class UnsupportedValueGuard implements TargetTableWriter {
    private final TargetTableWriter table;
    private final TableSchema schema;
    private final PipelineConfig pipeline;
    private final UnsupportedValue[] unsupported;

    private UnsupportedValueGuard(
            TargetTableWriter table, TableSchema schema, PipelineConfig pipeline, List<UnsupportedValue> unsupported) {
        this.table = table;
        this.schema = schema;
        this.pipeline = pipeline;
        this.unsupported = unsupported.toArray(UnsupportedValue[]::new);
    }

    static TargetTableWriter before(
            TargetTableWriter table, String engine, TableSchema schema, PipelineConfig pipeline) {
        boolean translated = schema.columns().stream().anyMatch(IdentifierRules::mayBeFolded);
        List<ColumnType> stored =
                translated ? table.stored().stream().map(StoredColumn::type).toList() : List.of();
        List<UnsupportedValue> unsupported = UnsupportedValue.of(schema.columns(), engine, stored);
        TargetTableWriter keeping = OriginalValueKeeper.before(table, engine, schema, pipeline);
        return unsupported.isEmpty() ? keeping : new UnsupportedValueGuard(keeping, schema, pipeline, unsupported);
    }

    /** Whether a copy's type is one that its column is translated to, and that holds fewer values. No others reach it. */
    public static boolean narrows(Column copy, Column column) {
        return UnsupportedValue.narrowedBy(copy.type(), column, 0).findAny().isPresent();
    }

    /** Makes a row what its counterpart in other columns is to hold, under the user's rules. It leaves a value that no rule covers as it is. */
    public static Consumer<Tuple> applyingRules(TableSchema schema, List<Column> others, PipelineConfig pipeline) {
        List<ColumnType> stored = others.stream().map(Column::type).toList();
        UnsupportedValue[] covered = UnsupportedValue.of(
                        schema.columns(), others.get(0).engine(), stored)
                .stream()
                .filter(value -> value.rule(pipeline) != PipelineOption.Rule.STOP)
                .toArray(UnsupportedValue[]::new);
        return row -> {
            for (UnsupportedValue value : covered) {
                if (value.isIn(row)) {
                    value.replace(row, schema, pipeline);
                }
            }
        };
    }

    /** Whether a value is one that some engine cannot hold. */
    public static boolean isSpecial(Column column, String value) {
        return UnsupportedValue.possibleIn(column, 0, true).anyMatch(special -> special.isIn(value));
    }

    @Override
    public TableName name() {
        return table.name();
    }

    @Override
    public boolean rollsBack() {
        return table.rollsBack();
    }

    /** A rule may give two keys the same value. */
    @Override
    public Optional<List<Integer>> exactKey() {
        return table.exactKey()
                .map(key -> key.stream()
                        .filter(column -> Stream.of(unsupported).noneMatch(value -> value.column() == column))
                        .toList());
    }

    @Override
    public void update(TupleList rows, LongConsumer found) {
        table.update(checked(rows, false), found);
    }

    @Override
    public void delete(TupleList rows, LongConsumer found) {
        table.delete(checked(rows, schema.keyed()), found);
    }

    @Override
    public void insert(TupleList rows) {
        table.insert(checked(rows, false));
    }

    @Override
    public void replace(TupleList rows) {
        table.replace(checked(rows, false));
    }

    @Override
    public long update(TupleList rows) {
        return table.update(checked(rows, false));
    }

    @Override
    public boolean move(TupleList before, TupleList after) {
        return table.move(checked(before, true), checked(after, false));
    }

    @Override
    public long delete(TupleList rows) {
        return table.delete(checked(rows, schema.keyed()));
    }

    @Override
    public TupleList spellings(TupleList keys) {
        return table.spellings(keys);
    }

    @Override
    public TupleList find(TupleList rows) {
        return table.find(checked(rows, true));
    }

    private TupleList checked(TupleList rows, boolean onlyKey) {
        Tuple tuple = new Tuple();
        TupleList checked = new TupleList(schema.columns().size());
        for (int row = 0; row < rows.size(); row++) {
            rows.get(row, tuple);
            for (UnsupportedValue value : unsupported) {
                if (value.isIn(tuple) && (!onlyKey || schema.key().contains(value.column()))) {
                    value.replace(tuple, schema, pipeline);
                }
            }
            checked.add(tuple);
        }
        return checked;
    }
}
