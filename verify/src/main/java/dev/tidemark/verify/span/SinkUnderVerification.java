package dev.tidemark.verify.span;

import static java.util.Objects.requireNonNull;

import dev.tidemark.runtime.apply.AppliedCheckpointStore;
import dev.tidemark.runtime.coordinator.ConfiguredPipeline;
import dev.tidemark.runtime.coordinator.SavedState;
import dev.tidemark.runtime.host.LocalPipelineRunner;
import dev.tidemark.runtime.sink.FileCommitCoordinator;
import dev.tidemark.runtime.state.Checkpoint;
import dev.tidemark.runtime.state.LaneState;
import dev.tidemark.runtime.state.PipelineState;
import dev.tidemark.spi.sink.ReadableCommitSink;
import dev.tidemark.spi.sink.ReadableSink;
import dev.tidemark.spi.sink.ReplicaSink;
import dev.tidemark.spi.state.StateStore;
import dev.tidemark.spi.task.RetryPolicy;
import dev.tidemark.spi.view.ReplicaSnapshotView;
import dev.tidemark.spi.view.SnapshotOpener;
import dev.tidemark.spi.view.SnapshotView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A pipeline's sink, and where it stands in each source's log. A feed is read as it stood when its lanes were first asked about. */
public final class SinkUnderVerification implements AutoCloseable {
    /** How long to wait for a running pipeline to come as far as a read of its source. */
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** After waiting in vain, it is taken to be far behind for so long. */
    private static final Duration FAR_BEHIND = Duration.ofMinutes(1);

    private static final RetryPolicy POLLING = RetryPolicy.backoff(Duration.ofMillis(2), Duration.ofMillis(100));

    private final ConfiguredPipeline setup;
    private final SavedState saved;
    private final Map<String, LaneState> starts = new ConcurrentHashMap<>();
    private final Set<String> ended = ConcurrentHashMap.newKeySet();
    private @Nullable SnapshotOpener contents;
    private volatile long waitsFrom = System.nanoTime();

    public SinkUnderVerification(ConfiguredPipeline setup, SavedState saved) {
        this.setup = setup;
        this.saved = saved;
        this.contents = setup.sink() instanceof ReadableCommitSink commits ? commits.contents() : null;
    }

    public boolean isReplica() {
        return setup.sink() instanceof ReplicaSink;
    }

    /** Notes where a lane stands now, from where its log will be read. */
    LaneState start(String source) {
        if (contents instanceof ReadableCommitSink.Contents commits) {
            starts.put(source, FileCommitCoordinator.include(setup.state(), saved.node(source), commits));
        } else if (!isReplica()) {
            starts.put(source, LaneState.in(setup.state(), saved.node(source)).require());
        } else {
            try (SnapshotView view = view()) {
                starts.put(source, applied(view, source));
            }
        }
        return startOf(source);
    }

    /** No lane will repeat what it has written past its checkpoint, so all of that counts. */
    void endAtGap(String source) {
        var unused = start(source);
        ended.add(source);
    }

    public LaneState startOf(String source) {
        return requireNonNull(starts.get(source));
    }

    private LaneState applied(SnapshotView view, String source) {
        StateStore state = ((ReplicaSnapshotView) view).state();
        return AppliedCheckpointStore.read(state, saved.node(source), saved.lane(source));
    }

    public SnapshotView view() {
        return contents().view(1);
    }

    private synchronized SnapshotOpener contents() {
        if (contents == null) {
            Map<Integer, Long> clocks = new HashMap<>();
            starts.forEach((source, lane) ->
                    clocks.put(saved.node(source), lane.checkpoint().clock()));
            ended.forEach(source -> clocks.put(saved.node(source), Long.MAX_VALUE));
            contents = ((ReadableSink) setup.sink()).contents(clocks);
        }
        return contents;
    }

    /** The sink's state of a lane, as of a view. */
    LaneState laneIn(SnapshotView view, String source) {
        return isReplica() ? applied(view, source) : startOf(source);
    }

    long place(String source) {
        return isReplica() ? place(source, AppliedCheckpointStore.position(setup.state(), saved.node(source))) : 0;
    }

    /** A place that was saved before the start may be another server's. */
    long place(String source, Checkpoint at) {
        return Objects.equals(at.position(), startOf(source).checkpoint().position()) ? 0 : at.place();
    }

    public static boolean isRunning(ConfiguredPipeline setup) {
        return LocalPipelineRunner.isRunning(PipelineState.in(setup.state()).require(), Instant.now());
    }

    /** Gives a replica whose pipeline is running some time to come to a place. */
    public void await(String source, long place) {
        boolean behind = place > 0 && isReplica() && System.nanoTime() - waitsFrom >= 0 && place(source) < place;
        if (behind && !await(setup, () -> place(source) >= place)) {
            waitsFrom = System.nanoTime() + FAR_BEHIND.toNanos();
        }
    }

    /** Returns false if the pipeline is not running, or takes too long. */
    public static boolean await(ConfiguredPipeline setup, BooleanSupplier condition) {
        long began = System.nanoTime();
        for (int looks = 1; isRunning(setup) && System.nanoTime() - began < TIMEOUT.toNanos(); looks++) {
            LockSupport.parkNanos(POLLING.pause(looks).toNanos());
            if (condition.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public synchronized void close() {
        if (contents != null) {
            contents.close();
        }
    }
}
