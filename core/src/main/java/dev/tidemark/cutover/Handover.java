package dev.tidemark.cutover;

import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.setting.Drifts;
import dev.tidemark.source.Source;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.Cutover.Step;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

    public Handover(Setup setup, Terms terms, Operator operator) {
        this.sides = new Sides(setup);
        this.setup = setup;
        this.terms = terms;
        this.operator = operator;
        new Acceptance(terms.accepted(), setup.pipeline().selection()).validate();
    }

    static Failure interrupted() {
        return Failure.fatal("The cutover was stopped.", "Run it again when you are ready.");
    }

    private Readiness readiness() {
        return new Readiness(sides, terms.accepted());
    }

    /** The obstacles and warnings, found without changing anything. */
    public List<Finding> inspect() {
        if (terms.sourceLost()) {
            return readiness().unfinished();
        }
        List<Finding> findings = new ArrayList<>(readiness().all(false));
        findings.addAll(readiness().catalogs(false));
        findings.addAll(readiness().settings(Drifts.of(setup)));
        if (terms.reverse() != null) {
            findings.addAll(new Reversal(sides, terms.reverse()).inspect());
        }
        return findings.stream().distinct().toList();
    }

    /** Takes all steps that are left. */
    public Cutover run() throws InterruptedException {
        Cutover begun = sides.saved().requests().cutover();
        if (begun != null
                && !terms.sourceLost()
                && !ProcessHost.isAliveHere(begun.runner())
                && (begun.step() == Step.ABORTING || begun.step() == Step.ARMING)) {
            var unused = abort();
        }
        Logbook log = new Logbook(setup.state(), this::takeOver);
        try (Drain drain = new Drain(setup, operator::stopAsked);
                Siege siege = new Siege(sides, terms.patience())) {
            boolean resumed = log.now().reached(Step.PAUSING);
            if (resumed && !log.now().reached(Step.DONE)) {
                operator.tell("Going on with the cutover that was begun.");
            }
            if (terms.sourceLost()) {
                promote(log);
            } else if (!log.now().reached(Step.MARKED)) {
                Reversal reversal = null;
                try {
                    reversal = reversal(log);
                    new Approach(sides, terms, operator, log, drain, siege).take(reversal);
                } catch (Failure failure) {
                    throw retreat(log, failure, reversal);
                }
            }
            new Succession(sides, terms, log, operator, siege).complete(reversal(log), resumed || terms.sourceLost());
            return log.now();
        }
    }

    private @Nullable Reversal reversal(Logbook log) {
        Cutover.Reverse back = log.now().reverse();
        return back == null ? null : new Reversal(sides, Path.of(back.file()));
    }

    /** An opposite pipeline that has not started would keep the target's log for good. */
    private void promote(Logbook log) {
        Cutover now = log.now();
        if (!now.reached(Step.MARKED)) {
            try {
                Approach.require(operator, readiness().unfinished());
            } catch (Failure failure) {
                if (!now.reached(Step.PAUSING)) {
                    log.erase();
                }
                throw failure;
            }
        }
        if (!now.reached(Step.OPENING)) {
            Optional.ofNullable(reversal(log)).ifPresent(Reversal::discard);
        }
        if (!now.reached(Step.MARKED)) {
            // An earlier attempt's verdict and pause say nothing of this stamp.
            log.save(now.verifiedAt(0)
                    .pausing(0, 0)
                    .withoutSource(Step.MARKED, sides.saved().pipeline().resolved()));
        } else if (!now.reached(Step.DONE)) {
            log.save(now.withoutSource(now.step(), now.stamp()));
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
            return Cutover.beginning(
                    Step.CHECKING,
                    ProcessHost.self(),
                    terms.accepted(),
                    terms.sourceLost() ? saved.map(Cutover::reverse).orElse(null) : asked);
        }
        Cutover.Reverse back = was.reverse();
        boolean marked = was.reached(Step.MARKED);
        if (marked && asked != null && back == null) {
            throw Failure.input(
                    "This pipeline was cut over without --reverse, so the target's log was not kept from there.",
                    "Leave --reverse out. To fail back, `tidemark drop` this pipeline and copy the target anew.");
        }
        return was.resumedBy(
                ProcessHost.self(),
                terms.accepted(),
                asked == null ? back : new Cutover.Reverse(asked.file(), back == null ? null : back.origin()));
    }

    /** Returns the failure, with what has become of the fences. */
    private Failure retreat(Logbook log, Failure failure, @Nullable Reversal reversal) {
        String outcome;
        boolean lowered = false;
        try {
            if (!log.now().reached(Step.ARMING)) {
                log.erase();
                return failure;
            } else if (!log.abort()) {
                return failure;
            }
            sides.together(source -> sides.fence(source).lower());
            lowered = true;
            var unused = dismantle(log, reversal);
            outcome = " The source takes writes as before, and nothing is lost."
                    + (log.now().reached(Step.PAUSING) ? " Undo what --before-fence has done, if anything." : "");
        } catch (Failure second) {
            outcome = (lowered
                            ? " The source takes writes as before. Pass --abort to clear up. "
                            : " The source may still be fenced: run the cutover again, or with --abort. ")
                    + second.getMessage();
        }
        return new Failure(failure.kind(), failure.getMessage(), failure.remedy() + outcome, failure);
    }

    private List<String> dismantle(Logbook log, @Nullable Reversal reversal) {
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
            return Cutover.beginning(
                    Step.ABORTING,
                    ProcessHost.self(),
                    List.of(),
                    saved.map(Cutover::reverse).orElse(null));
        });
        sides.together(source -> sides.fence(source).lower());
        return dismantle(log, reversal(log));
    }

    /** Takes away the fence that a pipeline has left on one of its sources, and names each thing removed. */
    public static List<String> unfence(Pipeline pipeline, Source source) {
        return source.primary()
                .map(primary -> primary.fence(Reversal.name(pipeline)).remove())
                .orElse(List.of());
    }
}
