package dev.tidemark.cutover;

import static java.util.Objects.requireNonNull;

import dev.tidemark.coordinator.Goal;
import dev.tidemark.coordinator.Preflight;
import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.source.Source;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.Document;
import dev.tidemark.state.Requests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The opposite pipeline, which begins where the target's log ends at the cutover, and so copies nothing. */
final class Reversal {
    private static final Pattern NUMBERED = Pattern.compile("(.*-back)(?:-(\\d{1,9}))?");
    private static final Pattern SIDE = Pattern.compile("(?<=\\b[Tt]he )(?:source|target)\\b");
    private static final int LONGEST_STEM = 80;

    private final Path file;
    private final ReverseFile plan;
    private Map<String, String> anchor = Map.of();

    Reversal(Sides sides, Path file) {
        Pipeline pipeline = sides.setup.pipeline();
        if (pipeline.selection().merges() || pipeline.sources().size() > 1) {
            throw Failure.input(
                    "A pipeline with merged shards or several sources has no opposite: nothing says where a new row belongs.",
                    "Leave --reverse out.");
        }

        this.file = file;
        this.plan = new ReverseFile(sides);
    }

    /** {@code shop} is followed by {@code shop-back}, and that by {@code shop-back-2}. Each keeps a state of its own. */
    static String name(Pipeline pipeline) {
        String name = pipeline.get(Option.NAME);
        Matcher numbered = NUMBERED.matcher(name);
        return !numbered.matches()
                ? name.substring(0, Math.min(LONGEST_STEM, name.length())) + "-back"
                : numbered.group(1) + "-" + (numbered.group(2) == null ? 2 : Integer.parseInt(numbered.group(2)) + 1);
    }

    /** What stands in its way. It changes nothing. */
    List<Finding> inspect() {
        return preflight(plan.setup(plan.text())).findings();
    }

    private Preflight preflight(Setup back) {
        List<Finding> findings = new ArrayList<>();
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        if (Files.exists(file) || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            findings.add(Finding.obstacle(
                    file + (Files.exists(file) ? " exists." : " cannot be written."),
                    "Give --reverse a new file in a folder that you may write to."));
        }
        if (SavedState.read(back.state()).isPresent()) {
            findings.add(Finding.obstacle(
                    "The source holds the state of a pipeline \""
                            + back.pipeline().get(Option.NAME) + "\", which the opposite one would be called.",
                    "If that has ended, `tidemark drop` it and delete its rows from the source's table of state."));
            return new Preflight(findings, Map.of(), 0);
        }
        Preflight found = Preflight.of(back);
        found.findings().stream().filter(Finding::blocks).forEach(obstacle -> findings.add(turned(obstacle)));
        return new Preflight(findings, found.anchors(), found.tables());
    }

    /** The opposite pipeline's target is this one's source, whose tables the application still needs as they are. */
    private static Finding turned(Finding obstacle) {
        return Finding.obstacle(
                "For the opposite pipeline: " + turned(obstacle.cause()),
                obstacle.cause().startsWith("The target's ")
                        ? "The application still uses that table, so leave it as it is, and cut over without --reverse."
                        : turned(obstacle.remedy()));
    }

    private static String turned(String text) {
        return SIDE.matcher(text).replaceAll(side -> side.group().equals("source") ? "target" : "source");
    }

    /** Makes the target keep its log, which may wait for its open transactions. Returns what stands in the way. */
    List<Finding> prepare() {
        forget();
        Setup back = plan.setup(plan.text());
        Preflight preflight = preflight(back);
        if (preflight.passed()) {
            anchor = source(back)
                    .attach(requireNonNull(preflight.anchors().get(Pipeline.SINGLE_SOURCE)), false)
                    .bookmark()
                    .anchor();
        }
        return preflight.findings();
    }

    private static Source source(Setup back) {
        return requireNonNull(back.sources().get(Pipeline.SINGLE_SOURCE));
    }

    /** Notes where the target's log ends, once it has the last of the source's changes. */
    Cutover.Reverse anchor() {
        return new Cutover.Reverse(
                file.toString(), source(plan.setup(plan.text())).present(anchor));
    }

    /** Removes what an earlier attempt has made on the target. */
    void forget() {
        if (SavedState.read(plan.bare().state()).isEmpty()) {
            discard();
        }
    }

    /** The same without the source, which alone could tell that the pipeline is in use. */
    void discard() {
        var unused = source(plan.bare()).drop(null);
    }

    /** Runs it until it knows the target's tables, so that it can tell a later one, and saves its file. */
    void start(Source.Origin origin, Duration patience) throws InterruptedException {
        String text = plan.text();
        Setup back = plan.setup(text);
        var unused = Document.requests(back.state())
                .update(found -> found.orElseGet(() -> Requests.NONE.repairing(
                        List.of(), List.of(new Requests.Restart(Pipeline.SINGLE_SOURCE, origin)))));
        long began = System.nanoTime();
        Preflight passed = new Preflight(
                List.of(), Map.of(Pipeline.SINGLE_SOURCE, origin.bookmark().anchor()), 0);
        if (!new ProcessHost(back, passed, new Goal.Now())
                .run(() -> System.nanoTime() - began > patience.toNanos(), (resolved, lanes, waits) -> {})) {
            throw Failure.fatal(
                    "The opposite pipeline has not started in time.",
                    "Check both databases, and run the cutover again.");
        }
        try {
            Files.writeString(
                    file,
                    text,
                    StandardOpenOption.CREATE,
                    StandardOpenOption.TRUNCATE_EXISTING,
                    StandardOpenOption.SYNC);
        } catch (IOException e) {
            throw Failure.fatal(
                    "Cannot write " + file + ": " + e.getMessage(),
                    "Run the cutover again, with another file for --reverse.");
        }
    }
}
