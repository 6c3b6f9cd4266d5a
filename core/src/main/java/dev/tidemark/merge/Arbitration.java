package dev.tidemark.merge;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sink.Replica;
import dev.tidemark.sink.Sink;
import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's work on merged tables. Each round of decisions is saved, then made on the replica, and then told to the
 * lanes. Making it again after a crash changes nothing, so each change is applied once (P6).
 */
public final class Arbitration {
    private static final long PAUSE_AFTER_TROUBLE = Duration.ofSeconds(1).toNanos();

    private final Pipeline pipeline;
    private final Document<Mergers> document;
    private final @Nullable Shaper shaper;
    private final Tasks tasks;
    private final Consumer<Mergers> publish;
    private final Map<String, LaneState> lanes = new LinkedHashMap<>();
    private Mergers saved;
    private Requests requests = Requests.NONE;
    private List<Lock> locks = List.of();
    private @Nullable Finding trouble;
    private boolean due;
    /** Whether there has been a round in this run. */
    private boolean weighed;

    private boolean working;
    private long retryAt;

    public Arbitration(
            Pipeline pipeline,
            Document<Mergers> document,
            Mergers saved,
            Sink sink,
            Tasks tasks,
            Consumer<Mergers> publish) {
        this.pipeline = pipeline;
        this.document = document;
        this.saved = saved;
        this.shaper = sink instanceof Replica replica ? new Shaper(replica, pipeline, saved.epoch()) : null;
        this.tasks = tasks;
        this.publish = publish;
    }

    /** Takes in a lane's state once that is saved. */
    public void hear(String source, LaneState state) {
        LaneState was = lanes.put(source, state);
        GateState gate = state.checkpoint().gate();
        due |= was == null
                || was.checkpoint().gate().turn() != gate.turn()
                || (!gate.shards().isEmpty() && !was.copied().equals(state.copied()));
    }

    public void hear(Requests latest) {
        requests = latest;
        due = true;
    }

    /** What lanes may act on. */
    public Optional<Mergers> rulings() {
        return Optional.of(saved)
                .filter(known ->
                        weighed && !working && known.made() && !known.tables().isEmpty());
    }

    public void step(long now) {
        if (working || now < retryAt) {
            return;
        } else if (!saved.made()) {
            make(now);
        } else if (due) {
            due = false;
            Court court = new Court(saved, lanes, requests, pipeline, shaper != null);
            Mergers next = court.result();
            locks = court.locks();
            boolean first = !weighed;
            weighed = true;
            if (!next.equals(saved)) {
                save(shaper == null ? next.done(List.of()) : next);
            } else if (first) {
                rulings().ifPresent(publish);
            }
        }
    }

    private void save(Mergers next) {
        working = true;
        tasks.run(() -> document.write(next), () -> {
            working = false;
            due = true;
            saved = next;
            rulings().ifPresent(publish);
        });
    }

    private void make(long now) {
        working = true;
        Mergers wanted = saved;
        tasks.call(() -> requireNonNull(shaper).make(wanted), outcome -> {
            working = false;
            trouble = outcome.trouble();
            if (trouble == null) {
                save(wanted.done(outcome.warnings()));
            } else {
                retryAt = now + PAUSE_AFTER_TROUBLE;
            }
        });
    }

    /** Whether all that follows from the saved states has been done. */
    public boolean idle() {
        return !working && !due && saved.made();
    }

    public List<Lock> locks() {
        return locks;
    }

    /** Why the replica cannot be changed just now. */
    public Optional<Finding> trouble() {
        return Optional.ofNullable(trouble);
    }

    /** Gives up a change of the replica, which may wait for a lock for hours. The next run makes it. */
    public void stop() {
        retryAt = Long.MAX_VALUE;
        if (shaper != null) {
            shaper.interrupt();
        }
    }
}
