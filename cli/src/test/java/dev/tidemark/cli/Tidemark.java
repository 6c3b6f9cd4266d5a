package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.testkit.Await;
import dev.tidemark.testkit.FeedReplay;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The command in a process of its own, so that it can be signalled and killed. */
final class Tidemark {

    private final Process process;
    private final Path out;
    private final Path err;

    /** {@code wrapper} is a command that ends by executing the rest. */
    Tidemark(Path folder, List<String> wrapper, Map<String, String> environment, List<String> arguments) {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(Jvm.command());
        command.addAll(arguments);
        try {
            out = Files.createTempFile(folder, "out", null);
            err = Files.createTempFile(folder, "err", null);
            ProcessBuilder builder = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile());
            builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
            builder.environment().keySet().removeIf(name -> name.matches("(?:AWS|AZURE|GOOGLE|STORAGE)_.*"));
            builder.environment()
                    .putAll(Map.of(
                            "HOME", folder.toString(), "AWS_EC2_METADATA_DISABLED", "true", "NO_GCE_CHECK", "true"));
            builder.environment().putAll(environment);
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Tidemark ended() {
        try {
            Await.until("the command has ended", () -> !process.isAlive());
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + err(), e);
        }
        return this;
    }

    /** Waits for the end, which must come with the given status. */
    Tidemark exits(int status) {
        assertThat(ended().process.exitValue()).as(this::err).isEqualTo(status);
        return this;
    }

    Tidemark succeeds() {
        return exits(0);
    }

    /** Expects a plain error, without a stack trace, that says all the given things. */
    Tidemark fails(int status, String... says) {
        assertThat(exits(status).err() + out())
                .contains(Stream.concat(Stream.of("error: "), Stream.of(says)).toList())
                .doesNotContain("Exception", "\tat ", "Unexpected error");
        return this;
    }

    /** Waits for something that needs the process to stay alive. */
    void runsUntil(String what, BooleanSupplier condition) {
        Await.until(what, () -> {
            boolean alive = process.isAlive();
            boolean holds = condition.getAsBoolean();
            assertThat(alive || holds)
                    .as(() -> "it ended before " + what + ":\n" + err())
                    .isTrue();
            return holds;
        });
    }

    void says(String text) {
        runsUntil("it says " + text, () -> err().contains(text));
    }

    /** SIGTERM. */
    Tidemark stop() {
        process.destroy();
        return succeeds();
    }

    /** SIGKILL. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    long pid() {
        return process.pid();
    }

    String out() {
        return read(out);
    }

    /** Each whole line of standard output. */
    List<JsonNode> records() {
        String text = out();
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(FeedReplay::json)
                .toList();
    }

    String err() {
        return read(err);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
