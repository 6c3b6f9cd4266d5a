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

    record Outcome(List<Finding> warnings, @Nullable Failure trouble) {}

    Shaper(Replica replica, Pipeline pipeline, long epoch) {
        this.replica = replica.verbatim();
        this.pipeline = pipeline;
        this.epoch = epoch;
    }

    /** It blocks. The {@code abandoned} tables stay as they are. */
    Outcome make(Mergers wanted, List<Merger> abandoned) {
        try {
            Target target = replica.target(Document.COORDINATOR, epoch);
            open = target;
            try {
                if (interrupted) {
                    throw Failure.fenced();
                }
                Document.requireLatest(target.state(), Document.COORDINATOR, epoch);
                make(target, wanted.tables(), abandoned);
                return new Outcome(target.warnings(), null);
            } finally {
                target.close();
            }
        } catch (Failure failure) {
            return new Outcome(List.of(), failure);
        }
    }

    private void make(Target target, List<Merger> tables, List<Merger> abandoned) {
        tables.stream()
                .filter(table -> table.task() == Merger.Task.EMPTY)
                .forEach(table -> target.truncate(borrowed(table)));
        target.revise(new Design(replica, pipeline).of(tables, abandoned));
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
