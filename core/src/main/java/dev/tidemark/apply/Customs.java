package dev.tidemark.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stands before a table of another engine, and stops or mends each value that it cannot hold (P8). */
final class Customs implements TargetTable {
    private final TargetTable table;
    private final Schema schema;
    private final Pipeline pipeline;
    private final List<Column> columns;
    private final @Nullable Oddity[] oddities;

    private Customs(TargetTable table, Schema schema, Pipeline pipeline) {
        this.table = table;
        this.schema = schema;
        this.pipeline = pipeline;
        this.columns = schema.columns();
        this.oddities = new Oddity[columns.size()];
        for (int column = 0; column < oddities.length; column++) {
            oddities[column] = Oddity.of(columns.get(column)).orElse(null);
        }
    }

    static TargetTable before(TargetTable table, Engine engine, Schema schema, Pipeline pipeline) {
        boolean foreign = schema.columns().stream().anyMatch(column -> column.engine() != engine);
        return foreign ? new Customs(table, schema, pipeline) : table;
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
                        && tuple.length(column) > 0
                        && oddity.isIn(tuple.data(), tuple.start(column), tuple.length(column))
                        && (!onlyKey || schema.key().contains(column))) {
                    tuple.wrap(mend(tuple, column, oddity), 0, oddities.length);
                }
            }
            cleared.add(tuple.data(), tuple.offset());
        }
        return cleared;
    }

    private byte[] mend(Tuple tuple, int odd, Oddity oddity) {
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
        String value = oddity.mend(tuple.text(List.of(odd)).get(0), columns.get(odd), pipeline);
        Bytes row = new Bytes(tuple.end() - tuple.offset());
        for (int column = 0; column < oddities.length; column++) {
            if (column != odd) {
                tuple.addValue(column, row);
            } else {
                row.addValue(value == null ? null : value.getBytes(UTF_8));
            }
        }
        return row.array();
    }
}
