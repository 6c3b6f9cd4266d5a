package dev.tidemark.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tidemark.coordinator.Consignment;
import dev.tidemark.coordinator.Goal;
import dev.tidemark.coordinator.Health;
import dev.tidemark.coordinator.Preflight;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.host.Cluster;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Option;
import dev.tidemark.source.Source;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.Document;
import dev.tidemark.state.PipelineState;
import dev.tidemark.state.Requests;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "run", description = "Sets up, copies, then follows the source. Resumes by itself.")
final class RunCommand extends PipelineCommand {
    /** Longer than a server takes to notice that its client has died. */
    private static final Duration SLOT_PATIENCE = Duration.ofMinutes(2);

    @CommandLine.Option(
            names = "--until",
            paramLabel = "now|TIME",
            description = "Exit once all that was committed by then is durable and resolved.")
    private @Nullable String until;

    @CommandLine.Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "Stop after this long; with --until, that is a failure.")
    private @Nullable String timeout;

    @Mixin
    private FlinkArguments flink = new FlinkArguments();

    private final Instant started = Instant.now();

    @Override
    int call(Setup setup) throws InterruptedException {
        Monitor monitor = new Monitor(System::nanoTime);
        try (StatusServer server = setup.pipeline()
                .get(Option.HTTP)
                .map(address -> new StatusServer(address, setup, monitor))
                .orElse(null)) {
            return call(
                    setup, server == null ? new Watch(timeout != null, Watch.NONE.observer) : new Watch(true, monitor));
        }
    }

    /** @param attended whether this process has to stay, although a cluster could go on without it */
    private record Watch(boolean attended, ProcessHost.Observer observer) {
        static final Watch NONE = new Watch(false, (resolved, lanes, waits) -> {});
    }

    private int call(Setup setup, Watch watch) throws InterruptedException {
        boolean onlyCopies = setup.pipeline().get(Option.INITIAL_SCAN) == Option.InitialScan.ONLY;
        Goal goal = goal(onlyCopies);
        long began = System.nanoTime();
        long allowed = timeout == null
                ? Long.MAX_VALUE
                : Moment.duration("--timeout", timeout).toNanos();
        BooleanSupplier stop = () -> Shutdown.asked() || System.nanoTime() - began > allowed;
        Cluster cluster = flink.clusterFor(setup);
        Shutdown.intercept();
        if (onlyCopies && finishedBefore(setup)) {
            Terminal.log("The copy is already complete.");
            conclude(setup);
            return Main.DONE;
        }
        Preflight preflight = Preflight.of(setup);
        preflight.findings().forEach(Terminal::finding);
        // A feed is read exactly as far as the time, which makes the run a restore to that point.
        List<Finding> ends =
                preflight.passed() && goal instanceof Goal.Time time ? setup.endRecordings(time.stamp()) : List.of();
        ends.forEach(Terminal::finding);
        if (!preflight.passed() || ends.stream().anyMatch(Finding::blocks)) {
            return Main.BAD_INPUT;
        }
        boolean reached = awaitSources(setup, preflight, stop) && run(setup, preflight, goal, stop, cluster, watch);
        if (reached) {
            savedState(setup)
                    .flatMap(saved -> new Health(setup, saved, false).incompleteness())
                    .ifPresent(missing -> {
                        throw missing.asFailure();
                    });
        }
        if (reached && onlyCopies) {
            conclude(setup);
        }
        if (!reached && !Shutdown.asked() && !(goal instanceof Goal.Forever)) {
            throw Failure.fatal(
                    "The time-out of " + timeout + " passed before the output was resolved that far.",
                    "Run again: it goes on from its checkpoint. `tidemark status` says what holds it back.");
        }
        return Main.DONE;
    }

    /** Runs a stopped pipeline until it has all that is committed now, for another command. */
    static void catchUp(Setup setup, @Nullable Cluster cluster) throws InterruptedException {
        Preflight preflight = Preflight.of(setup).require();
        if (awaitSources(setup, preflight, () -> false)
                && run(setup, preflight, new Goal.Now(), () -> false, cluster, Watch.NONE)
                && setup.pipeline().get(Option.INITIAL_SCAN) == Option.InitialScan.ONLY
                && finishedBefore(setup)) {
            conclude(setup);
        }
    }

    private Goal goal(boolean onlyCopies) {
        if (until == null) {
            return onlyCopies ? new Goal.Now() : new Goal.Forever();
        }
        return until.equalsIgnoreCase("now") ? new Goal.Now() : new Goal.Time(Moment.parse("--until", until, started));
    }

    private static boolean finishedBefore(Setup setup) {
        return savedState(setup)
                .filter(saved -> saved.pipeline().run().phase() == PipelineState.Phase.FINISHED)
                .filter(saved -> saved.lanes().values().stream()
                        .flatMap(lane -> lane.carried().stream())
                        .noneMatch(saved.requests()::openFor))
                .isPresent();
    }

    /** Takes no epoch while another copy is at work, so that starting a second one by mistake disturbs nothing. */
    private static boolean awaitSources(Setup setup, Preflight preflight, BooleanSupplier stop)
            throws InterruptedException {
        long began = System.nanoTime();
        for (int looks = 1; ; looks++) {
            String busy = preflight.busySource(setup).map(Source::address).orElse(null);
            if (busy == null) {
                return true;
            } else if (looks == 5) {
                Terminal.log("Waiting for another connection to free this pipeline's slot on " + busy + ".");
            }
            if (!Shutdown.pause(Duration.ofMillis(200))) {
                return false;
            } else if (stop.getAsBoolean() || System.nanoTime() - began > SLOT_PATIENCE.toNanos()) {
                throw Failure.fatal(
                        "This pipeline's slot on " + busy + " is still in use: another copy is running.",
                        "Stop that one first; `tidemark status` names its process.");
            }
        }
    }

    private static boolean run(
            Setup setup, Preflight preflight, Goal goal, BooleanSupplier stop, @Nullable Cluster cluster, Watch watch)
            throws InterruptedException {
        String sources = setup.sources().values().stream().map(Source::address).collect(joining(", "));
        Terminal.log("Following " + Terminal.count(preflight.tables(), "table") + " of " + sources + " into "
                + setup.sink().address() + ".");
        if (setup.temporary()) {
            Terminal.log("No state is kept, so the next run starts anew. Pass --state FOLDER to resume instead.");
        }
        Progress progress = new Progress(
                setup.pipeline(),
                Terminal.interactive() && !setup.sink().address().equals("-"));
        ProcessHost.Observer observer = (resolved, lanes, waits) -> {
            progress.observe(resolved, lanes, waits);
            watch.observer.observe(resolved, lanes, waits);
        };
        try {
            Optional<Boolean> reached = cluster == null
                    ? Optional.of(new ProcessHost(setup, preflight, goal).run(stop, observer))
                    : cluster.follow(
                            new Cluster.Order(
                                    Consignment.of(setup),
                                    preflight,
                                    goal,
                                    watch.attended || !(goal instanceof Goal.Forever)),
                            stop,
                            observer);
            reached.ifPresent(ended -> progress.finish());
            return reached.orElse(false);
        } catch (Failure failure) {
            Optional<Cutover> cutover = closing(setup);
            if (cutover.isPresent()) {
                Terminal.log("Stopped. " + cutover.get().refusal().getMessage());
                return true;
            }
            // Whatever its cause, it is now a failure while running.
            throw failure.kind() == Failure.Kind.DECISION
                    ? failure
                    : new Failure(Failure.Kind.FATAL, failure.getMessage(), failure.remedy(), failure);
        } finally {
            if (setup.temporary()) {
                releaseIfReachable(setup);
            }
        }
    }

    /** A cutover ends a run by refusing its next write. */
    private static Optional<Cutover> closing(Setup setup) {
        try {
            return Document.requests(setup.state()).read().flatMap(Requests::closing);
        } catch (Failure unreachable) {
            return Optional.empty();
        }
    }

    private static void conclude(Setup setup) {
        release(setup);
        setup.sink().conclude();
    }

    /** Removes what a pipeline that will not run again has created on its sources. */
    private static void release(Setup setup) {
        savedState(setup)
                .ifPresent(saved -> saved.lanes()
                        .forEach((name, lane) ->
                                requireNonNull(setup.sources().get(name)).drop(lane.anchor())));
    }

    private static void releaseIfReachable(Setup setup) {
        try {
            release(setup);
        } catch (Failure failure) {
            Terminal.finding(Finding.warning(
                    failure.getMessage(), "Run `tidemark drop` later to remove this run's publication."));
        }
    }
}
