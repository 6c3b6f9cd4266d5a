package dev.tidemark.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.coordinator.Consignment;
import dev.tidemark.coordinator.Health;
import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.fingerprint.Gauge;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.merge.Merger;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.TableName;
import dev.tidemark.setting.Drift;
import dev.tidemark.setting.Drifts;
import dev.tidemark.sink.Replica;
import dev.tidemark.source.Source;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.TableState;
import dev.tidemark.task.Crew;
import dev.tidemark.task.Workers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a pipeline's output with its sources. It reads the sources' logs by itself, so the pipeline need not be running, and
 * never waits for it. Tables that are changing in a way that the log cannot replay get further rounds.
 */
public final class Verifier {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    static final int MOST_LISTED = 100_000;

    private final Setup setup;
    private final Gauge gauge;
    private final EqualSpans equalSpans;
    private final int workers;
    private final AtomicInteger room = new AtomicInteger(MOST_LISTED);
    private final Map<ShardName, Outcome> outcomes = new LinkedHashMap<>();
    private final Set<ShardName> misordered = new HashSet<>();
    private final Map<String, Finding> gaps = new LinkedHashMap<>();
    /** What keeps a stopped pipeline from running again. */
    private final List<Finding> obstacles = new ArrayList<>();

    private final @Nullable Crew crew;

    /** Unless it {@code resumes}, it forgets how far an unfinished verification had come. */
    public Verifier(Setup setup, boolean resumes, Gauge gauge) {
        this(setup, resumes, gauge, null);
    }

    /** A crew compares the spans, which are still planned and judged here. */
    public Verifier(Setup setup, boolean resumes, Gauge gauge, @Nullable Crew crew) {
        this.crew = crew;
        this.setup = setup;
        this.gauge = gauge;
        this.equalSpans = new EqualSpans(setup.state(), resumes);
        this.workers = setup.pipeline().get(Option.COPY_WORKERS);
    }

    /** How many spans an unfinished verification had found equal. */
    public long resumed() {
        return equalSpans.resumed();
    }

    /** Compares all tables but those of which an outcome is given. */
    public Verdict run(List<Outcome> settled) throws InterruptedException {
        settled.forEach(outcome -> outcomes.put(requireNonNull(outcome.origin), outcome));
        boolean running = round();
        long began = System.nanoTime();
        for (int rounds = 1;
                outcomes.values().stream().anyMatch(Outcome::awaitsPipeline)
                        && (rounds < 2 || (running && System.nanoTime() - began < PATIENCE.toNanos()));
                rounds++) {
            Thread.sleep(running ? Math.min(2000, 100L * rounds) : 0);
            outcomes.values().removeIf(Outcome::awaitsPipeline);
            running = round();
        }
        List<Outcome> all = new ArrayList<>(outcomes.values());
        if (setup.sink() instanceof Replica && setup.pipeline().existingRows() != Option.ExistingRows.KEEP) {
            SavedState.read(setup.state()).orElseThrow().mergers().tables().stream()
                    .filter(merger -> merger.version() > 0)
                    .forEach(merger -> all.add(strays(merger)));
        }
        Verdict verdict = new Verdict(all, gaps, drift(), stoppage());
        equalSpans.finish(verdict.equal());
        return verdict;
    }

    private Optional<Finding> stoppage() {
        SavedState saved = SavedState.read(setup.state()).orElseThrow();
        Health health = new Health(setup, saved, ProcessHost.isRunning(saved.pipeline(), Instant.now()));
        return health.isOver()
                ? Optional.empty()
                : gaps.values().stream()
                        .findFirst()
                        .or(health::trouble)
                        .or(() -> obstacles.stream()
                                .filter(obstacle -> !health.running())
                                .findFirst());
    }

    /** A setting may be on its way, so it counts only if it is still wrong when a running pipeline has caught up. */
    private List<Drift> drift() {
        List<Drift> first = Drifts.of(setup);
        try (Output output = new Output(setup, SavedState.read(setup.state()).orElseThrow())) {
            long seen = Stamp.nanosOf(Instant.now());
            if (first.stream().noneMatch(Drift::counts)
                    || !output.await(
                            () -> Document.pipeline(setup.state()).require().resolved() > seen)) {
                return first;
            }
        }
        return Drifts.of(setup).stream().filter(first::contains).toList();
    }

