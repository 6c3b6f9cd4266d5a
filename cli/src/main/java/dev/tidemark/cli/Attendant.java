package dev.tidemark.cli;

import dev.tidemark.coordinator.Setup;
import dev.tidemark.cutover.Operator;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.verify.Verdict;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Attends a cutover at the terminal, and runs the user's commands. Those may hold secrets, so they are never shown or saved. */
record Attendant(
        Setup setup, @Nullable String before, @Nullable String after, List<Finding> shown) implements Operator {
    Attendant(Setup setup, @Nullable String before, @Nullable String after) {
        this(setup, before, after, new ArrayList<>());
    }

    @Override
    public void tell(String news) {
        Terminal.log(news);
    }

    @Override
    public void show(List<Finding> findings) {
        shown.addAll(findings);
        findings.forEach(Terminal::finding);
    }

    @Override
    public Verdict verify() throws InterruptedException {
        Terminal.log("Verifying.");
        Verdict verdict = new VerifyCommand().verify(setup, true, List.of());
        if (!verdict.rowsEqual()) {
            new VerdictView(verdict, List.of()).lines().forEach(Terminal::log);
        }
        return verdict;
    }

    @Override
    public void beforeFence() throws InterruptedException {
        run("--before-fence", before, Map.of(), "Mend it, and cut over again.");
    }

    @Override
    public void afterCutover(Stamp stamp) throws InterruptedException {
        run(
                "--after-cutover",
                after,
                Map.of("TIDEMARK_STAMP", stamp.toString()),
                "The cutover stands, and the target takes writes. Point the application at it, and run the cutover again to end it.");
    }

    private void run(String flag, @Nullable String command, Map<String, String> environment, String remedy)
            throws InterruptedException {
        if (command == null) {
            return;
        }
        Terminal.log("Running the command of " + flag + ".");
        // Standard output is for the result.
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", "exec >&2\n" + command).inheritIO();
        shell.environment().putAll(environment);
        shell.environment().put("TIDEMARK_PIPELINE", setup.pipeline().get(Option.NAME));
        try {
            int status = shell.start().waitFor();
            if (status != 0) {
                throw Failure.fatal("The command of " + flag + " ended with status " + status + ".", remedy);
            }
        } catch (IOException e) {
            throw Failure.fatal("The command of " + flag + " cannot be started: " + e.getMessage(), remedy);
        }
    }

    @Override
    public void holdSignals() {
        Shutdown.intercept();
    }

    @Override
    public boolean stopAsked() {
        return Shutdown.asked();
    }
}
