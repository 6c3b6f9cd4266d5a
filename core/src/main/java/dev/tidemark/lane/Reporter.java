package dev.tidemark.lane;

import dev.tidemark.failure.Finding;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.source.Survey;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.LaneStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells the coordinator of a lane's durable checkpoints, one at a time, and of what the lane is doing. */
final class Reporter {
    private static final long PULSE_EVERY = Duration.ofMillis(200).toNanos();

    private final String lane;
    private final Consumer<ToCoordinator> coordinator;
    private final Outbox outbox;
    private final Completeness completeness;
    private final Heartbeats heartbeats;
    private final Supplier<Optional<Finding>> trouble;
    private final long spacing;
    private ToCoordinator.@Nullable Report reported;
    private boolean saving;
    private long nextReportAt;
    private long nextPulseAt;

    /** {@code spacing} is how long a checkpoint may wait that is only later than the last. */
    Reporter(
            String lane,
            Consumer<ToCoordinator> coordinator,
            Outbox outbox,
            Completeness completeness,
            Heartbeats heartbeats,
            Supplier<Optional<Finding>> trouble,
            long spacing) {
        this.trouble = trouble;
        this.lane = lane;
        this.coordinator = coordinator;
        this.outbox = outbox;
        this.completeness = completeness;
        this.heartbeats = heartbeats;
        this.spacing = spacing;
    }

    void report(long now, boolean stopping, Function<Checkpoint, LaneState> state) {
        Checkpoint durable = outbox.durable();
        ToCoordinator.Complete complete = completeness.upTo(durable.clock());
        boolean news = reported == null
                || reported.revision() != outbox.revision()
                || !reported.complete().equals(complete)
                || reported.state().checkpoint().gate().turn() != durable.gate().turn()
                || (reported.state().checkpoint().clock() != durable.clock() && (now >= nextReportAt || stopping));
        if (news && !saving) {
            nextReportAt = now + spacing;
            reported = new ToCoordinator.Report(
                    lane, state.apply(durable), outbox.revision(), complete, heartbeats.caughtUp(), heartbeats.drain());
            saving = true;
            coordinator.accept(reported);
        }
    }

    void saved() {
        saving = false;
    }

    boolean isSaving() {
        return saving;
    }

    /** Whether it has yet to report the end of a drain. */
    boolean owes(long drain) {
        return drain > 0 && (reported == null || reported.drain() < drain || !reported.isDrained());
    }

    void pulse(long now, boolean last, Survey survey, LongSupplier changes, Supplier<LaneStatus.Copying> copying) {
        if (now >= nextPulseAt || last) {
            nextPulseAt = now + PULSE_EVERY;
            List<LaneStatus.Waiting> waiting = survey.waiting().entrySet().stream()
                    .map(entry -> new LaneStatus.Waiting(entry.getKey(), entry.getValue()))
                    .toList();
            coordinator.accept(new ToCoordinator.Pulse(
                    lane,
                    new LaneStatus(
                            changes.getAsLong(),
                            copying.get(),
                            waiting,
                            outbox.warnings(),
                            survey.retainedLog(),
                            trouble.get().orElse(null))));
        }
    }
}
