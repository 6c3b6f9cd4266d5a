package dev.tidemark.merge;

import dev.tidemark.apply.Target;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.Version;
import dev.tidemark.sink.Replica;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes merged tables on a replica, as if they were those of one more source. Lanes only write their rows. */
final class Shaper {
    private final Replica replica;
    private final Pipeline pipeline;
    private final long epoch;
    private volatile @Nullable Target open;
    private volatile boolean interrupted;

    /** With trouble, trying again later may work. */
    record Outcome(List<Finding> warnings, @Nullable Finding trouble) {}

    Shaper(Replica replica, Pipeline pipeline, long epoch) {
        this.replica = replica.verbatim();
        this.pipeline = pipeline;
        this.epoch = epoch;
    }

    /** It blocks. */
    Outcome make(Mergers wanted) {
        try {
            Target target = replica.target(Document.COORDINATOR, epoch);
            open = target;
            try {
                if (interrupted || Document.epochOf(target.state(), Document.COORDINATOR) > epoch) {
                    throw Failure.fenced();
                }
                make(target, wanted.tables());
                return new Outcome(target.warnings(), null);
            } finally {
                target.close();
            }
        } catch (Failure failure) {
            if (failure.kind() != Failure.Kind.PASSING && !interrupted) {
                throw failure;
            }
            return new Outcome(List.of(), failure.asObstacle());
        }
    }

    private void make(Target target, List<Merger> tables) {
        tables.stream()
                .filter(table -> table.task() == Merger.Task.EMPTY)
                .forEach(table -> target.truncate(borrowed(table)));
        target.revise(new Design(replica, pipeline).of(tables, List.of(), false));
        for (Merger table : tables) {
            if (table.task() == Merger.Task.TAKE_OVER) {
                var unused = target.table(borrowed(table), false);
            }
        }
        target.commit(() -> {}, false);
    }

    private static Table borrowed(Merger table) {
        Schema bare = new Schema(table.name(), "", null, List.of(), List.of());
        return new Table(table.name(), Version.of(0, Stamp.ZERO, bare), bare, true);
    }

    /** Any thread may call it. */
    void interrupt() {
        interrupted = true;
        Target target = open;
        if (target != null) {
            target.close();
        }
    }
}
