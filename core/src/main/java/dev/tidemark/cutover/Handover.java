package dev.tidemark.cutover;

import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.setting.Drift;
import dev.tidemark.setting.Drifts;
import dev.tidemark.source.Source;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.Cutover.Step;
import dev.tidemark.verify.Journal;
import dev.tidemark.verify.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hands an application over to its replica, in {@linkplain Cutover.Step steps} that are saved and may be repeated. A failure before
 * the mark lowers the fences again. After a kill they stay as they are, until it is run again or aborted.
 */
public final class Handover {
    private final Sides sides;
    private final Setup setup;
    private final Terms terms;
    private final Operator operator;
    private final Set<Finding> shown = new HashSet<>();

    public Handover(Setup setup, Terms terms, Operator operator) {
        this.sides = new Sides(setup);
        this.setup = setup;
        this.terms = terms;
        this.operator = operator;
        terms.accepted().forEach(setup.pipeline().selection()::pattern);
    }

    static Failure interrupted() {
        return Failure.fatal("The cutover was stopped.", "Run it again when you are ready.");
    }

    private Readiness readiness(List<String> accepted) {
        return new Readiness(sides, new Acceptance(accepted, setup.pipeline().selection()));
    }

    /** The obstacles and warnings, found without changing anything. */
    public List<Finding> inspect() {
        if (terms.sourceLost()) {
            return readiness(terms.accepted()).unfinished();
        }
        List<Finding> findings = new ArrayList<>(readiness(terms.accepted()).all(false));
        Drifts.of(setup).forEach(drift -> findings.add(drift.finding()));
        if (terms.reverse() != null) {
            findings.addAll(new Reversal(sides, terms.reverse()).inspect());
        }
        return findings.stream().distinct().toList();
    }

    /** Takes all steps that are left. */
    public Cutover run() throws InterruptedException {
        Logbook log = new Logbook(setup.state(), this::takeOver);
        try (Drain drain = new Drain(setup, operator::stopAsked);
                Siege siege = new Siege(sides, terms.patience())) {
            Cutover.Reverse back = log.now().reverse();
            boolean resumed = log.now().reached(Step.PAUSING);
            if (resumed && !log.now().reached(Step.DONE)) {
                operator.tell("Going on with the cutover that was begun.");
            }
            Reversal reversal = null;
            try {
                reversal = back == null ? null : new Reversal(sides, Path.of(back.file()));
                if (!log.now().reached(Step.MARKED) && terms.sourceLost()) {
                    require(readiness(terms.accepted()).unfinished());
                    log.save(log.now().marked(sides.saved().pipeline().resolved(), null));
                } else if (!log.now().reached(Step.MARKED)) {
                    approach(log, drain, siege, reversal);
                }
            } catch (Failure failure) {
                throw retreat(log, failure, reversal);
            }
            new Succession(sides, log, operator, siege).complete(reversal, resumed || terms.sourceLost());
            return log.now();
        }
    }

    private Cutover takeOver(Optional<Cutover> saved) {
        Cutover was = saved.filter(found -> found.reached(Step.PAUSING)).orElse(null);
        saved.filter(found -> found.step() != Step.DONE && ProcessHost.isAliveHere(found.runner()))
                .ifPresent(other -> {
                    throw Failure.input(
                            "Process " + other.runner().pid() + " is cutting this pipeline over.",
                            "Let it end, or stop it with `tidemark cutover --abort`.");
                });
        Cutover.Reverse asked = terms.reverse() == null
                ? null
                : new Cutover.Reverse(terms.reverse().toAbsolutePath().toString(), null);
        if (was == null) {
            return new Cutover(
                    Step.CHECKING, ProcessHost.self(), terms.accepted(), terms.sourceLost(), 0, 0, 0, 0, asked);
        }
        Cutover.Reverse back = was.reverse();
        boolean marked = was.reached(Step.MARKED);
        if (marked && asked != null && back == null) {
            throw Failure.input(
                    "This pipeline was cut over without --reverse, so the target's log was not kept from there.",
                    "Leave --reverse out. To fail back, `tidemark drop` this pipeline and copy the target anew.");
        }
        return new Cutover(
                was.step(),
                ProcessHost.self(),
                Stream.concat(was.accepted().stream(), terms.accepted().stream())
                        .distinct()
                        .toList(),
                was.sourceLost() || (terms.sourceLost() && !marked),
                was.verified(),
                was.paused(),
                was.opened(),
                was.stamp(),
                terms.sourceLost()
                        ? null
                        : asked == null
                                ? back
                                : new Cutover.Reverse(asked.file(), back == null ? null : back.origin()));
    }

