package dev.tidemark.apply;

import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.structure.Revision;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Takes a lane's output to its replica, in order. It blocks, and one thread uses it at a time. */
final class Applier {
    private final Target target;
    private final Run run;
    /** Where each relation's rows go, for as long as their schema stays. */
    private final Map<String, Binding> bindings = new HashMap<>();
    /** Tables whose copy has begun in this epoch and has met no logged change, so that each of its rows is new. */
    private final Set<String> untouched = new HashSet<>();

    private boolean copied;
    private boolean changed;
    private String position = "";

    private record Binding(String digest, boolean fresh, TargetTable into) {}

    Applier(Target target) {
        this.target = target;
        this.run = new Run(target);
    }

    /** Notes where the lane has come to, for messages. */
    void pass(Checkpoint checkpoint) {
        position = String.valueOf(checkpoint.position());
    }

    void write(ChangeBatch batch) {
        // A copied row goes to its table and a logged one to its partition, so they cannot be folded together.
        if (batch.copied() != copied) {
            run.flush();
            copied = batch.copied();
        }
        changed |= !copied || batch.rows().op(batch.row(0)) != Op.INSERT;
        Rows rows = batch.rows();
        for (int from = 0, to; from < batch.size(); from = to) {
            Table table = batch.table(from);
            int first = batch.row(from);
            to = from + 1;
            if (!rows.hasAfter(first) && !rows.hasBefore(first)) {
                command(rows.op(first), table);
                continue;
            }
            boolean inserts = rows.op(first) == Op.INSERT;
            for (; to < batch.size() && batch.table(to).schema().equals(table.schema()); to++) {
                int row = batch.row(to);
                if (!rows.hasAfter(row) && !rows.hasBefore(row)) {
                    break;
                }
                inserts &= rows.op(row) == Op.INSERT;
            }
            String id = table.schema().id();
            if (!copied || !inserts) {
                untouched.remove(id);
            }
            run.add(new Run.Span(batch, from, to, bind(table), untouched.contains(id), position));
        }
    }

    private TargetTable bind(Table table) {
        Schema schema = table.schema();
        String relation = schema.relation().isEmpty() ? table.name().toString() : schema.relation();
        Binding binding = bindings.get(relation);
        boolean fresh = untouched.contains(schema.id());
        if (binding == null || !binding.digest().equals(schema.digest()) || binding.fresh() != fresh) {
            // Its columns may be about to change, and with them those of its fellow partitions.
            run.flush();
            if (binding != null) {
                bindings.clear();
            }
            binding = new Binding(schema.digest(), fresh, target.table(table, fresh));
            bindings.put(relation, binding);
        }
        return binding.into();
    }

    private void command(Op op, Table table) {
        run.flush();
        switch (op) {
            case TRUNCATE, TRUNCATE_PART -> target.truncate(table);
            case REDEFINE -> {
                var unused = bind(table);
            }
            case CLEAR -> {
                bindings.clear();
                untouched.add(table.schema().id());
                target.beginCopy(table);
            }
            case COPIED -> {
                bindings.clear();
                untouched.remove(table.schema().id());
                target.endCopy(table);
            }
            default -> throw new IllegalArgumentException(op + " is about a row");
        }
    }

    /** Whether it has taken anything but copied rows since it was last asked. */
    boolean takeChanged() {
        boolean result = changed;
        changed = false;
        return result;
    }

    void revise(Revision revision) {
        changed = true;
        run.flush();
        bindings.clear();
        target.revise(revision);
    }

    void flush() {
        run.flush();
    }
}
