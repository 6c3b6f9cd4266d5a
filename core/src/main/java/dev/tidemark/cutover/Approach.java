package dev.tidemark.cutover;

import static java.util.Objects.requireNonNullElse;

import dev.tidemark.coordinator.SavedState;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.setting.Drifts;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.StateStore;
import dev.tidemark.verify.EqualSpans;
import dev.tidemark.verify.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The steps of a cutover up to its mark. */
final class Approach {
    /** How long before a set time the fence is armed. */
    private static final Duration LEAD = Duration.ofSeconds(15);

    private final Sides sides;
    private final Terms terms;
    private final Operator operator;
    private final Logbook log;
    private final Drain drain;
    private final Siege siege;
    private final Set<Finding> shown = new HashSet<>();

    Approach(Sides sides, Terms terms, Operator operator, Logbook log, Drain drain, Siege siege) {
        this.sides = sides;
        this.terms = terms;
        this.operator = operator;
        this.log = log;
        this.drain = drain;
        this.siege = siege;
    }

    static void require(Operator operator, List<Finding> findings) {
        operator.show(findings);
        long obstacles = findings.stream().filter(Finding::blocks).count();
        if (obstacles > 0) {
            throw Failure.input(
                    "The cutover is refused, for " + (obstacles == 1 ? "the reason" : "the " + obstacles + " reasons")
                            + " above.",
                    "`tidemark cutover --dry-run` lists what stands in its way.");
        }
    }

    private void require(List<Finding> findings) {
        require(operator, findings.stream().filter(shown::add).toList());
    }

    private Readiness readiness() {
        return new Readiness(sides, log.now().accepted());
    }

    void take(@Nullable Reversal reversal) throws InterruptedException {
        if (!log.now().reached(Cutover.Step.PAUSING)) {
            prove(reversal);
            log.save(Cutover.Step.ARMING);
        }
        operator.holdSignals();
        siege.arm();
        if (reversal != null) {
            require(reversal.prepare());
        }
        if (!log.now().reached(Cutover.Step.FENCING)) {
            pause();
        }
        do {
            log.save(Cutover.Step.FENCING);
            operator.tell("Fencing the source.");
            siege.raise();
            log.save(Cutover.Step.DRAINING);
            operator.tell("Draining to its last commit.");
            drain.await(terms.patience());
        } while (!siege.coversAll());
        log.save(Cutover.Step.ADVANCING);
        mark(reversal);
    }

    /** The checks that take time, while the application writes. */
    private void prove(@Nullable Reversal reversal) throws InterruptedException {
        List<Finding> first = new ArrayList<>(readiness().all(false));
        if (reversal != null) {
            reversal.forget();
            first.addAll(reversal.inspect());
        }
        // The warnings may be outdated until the pipeline has caught up.
        if (first.stream().anyMatch(Finding::blocks)) {
            first.addAll(readiness().catalogs(false));
            require(first);
        }
        operator.tell("Letting the replica catch up.");
        drain.await(terms.patience());
        requireReady();
        log.save(log.now().verifiedAt(verify()));
        Duration refresh = refresh();
        if (terms.at() != null) {
            operator.tell("Waiting until " + terms.at() + ".");
        }
        if (await(LEAD.plus(refresh.multipliedBy(2)))) {
            var unused = refresh();
        }
    }

    private void requireReady() {
        Readiness readiness = readiness();
        require(Stream.concat(readiness.all(true).stream(), readiness.catalogs(true).stream())
                .toList());
    }

    /** Returns when the verification began that has found the rows equal. */
    private long verify() throws InterruptedException {
        long now = Stamp.nanosOf(Instant.now());
        StateStore state = sides.setup.state();
        if (EqualSpans.last(state)
                .filter(last -> last.equal()
                        && now - last.began() < terms.verifiedWithin().toNanos())
                .isEmpty()) {
            Verdict verdict = operator.verify();
            Readiness readiness = readiness();
            if (verdict.tables().stream().anyMatch(table -> table.differing() > 0)) {
                throw new Failure(
                        Failure.Kind.DIFFERENCE,
                        "The cutover is refused, since the copies differ.",
                        "`tidemark verify --repair` mends that.",
                        null);
            } else if (!verdict.tables().stream()
                    .allMatch(table -> table.equal() || readiness.leavesOut(table.origin))) {
                throw Failure.fatal(
                        "The cutover is refused, since not all could be compared.", "`tidemark verify` says why.");
            }
            require(readiness.settings(verdict.settings()));
        }
        return EqualSpans.last(state).orElseThrow().began();
    }

    /** Fills the materialized views, and returns how long that took. */
    private Duration refresh() {
        long began = System.nanoTime();
        SavedState saved = sides.saved();
        sides.primaries
                .keySet()
                .forEach(source -> require(readiness().unaccepted(sides.standby.refresh(saved.node(source)))));
        return Duration.ofNanos(System.nanoTime() - began);
    }

    /** Waits until so long before the set time, if there is one, and returns whether it had to. */
    private boolean await(Duration before) throws InterruptedException {
        Instant end = requireNonNullElse(terms.at(), Instant.EPOCH).minus(before);
        boolean waits = end.isAfter(Instant.now());
        while (end.isAfter(Instant.now())) {
            Thread.sleep(Math.max(
                    0, Math.min(1000, Duration.between(Instant.now(), end).toMillis())));
            requireGoingOn();
            // This fails once it is aborted.
            log.save(log.now());
        }
        return waits;
    }

    private void requireGoingOn() {
        if (operator.stopAsked()) {
            throw Handover.interrupted();
        }
    }

    private void pause() throws InterruptedException {
        // This also leaves little for the drain in the pause.
        drain.await(terms.patience());
        require(sides.advanceCounters());
        requireReady();
        require(readiness().settings(Drifts.of(sides.setup)));
        if (!log.now().reached(Cutover.Step.PAUSING)) {
            var unused = await(Duration.ZERO);
            log.save(log.now().pausing(Stamp.nanosOf(Instant.now()), 0).at(Cutover.Step.PAUSING));
        }
        operator.beforeFence();
    }

    private void mark(@Nullable Reversal reversal) throws InterruptedException {
        Readiness readiness = readiness();
        require(readiness.uncovered(true));
        require(readiness.warnings());
        require(sides.advanceCounters());
        require(readiness.catalogs(true));
        Cutover.Reverse back = reversal == null ? null : reversal.anchor();
        siege.keep();
        siege.leak(true).ifPresent(leak -> {
            throw Failure.fatal(leak, "Stop whoever gets past triggers or changes the structure, and cut over again.");
        });
        requireGoingOn();
        log.save(log.now()
                .marked(
                        sides.saved().lanes().values().stream()
                                .mapToLong(lane -> lane.checkpoint().clock())
                                .max()
                                .orElseThrow(),
                        back));
    }
}
