package dev.tidemark.coordinator;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.merge.Arbitration;
import dev.tidemark.merge.Lock;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.message.ToLane;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.LaneStatus;
import dev.tidemark.state.PipelineState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.TableState;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives lanes their epochs, saves their checkpoints, and resolves the output up to the least point at which all are
 * complete. A state machine: its host calls it from one thread, and calls {@link #step} after every event.
 */
public final class Coordinator {
    private static final long LONGEST_SILENCE = Duration.ofSeconds(1).toNanos();
    private static final long URGENT_SILENCE = Duration.ofMillis(25).toNanos();

    private final Claim claim;
    private final Goal goal;
    private final Arbitration arbitration;
    private final long patience;
    private final long spacing;
    private final InstantSource wallClock;
    private final Tasks tasks;
    private final BiConsumer<String, ToLane> lanes;
    private final Frontier frontier = new Frontier();
    private final Carriers carriers;
    private final Map<String, Long> caughtUp = new HashMap<>();
    /** The lanes that have told of every change to their shards from before this run. */
    private final Set<String> heardOut = new HashSet<>();

    private final Map<String, LaneStatus> statuses = new LinkedHashMap<>();

    /** The last drain that each lane has finished. */
    private final Frontier drains = new Frontier();

    private long drained;
    private Requests requests;
    private long target = Long.MAX_VALUE;
    private long completeFrom;
    private long resolved;
    private PipelineState.Phase phase = PipelineState.Phase.RUNNING;
    private PipelineState.Phase savedPhase = PipelineState.Phase.RUNNING;
    private @Nullable Finding error;
    /** Why the sink has not taken the last resolved stamp. */
    private @Nullable Finding outage;

    private long nextTryAt;
    private boolean publishing;
    private long nextMarkerAt;
    private long nextNoteAt;

    public Coordinator(
            Pipeline pipeline,
            Claim claim,
            Goal goal,
            InstantSource wallClock,
            Tasks tasks,
            BiConsumer<String, ToLane> lanes) {
        this.claim = claim;
        this.goal = goal;
        this.carriers = new Carriers(pipeline.selection());
        // Without event triggers, a shard's correction shows only at a survey after the heartbeat.
        this.patience = pipeline.beat().multipliedBy(2).toNanos();
        this.arbitration = new Arbitration(
                pipeline,
                claim.mergersDocument,
                claim.mergers,
                claim.sink,
                tasks,
                rulings -> claim.lanes.keySet().forEach(lane -> lanes.accept(lane, new ToLane.Ruled(rulings))));
        claim.lanes.forEach((name, lane) -> arbitration.hear(name, lane.latest()));
        arbitration.hear(claim.requests);
        // Cuts come about a beat apart, so half a beat of tolerance keeps one from being skipped for coming early.
        this.spacing = pipeline.get(Option.RESOLVED)
                .minus(pipeline.beat().dividedBy(2))
                .toNanos();
        this.wallClock = wallClock;
        this.tasks = tasks;
        this.lanes = lanes;
        this.requests = claim.requests;
        this.resolved = claim.state.resolved();
        for (String lane : claim.lanes.keySet()) {
            frontier.advance(lane, 0);
            drains.advance(lane, 0);
            statuses.put(lane, LaneStatus.STARTING);
        }
        if (goal instanceof Goal.Time time) {
            target = time.stamp().nanos();
        }
    }

    public void receive(ToCoordinator message) {
        String name = message.lane();
        LaneRecord lane = requireNonNull(claim.lanes.get(name));
        if (message instanceof ToCoordinator.Start start) {
            LaneState next = lane.latest().nextEpoch();
            lane.save(next, () -> {
                lanes.accept(name, new ToLane.Assigned(start.ticket(), lane.node(), next, requests));
                arbitration.rulings().ifPresent(rulings -> lanes.accept(name, new ToLane.Ruled(rulings)));
            });
        } else if (message instanceof ToCoordinator.Report report && lane.accepts(report.state())) {
            claimTables(name, report.state());
            lane.save(report.state(), () -> saved(report));
        } else if (message instanceof ToCoordinator.Pulse pulse) {
            statuses.put(name, pulse.status());
        } else if (message instanceof ToCoordinator.Trouble trouble) {
            statuses.computeIfPresent(name, (key, status) -> status.withTrouble(trouble.finding()));
        }
    }

    /** Refuses two tables that would be written under one name, before either pledge lets a row out. */
    private void claimTables(String lane, LaneState now) {
        carriers.claim(lane, now.carried().stream().map(TableState::name).toList()).stream()
                .findFirst()
                .ifPresent(clash -> {
                    throw clash.asFailure();
                });
    }

    private void saved(ToCoordinator.Report report) {
        frontier.advance(report.lane(), report.complete().to());
        completeFrom = Math.max(completeFrom, report.complete().from());
        if (report.caughtUp() > 0
                && caughtUp.putIfAbsent(report.lane(), report.caughtUp()) == null
                && goal instanceof Goal.Now
                && caughtUp.size() == claim.lanes.size()) {
            target = Collections.max(caughtUp.values());
        }
        if (report.isDrained()) {
            drains.advance(report.lane(), report.drain());
        }
        LaneState state = report.state();
        arbitration.hear(report.lane(), state);
        if (report.caughtUp() > 0 && state.checkpoint().clock() > report.caughtUp() + patience) {
            heardOut.add(report.lane());
        }
        lanes.accept(report.lane(), new ToLane.Saved(state.epoch(), report.revision(), state.checkpoint()));
    }

    /** Does whatever has become possible or due. Times are nanoseconds on a clock that never goes back. */
    public void step(long now) {
        arbitration.step(now);
        if (publishing || finished()) {
            return;
        }
        long least = frontier.least() >= Math.max(completeFrom, arbitration.resolvableFrom()) ? frontier.least() : 0;
        boolean ending = phase != PipelineState.Phase.RUNNING;
        long finished = arbitration.idle() ? drains.least() : 0;
        boolean answers = finished > drained;
        drained = Math.max(drained, finished);
        boolean resolves = least > resolved
                && error == null
                && now >= nextTryAt
                && arbitration.idle()
                && (now >= nextMarkerAt || least >= target || ending || answers);
        if (resolves) {
            nextMarkerAt = now + spacing;
        }
        if (resolves || ending || answers || now >= nextNoteAt) {
            nextNoteAt = now + (requests.urgent() ? URGENT_SILENCE : LONGEST_SILENCE);
            publish(resolves ? least : resolved, now);
        }
    }

    /** Publishes a resolved stamp if there is a new one, says how the run is doing, and looks for requests. */
    private void publish(long clock, long now) {
        long before = resolved;
        PipelineState was = claim.state;
        Finding known = outage;
        Finding fault = error;
        PipelineState.Run run = new PipelineState.Run(
                phase,
                was.run().runner(),
                Stamp.nanosOf(wallClock.instant()),
                null,
                new LinkedHashMap<>(statuses),
                drained);
        publishing = true;
        tasks.call(
                () -> {
                    Finding trouble = clock > before ? resolve(clock) : known;
                    claim.document.write(new PipelineState(
                            was.name(),
                            was.epoch(),
                            was.lanes(),
                            trouble == null ? clock : before,
                            run.with(run.phase() == PipelineState.Phase.RUNNING ? trouble : fault)));
                    return new Published(trouble, claim.requestsDocument.read().orElse(Requests.NONE));
                },
                published -> {
                    publishing = false;
                    outage = published.trouble();
                    resolved = outage == null ? clock : before;
                    nextTryAt = outage != null && clock > before ? now + LONGEST_SILENCE : nextTryAt;
                    savedPhase = run.phase();
                    hear(published.requests());
                });
    }

    private record Published(@Nullable Finding trouble, Requests requests) {}

    /** Blocks, and returns why the sink cannot take the stamp now. */
    private @Nullable Finding resolve(long clock) {
        try {
            claim.resolver.accept(Stamp.resolved(clock));
            return null;
        } catch (Failure failure) {
            if (failure.kind() != Failure.Kind.PASSING) {
                throw failure;
            }
            return failure.asObstacle();
        }
    }

    private void hear(Requests found) {
        if (!found.equals(requests)) {
            found.requireOpen();
            requests = found;
            nextNoteAt = found.urgent() ? 0 : nextNoteAt;
            arbitration.hear(found);
            claim.lanes.keySet().forEach(lane -> lanes.accept(lane, new ToLane.Requested(found)));
        }
    }

    public boolean reachedGoal() {
        return resolved >= target;
    }

    /** What ends the run, once every lane has had its say: a change that the replica refuses, or a conflict on the way to a goal. */
    public Optional<Failure> impasse() {
        if (!heardOut() || reachedGoal()) {
            return Optional.empty();
        }
        return arbitration
                .refusal()
                .or(() -> arbitration.locks().stream()
                        .filter(lock -> lock.conflict() && arbitration.idle() && !(goal instanceof Goal.Forever))
                        .findFirst()
                        .map(lock -> new Failure(
                                Failure.Kind.DECISION,
                                lock.reason().cause(),
                                lock.reason().remedy(),
                                null)));
    }

    private boolean heardOut() {
        return heardOut.size() == claim.lanes.size();
    }

    /** Why the resolved stamp waits: for the sink, or for rows of merged tables, unless the logs may have settled that already. */
    public List<Finding> waits() {
        return Stream.concat(
                        Stream.concat(Stream.ofNullable(outage), arbitration.trouble().stream()),
                        arbitration.locks().stream().filter(lock -> heardOut()).map(Lock::reason))
                .toList();
    }

    /** Ends the run, once no lane is running. */
    public void finish(PipelineState.Phase outcome, @Nullable Finding cause) {
        arbitration.stop();
        phase = outcome;
        error = cause;
    }

    public boolean finished() {
        return savedPhase != PipelineState.Phase.RUNNING;
    }

    /** The clock of the last resolved stamp, or 0. */
    public long resolved() {
        return resolved;
    }

    public Map<String, LaneStatus> statuses() {
        return Collections.unmodifiableMap(statuses);
    }
}
