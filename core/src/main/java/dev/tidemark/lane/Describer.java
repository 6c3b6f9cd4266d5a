package dev.tidemark.lane;

import dev.tidemark.merge.Enrolment;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.Session;
import dev.tidemark.source.Shape;
import dev.tidemark.source.SourceTable;
import dev.tidemark.task.Tasks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Gives a feed's gate the schemas that the log does not: that of a new shard, and that of an idle one whose source logs no
 * schema changes. They are read at some moment and hold at the barrier that follows, unless the log has told of a change.
 */
final class Describer {
    private final Session session;
    private final Tasks tasks;
    private final Enrolment enrolment;
    /** For each shard, what its survey showed of its columns when it was last described. */
    private final Map<TableName, String> described = new HashMap<>();

    private final List<Runnable> atBarrier = new ArrayList<>();
    private boolean busy;

    Describer(Session session, Tasks tasks, Enrolment enrolment) {
        this.session = session;
        this.tasks = tasks;
        this.enrolment = enrolment;
    }

    void surveyed(List<SourceTable> shards) {
        List<SourceTable> due = shards.stream().filter(this::isDue).toList();
        if (busy || due.isEmpty()) {
            return;
        }
        busy = true;
        List<Long> stages =
                due.stream().map(table -> enrolment.stage(table.name())).toList();
        tasks.call(() -> due.stream().map(session::describe).toList(), schemas -> {
            IntStream.range(0, due.size())
                    .forEach(place ->
                            atBarrier.add(() -> define(due.get(place), stages.get(place), schemas.get(place))));
            tasks.run(() -> session.place(new Barrier(Barrier.Purpose.SURVEY, 0)), () -> {});
        });
    }

    private boolean isDue(SourceTable table) {
        Shape shape = table.shape();
        return enrolment.stage(table.name()) == 0
                || (shape.witness().isEmpty() && !shape.columns().equals(described.getOrDefault(table.name(), "")));
    }

    private void define(SourceTable table, long stage, Schema schema) {
        if (enrolment.stage(table.name()) == stage) {
            enrolment.define(schema);
            described.put(table.name(), table.shape().columns());
        }
    }

    /** Whether a shard may have changed in a way that the gate has yet to hear of. */
    boolean busy() {
        return busy;
    }

    void meet() {
        atBarrier.forEach(Runnable::run);
        atBarrier.clear();
        busy = false;
    }
}
