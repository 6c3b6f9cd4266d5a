package dev.tidemark.apply;

import static java.util.Objects.requireNonNull;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.Cascade;
import dev.tidemark.row.Column;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Performs the cascades that a source did not log. They wait until a change to a table that they reach comes. */
final class Cascader {
    private final Function<Cascade, Optional<TargetTable>> tables;
    private final List<Step> steps = new ArrayList<>();
    private final Set<String> reached = new HashSet<>();
    private final Tuple tuple = new Tuple();

    /** Deletes, which can share a statement, or one update. */
    private record Step(Cascade cascade, Tuples before, Tuples after) {}

    /** {@code tables} gives the referring table of a cascade, unless its rows are outdated. */
    Cascader(Function<Cascade, Optional<TargetTable>> tables) {
        this.tables = tables;
    }

    /** Whether a waiting cascade may change a table. */
    boolean reaches(String table) {
        return reached.contains(table);
    }

    void add(Rows rows, int row) {
        Cascade cascade = requireNonNull(rows.schema(row).cascade());
        Step step = steps.isEmpty() ? null : steps.get(steps.size() - 1);
        if (step == null || !step.cascade().equals(cascade) || step.after().size() > 0 || rows.hasAfter(row)) {
            int columns = cascade.rows().columns().size();
            step = new Step(cascade, new Tuples(columns), new Tuples(columns));
            steps.add(step);
            cascade.reach().forEach(next -> reached.add(next.rows().id()));
        }
        step.before().add(rows.data().array(), rows.before(row, tuple).offset());
        if (rows.hasAfter(row)) {
            step.after().add(rows.data().array(), rows.afterAt(row));
        }
    }

    /** Performs all that wait, and those that they set off. */
    void apply() {
        steps.forEach(step -> tables.apply(step.cascade()).ifPresent(table -> perform(step, table)));
        steps.clear();
        reached.clear();
    }

    private void perform(Step step, TargetTable table) {
        Cascade cascade = step.cascade();
        boolean deletes = step.after().size() == 0;
        List<Cascade> onward = cascade.onward().stream()
                .filter(next -> deletes || cascade.updates(next))
                .toList();
        Tuples keys = table.spellings(step.before());
        Tuples found = onward.isEmpty() ? new Tuples(0) : table.find(keys);
        if (deletes) {
            var unused = table.delete(keys);
        } else {
            Tuples values = new Tuples(keys.columns());
            step.after().get(0, tuple);
            IntStream.range(0, keys.size()).forEach(row -> values.add(tuple.data(), tuple.offset()));
            var unused = table.move(keys, values);
        }
        Cascader deeper = new Cascader(tables);
        for (Cascade next : onward) {
            Rows changes = changes(step, found, next);
            IntStream.range(0, changes.size()).forEach(row -> deeper.add(changes, row));
        }
        // Depth first, as at the source: a later step may move other rows to these values.
        deeper.apply();
    }

    /** What another cascade makes of the rows that a step has changed. */
    private Rows changes(Step step, Tuples found, Cascade next) {
        Schema schema = step.cascade().rows();
        List<String> names = schema.columns().stream().map(Column::name).toList();
        int[] columns = next.referred().stream().mapToInt(names::indexOf).toArray();
        Rows changes = new Rows(64);
        for (int row = 0; row < found.size(); row++) {
            Tuple before = found.get(row, tuple);
            Tuple after = null;
            if (step.after().size() > 0) {
                Bytes merged = new Bytes(64);
                step.after().get(0, new Tuple()).addTo(merged, before);
                after = new Tuple().wrap(merged.array(), 0, names.size());
            }
            next.add(columns, before, after, changes);
        }
        return changes;
    }
}
