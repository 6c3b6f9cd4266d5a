package dev.tidemark.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stands before a table of another engine, and stops or mends each value that it cannot hold (P8). */
public final class Customs implements TargetTable {
    private final TargetTable table;
    private final Schema schema;
    private final Pipeline pipeline;
    private final List<Column> columns;
    private final @Nullable Oddity[] oddities;

    private Customs(TargetTable table, Engine engine, Schema schema, Pipeline pipeline) {
        this.table = table;
        this.schema = schema;
        this.pipeline = pipeline;
        this.columns = schema.columns();
        this.oddities = new Oddity[columns.size()];
        for (int column = 0; column < oddities.length; column++) {
            oddities[column] = Oddity.of(columns.get(column), engine).orElse(null);
        }
    }

    static TargetTable before(TargetTable table, Engine engine, Schema schema, Pipeline pipeline) {
        boolean foreign = schema.columns().stream().anyMatch(column -> column.engine() != engine);
        return foreign ? new Customs(table, engine, schema, pipeline) : table;
    }

    /** Makes a row what its replica is to hold, under the user's rules. It leaves a value that no rule covers as it is. */
    public static Consumer<Tuple> mending(Engine engine, Schema schema, Pipeline pipeline) {
        List<Column> columns = schema.columns();
        Consumer<Tuple> all = row -> {};
        for (int column = 0; column < columns.size(); column++) {
            int place = column;
            Oddity oddity = Oddity.of(columns.get(place), engine).orElse(null);
            if (oddity != null && pipeline.get(oddity.option()) != Option.Rule.STOP) {
                all = all.andThen(row -> {
                    if (oddity.isIn(row, place)) {
                        oddity.mend(row, place, columns, pipeline);
                    }
                });
            }
        }
        return all;
    }

    /** Whether a value is one that some engine cannot hold. */
    public static boolean isOdd(Column column, String value) {
        Bytes packed = new Bytes(value.length());
        packed.addValue(value.getBytes(UTF_8));
        return Stream.of(Engine.POSTGRES, Engine.MYSQL)
                .flatMap(target -> Oddity.of(column, target).stream())
                .anyMatch(oddity -> oddity.isIn(new Tuple().wrap(packed.array(), 0, 1), 0));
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
    public void insert(Tuples rows) {
        table.insert(clear(rows, false));
    }

    @Override
    public void replace(Tuples rows) {
        table.replace(clear(rows, false));
    }

    @Override
    public long update(Tuples rows) {
        return table.update(clear(rows, false));
    }

    @Override
    public boolean move(Tuples before, Tuples after) {
        return table.move(clear(before, true), clear(after, false));
    }

    @Override
    public long delete(Tuples rows) {
        return table.delete(clear(rows, schema.keyed()));
    }

    @Override
    public Tuples spellings(Tuples keys) {
        return table.spellings(keys);
    }

    @Override
    public Tuples find(Tuples rows) {
        return table.find(clear(rows, true));
    }

    private Tuples clear(Tuples rows, boolean onlyKey) {
        Tuple tuple = new Tuple();
        Tuples cleared = new Tuples(oddities.length);
        for (int row = 0; row < rows.size(); row++) {
            rows.get(row, tuple);
            for (int column = 0; column < oddities.length; column++) {
                Oddity oddity = oddities[column];
                if (oddity != null
                        && oddity.isIn(tuple, column)
                        && (!onlyKey || schema.key().contains(column))) {
                    mend(tuple, column, oddity);
                }
            }
            cleared.add(tuple.data(), tuple.offset());
        }
        return cleared;
    }

    private void mend(Tuple tuple, int odd, Oddity oddity) {
        if (pipeline.get(oddity.option()) == Option.Rule.STOP) {
            throw Failure.fatal(
                    "In %s, %s has %s in the column %s, which the target cannot hold."
                            .formatted(
                                    schema.name(),
                                    schema.identify(tuple),
                                    oddity.description,
                                    columns.get(odd).name()),
                    "Set `%s` to %s; or mend the row at the source and `tidemark recopy` the table. Nothing is lost."
                            .formatted(oddity.option().key(), oddity.choices));
        }
        oddity.mend(tuple, odd, columns, pipeline);
    }
}