    private Outcome strays(Merger merger) {
        Outcome outcome = new Outcome(null, merger.name(), true, room);
        try {
            new Strays(setup, merger).report(outcome);
        } catch (Failure failure) {
            outcome.giveUp(failure);
        }
        return outcome;
    }

    /** Returns whether the pipeline is running. */
    private boolean round() throws InterruptedException {
        try (Round round = new Round(setup, misordered, 1)) {
            setup.sources().keySet().forEach(round::open);
            gaps.putAll(round.gaps);
            List<TableCheck> checks = setup.sources().keySet().stream()
                    .flatMap(source -> checks(round, source))
                    .toList();
            compare(round, checks);
            if (checks.stream().anyMatch(TableCheck::needsSurvey)) {
                round.awaitSurveys();
            }
            SavedState now = SavedState.read(setup.state()).orElseThrow();
            for (TableCheck check : checks) {
                ShardName name = requireNonNull(check.outcome.origin);
                check.conclude(requireNonNull(now.lanes().get(name.source())));
                outcomes.put(name, check.outcome);
                if (check.misordered()) {
                    misordered.add(name);
                }
            }
            return round.output.running();
        }
    }

    private void compare(Round round, List<TableCheck> checks) throws InterruptedException {
        Map<TableCheck, List<Span>> plans = new ConcurrentHashMap<>();
        Workers.run(workers, checks, check -> plans.put(check, check.plan(equalSpans)), () -> tick(round, List.of()));
        List<Span> spans = checks.stream()
                .flatMap(check -> requireNonNull(plans.get(check)).stream())
                .toList();
        Map<ShardName, TableCheck> tables =
                checks.stream().collect(toMap(check -> requireNonNull(check.outcome.origin), check -> check));
        Function<Span, TableCheck> table = span -> requireNonNull(tables.get(span.table()));
        if (crew == null) {
            Workers.run(workers, spans, span -> table.apply(span).check(span, equalSpans), () -> tick(round, checks));
        } else {
            crew.run(
                    "verify " + setup.pipeline().get(Option.NAME),
                    new Audit(
                            Consignment.of(setup),
                            spans.size(),
                            Set.copyOf(round.gaps.keySet()),
                            setup.sources().values().stream()
                                    .mapToInt(Source::mostWatches)
                                    .min()
                                    .orElseThrow()),
                    spans,
                    (span, result) -> table.apply(span).absorb(span, result, equalSpans),
                    () -> tick(round, checks));
        }
    }

    /** For the tables that the lane carries, and those that it should. */
    private Stream<TableCheck> checks(Round round, String source) {
        LaneState lane = round.output.startOf(source);
        Map<TableName, Optional<TableState>> tables = new TreeMap<>();
        if (!round.isRecorded(source)) {
            Source.Inspection inspection =
                    requireNonNull(setup.sources().get(source)).inspect(lane.bookmark());
            inspection.tables().forEach(name -> tables.put(name, Optional.empty()));
            inspection.findings().stream().filter(Finding::blocks).forEach(obstacles::add);
        }
        Selection selection = setup.pipeline().selection();
        // A pattern for a partitioned table also chooses tables with other names.
        lane.carried().stream()
                .filter(table -> tables.containsKey(table.name()) || selection.matches(table.name()))
                .forEach(table -> tables.put(table.name(), Optional.of(table)));
        return tables.entrySet().stream()
                .filter(table -> !outcomes.containsKey(new ShardName(source, table.getKey())))
                .map(table -> new TableCheck(round, new ShardName(source, table.getKey()), table.getValue(), room));
    }

    private void tick(Round round, List<TableCheck> checks) {
        equalSpans.save();
        round.trim();
        gauge.show(
                checks.stream().mapToLong(check -> check.outcome.rows()).sum(),
                checks.stream().mapToLong(TableCheck::estimate).sum());
    }
}