    private void require(List<Finding> findings) {
        operator.show(findings.stream().filter(shown::add).toList());
        long obstacles = findings.stream().filter(Finding::blocks).count();
        if (obstacles > 0) {
            throw Failure.input(
                    "The cutover is refused, for " + (obstacles == 1 ? "the reason" : "the " + obstacles + " reasons")
                            + " above.",
                    "`tidemark cutover --dry-run` lists what stands in its way.");
        }
    }

    /** All steps up to the mark. */
    private void approach(Logbook log, Drain drain, Siege siege, @Nullable Reversal reversal)
            throws InterruptedException {
        boolean fresh = !log.now().reached(Step.PAUSING);
        if (fresh) {
            prove(log, drain, reversal);
            log.save(Step.ARMING);
        }
        operator.holdSignals();
        siege.arm();
        if (reversal != null) {
            require(reversal.prepare());
        }
        if (fresh) {
            // This also leaves little for the drain in the pause.
            drain.await(terms.patience());
            require(sides.advanceCounters());
            require(readiness(log.now().accepted()).all(true));
            log.save(log.now().pausing(Stamp.nanosOf(Instant.now()), 0).at(Step.PAUSING));
        }
        if (!log.now().reached(Step.FENCING)) {
            operator.beforeFence();
        }
        do {
            log.save(Step.FENCING);
            operator.tell("Fencing the source.");
            siege.raise();
            log.save(Step.DRAINING);
            operator.tell("Draining to its last commit.");
            drain.await(terms.patience());
        } while (!siege.coversAll());
        log.save(Step.ADVANCING);
        require(readiness(log.now().accepted()).uncovered(true));
        require(sides.advanceCounters());
        Cutover.Reverse back = reversal == null ? null : reversal.anchor();
        siege.leak().ifPresent(leak -> {
            throw Failure.fatal(leak, "Stop whoever gets past triggers or changes the structure, and cut over again.");
        });
        if (operator.stopAsked()) {
            throw interrupted();
        }
        log.save(log.now()
                .marked(
                        sides.saved().lanes().values().stream()
                                .mapToLong(lane -> lane.checkpoint().clock())
                                .max()
                                .orElseThrow(),
                        back));
    }

    /** The checks that take time, while the application writes. */
    private void prove(Logbook log, Drain drain, @Nullable Reversal reversal) throws InterruptedException {
        List<Finding> first = new ArrayList<>(readiness(terms.accepted()).all(false));
        if (reversal != null) {
            reversal.forget();
            first.addAll(reversal.inspect());
        }
        // The warnings may be outdated until the pipeline has caught up.
        require(first.stream().anyMatch(Finding::blocks) ? first : List.of());
        operator.tell("Letting the replica catch up.");
        drain.await(terms.patience());
        require(readiness(terms.accepted()).all(true));
        log.save(log.now().verifiedAt(verify()));
        Instant at = terms.at();
        if (at != null && at.isAfter(Instant.now())) {
            operator.tell("Waiting until " + at + ".");
            while (at.isAfter(Instant.now())) {
                Thread.sleep(Math.max(
                        0, Math.min(1000, Duration.between(Instant.now(), at).toMillis())));
                log.save(Step.CHECKING);
            }
        }
        SavedState saved = sides.saved();
        sides.primaries.keySet().forEach(source -> require(sides.standby.refresh(saved.node(source))));
    }

