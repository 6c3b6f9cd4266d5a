package dev.tidemark.verify.span;

import static java.util.Objects.requireNonNull;

import dev.tidemark.runtime.apply.UnsupportedValueGuard;
import dev.tidemark.runtime.connector.RequiredSourceCapability;
import dev.tidemark.runtime.coordinator.ConfiguredPipeline;
import dev.tidemark.runtime.coordinator.SavedState;
import dev.tidemark.runtime.filter.RowFilter;
import dev.tidemark.runtime.filter.RowFilters;
import dev.tidemark.runtime.host.LocalPipelineRunner;
import dev.tidemark.runtime.state.CutoverState;
import dev.tidemark.runtime.state.LaneState;
import dev.tidemark.runtime.state.TableState;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.ShardName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.ReadableCommitSink;
import dev.tidemark.spi.source.ReplaySource;
import dev.tidemark.spi.source.SourceTable;
import dev.tidemark.spi.view.LogObserver;
import dev.tidemark.spi.view.SnapshotOpener;
import dev.tidemark.spi.view.SnapshotView;
import dev.tidemark.spi.view.VerifiableSource;
import dev.tidemark.verify.history.RecentChangeHistory;
import dev.tidemark.verify.row.CanonicalRowReader;
import dev.tidemark.verify.row.ColumnMapping;
import dev.tidemark.verify.row.ReadThrottle;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One attempt at some tables: the connections to both sides, and each source's log from where its output stands. */
public final class VerifyAttempt implements AutoCloseable {
    private static final Duration TRIM_EVERY = Duration.ofSeconds(1);

    public final ConfiguredPipeline setup;
    public final SavedState saved;
    public final SinkUnderVerification output;

    public final ReadThrottle sourceThrottle;
    private final ReadThrottle targetThrottle;

    /** The sources whose log no longer reaches back to the output. */
    public final Map<String, PreflightFinding> gaps = new LinkedHashMap<>();

    private final Map<String, RecentChangeHistory> histories = new HashMap<>();
    private final Map<String, SnapshotOpener> withoutLog = new HashMap<>();
    private final RowFilters rowFilters;
    private final boolean stopped;
    private long trimmedAt = System.nanoTime();

    /** {@code share} is the part of {@code copy_rate} that it may use. */
    public VerifyAttempt(ConfiguredPipeline setup, double share) {
        this.setup = setup;
        this.saved = setup.saved();
        this.rowFilters = setup.loadPrivacyRules();
        this.output = new SinkUnderVerification(setup, saved);

        this.sourceThrottle = new ReadThrottle(setup.pipeline().get(PipelineOption.COPY_RATE), share);
        this.targetThrottle = new ReadThrottle(setup.pipeline().get(PipelineOption.COPY_RATE), share);
        this.stopped = !LocalPipelineRunner.isRunning(saved.pipeline(), Instant.now());
    }

    /** Starts to read a source's log. */
    public void open(String name) {
        VerifiableSource source = RequiredSourceCapability.VERIFY.of(setup.source(name));
        LaneState lane = saved.lane(name);
        List<SourceTable> known = lane.tables().stream().map(TableState::source).toList();
        try {
            LogObserver observer = source.observe(
                    lane.sourceIdentity(), () -> output.start(name).bookmark(), known);
            List<SourceTable> carried = output.startOf(name).carried().stream()
                    .map(TableState::source)
                    .toList();
            RecentChangeHistory history = new RecentChangeHistory(observer, rowFilters, isRecorded(name), carried);
            histories.put(name, history);
            // Also finds a log that is gone.
            var unused = history.catchUp();
        } catch (Failure failure) {
            if (failure.kind() != Failure.Kind.GAP) {
                throw failure;
            }
            Optional.ofNullable(histories.remove(name)).ifPresent(RecentChangeHistory::close);
            output.endAtGap(name);
            Failure cause =
                    saved.requests().closing().map(CutoverState::refusal).orElse(failure);
            gaps.put(name, cause.asObstacle());
            withoutLog.put(name, source.contents());
        }
    }