    /** Returns when the verification began that has found the rows equal. */
    private long verify() throws InterruptedException {
        long now = Stamp.nanosOf(Instant.now());
        Optional<Journal.Last> recent = Journal.last(setup.state())
                .filter(last -> last.equal()
                        && now - last.began() < terms.verifiedWithin().toNanos());
        List<Drift> drift;
        if (recent.isPresent()) {
            drift = Drifts.of(setup);
        } else {
            Verdict verdict = operator.verify();
            if (!verdict.rowsEqual()) {
                throw verdict.tables().stream().anyMatch(table -> table.differing() > 0)
                        ? new Failure(
                                Failure.Kind.DIFFERENCE,
                                "The cutover is refused, since the copies differ.",
                                "`tidemark verify --repair` mends that.",
                                null)
                        : Failure.fatal(
                                "The cutover is refused, since not all could be compared.",
                                "`tidemark verify` says why.");
            }
            drift = verdict.settings();
        }
        boolean accepted = new Acceptance(terms.accepted(), setup.pipeline().selection()).has(Acceptance.SETTINGS);
        require(drift.stream()
                .map(some -> some.counts() && !accepted
                        ? Finding.obstacle(
                                some.finding().cause(),
                                some.remedy() + " To go on as it is, pass --accept " + Acceptance.SETTINGS + ".")
                        : some.finding())
                .toList());
        return Journal.last(setup.state()).orElseThrow().began();
    }

    /** Returns the failure, with what has become of the fences. */
    private Failure retreat(Logbook log, Failure failure, @Nullable Reversal reversal) {
        String outcome;
        try {
            if (terms.sourceLost() || !log.now().reached(Step.ARMING)) {
                if (!log.now().reached(Step.ARMING)) {
                    log.erase();
                }
                return failure;
            } else if (!log.abort()) {
                return failure;
            }
            var unused = dismantle(log, reversal);
            outcome = " The source takes writes as before, and nothing is lost."
                    + (log.now().reached(Step.PAUSING) ? " Undo what --before-fence has done, if anything." : "");
        } catch (Failure second) {
            outcome = " The source may still be fenced: run the cutover again, or with --abort. " + second.getMessage();
        }
        return new Failure(failure.kind(), failure.getMessage(), failure.remedy() + outcome, failure);
    }

    private List<String> dismantle(Logbook log, @Nullable Reversal reversal) {
        sides.together(source -> sides.fence(source).lower());
        List<String> removed = sides.primaries.keySet().stream()
                .flatMap(source -> sides.fence(source).remove().stream())
                .toList();
        if (reversal != null) {
            reversal.forget();
        }
        log.erase();
        return removed;
    }

    /** Takes back a cutover that is not marked, and names each thing removed. */
    public List<String> abort() {
        Logbook log = new Logbook(setup.state(), saved -> {
            saved.filter(found -> found.reached(Step.MARKED)).ifPresent(done -> {
                throw Failure.input(
                        done.refusal().getMessage() + " That cannot be taken back.",
                        "To fail back, cut over the pipeline of --reverse. To open the source as it is, `tidemark drop` this one.");
            });
            return new Cutover(
                    Step.ABORTING,
                    ProcessHost.self(),
                    List.of(),
                    false,
                    0,
                    0,
                    0,
                    0,
                    saved.map(Cutover::reverse).orElse(null));
        });
        Cutover.Reverse back = log.now().reverse();
        return dismantle(log, back == null ? null : new Reversal(sides, Path.of(back.file())));
    }

    /** Takes away the fence that a pipeline has left on one of its sources, and names each thing removed. */
    public static List<String> unfence(Pipeline pipeline, Source source) {
        return source.primary()
                .map(primary -> primary.fence(Reversal.name(pipeline)).remove())
                .orElse(List.of());
    }
}