    /** For spans of some sources only. A feed is still read as far as each of its lanes has come. */
    public void openOnly(Set<String> names) {
        setup.sources().keySet().stream()
                .filter(name -> !output.isReplica() && !names.contains(name))
                .forEach(output::start);
        names.forEach(this::open);
    }

    public Optional<RecentChangeHistory> history(String source) {
        return Optional.ofNullable(histories.get(source));
    }

    public SnapshotView source(String name) {
        RecentChangeHistory history = histories.get(name);
        return (history == null ? requireNonNull(withoutLog.get(name)) : history.observer.contents()).view(1);
    }

    /** For the source's rows and those of its log, as the output is to hold them. */
    CanonicalRowReader sourceReader(ColumnMapping mapping) {
        Consumer<Tuple> adjust = setup.sink() instanceof ReadableCommitSink commits
                ? commits.applyingRules(mapping.target())
                : applyingRules(mapping.source(), mapping.target());
        RowFilter filter =
                RowFilter.of(setup.pipeline().selection(), mapping.source()).orElse(null);
        return new CanonicalRowReader(mapping, mapping.source(), null, sourceThrottle, adjust, filter);
    }

    /** A reverse pipeline leaves the values that a rule has replaced on their way out as they were. */
    CanonicalRowReader targetReader(ColumnMapping mapping) {
        Consumer<Tuple> adjust = mapping.target().columns().stream().anyMatch(IdentifierRules::mayBeFolded)
                ? applyingRules(mapping.target(), mapping.source())
                : row -> {};
        return new CanonicalRowReader(mapping, mapping.target(), mapping.share(), targetThrottle, adjust, null);
    }

    private Consumer<Tuple> applyingRules(TableSchema rows, TableSchema other) {
        return output.isReplica() && !other.columns().isEmpty()
                ? UnsupportedValueGuard.applyingRules(rows, other.columns(), setup.pipeline())
                : row -> {};
    }

    public boolean isRecorded(String source) {
        return setup.sources().get(source) instanceof ReplaySource;
    }

    /** Whether rows that only the target has are taken for its own. */
    boolean keeps(ColumnMapping mapping) {
        PipelineConfig pipeline = setup.pipeline();
        return output.isReplica()
                && (mapping.contested() ? pipeline.existingRows() : pipeline.get(PipelineOption.EXISTING_ROWS))
                        == PipelineOption.ExistingRows.KEEP;
    }

    /** Whether a replica is stopped with changes to a table ahead of it. */
    public boolean mayBeStuck(ShardName table) {
        RecentChangeHistory history = histories.get(table.source());
        return stopped && output.isReplica() && history != null && history.after(table.table()) > 0;
    }

    /** Now and then, lets go of changes that no comparison needs. A failure here shows where the log is needed. */
    public void trim() {
        if (System.nanoTime() - trimmedAt < TRIM_EVERY.toNanos()) {
            return;
        }
        histories.forEach((name, history) -> {
            try {
                history.trim(output.place(name));
            } catch (Failure failure) {
                history.fail(failure);
            }
        });
        trimmedAt = System.nanoTime();
    }

    /** Gives a running pipeline the time to look at its sources' catalogs, or to find that it must copy something. */
    public void awaitScans() {
        histories.values().forEach(RecentChangeHistory::catchUp);
        long now = histories.values().stream()
                .mapToLong(RecentChangeHistory::now)
                .max()
                .orElse(0);
        var unused = SinkUnderVerification.await(setup, () -> {
            SavedState state = setup.saved();
            Stream<LaneState> lanes = state.lanes().values().stream();
            return state.pipeline().resolved() >= now
                    || lanes.anyMatch(
                            lane -> lane.copied().size() < lane.tables().size());
        });
    }

    @Override
    public void close() {
        histories.values().forEach(RecentChangeHistory::close);
        withoutLog.values().forEach(SnapshotOpener::close);
        output.close();
    }
}
