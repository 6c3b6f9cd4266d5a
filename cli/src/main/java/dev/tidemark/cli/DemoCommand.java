package dev.tidemark.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.coordinator.Goal;
import dev.tidemark.coordinator.Preflight;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.feed.store.LocalFolder;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sandbox.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(name = "demo", description = "Starts an embedded PostgreSQL with a small shop, and follows it into a feed.")
final class DemoCommand implements Callable<Integer> {
    @CommandLine.Option(names = "--seconds", paramLabel = "N", description = "How long the shop trades. Default: 10.")
    private int seconds = 10;

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        if (seconds < 1) {
            throw Failure.input("--seconds is " + seconds + ".", "Give 1 or more.");
        }
        Shutdown.intercept();
        Terminal.result("Starting PostgreSQL on loopback.");
        Path folder = Files.createTempDirectory("tidemark-demo");
        try (PostgresServer server = new PostgresServer(Map.of());
                Connection connection = server.connect("postgres")) {
            Shop shop = new Shop(connection);
            Setup setup = Setup.of(new Pipeline.Builder()
                    .source(server.uri("postgres"))
                    .sink(folder.toString())
                    .build());
            Terminal.result("A shop is trading. This is `tidemark run --from " + server.uri("postgres") + " --to "
                    + folder + "`:");
            DemoView view = new DemoView(LocalFolder.of(folder.toString()));
            long began = System.nanoTime();
            run(
                    setup,
                    new Goal.Forever(),
                    () -> Shutdown.asked()
                            || System.nanoTime() - began
                                    > Duration.ofSeconds(seconds).toNanos(),
                    (resolved, lanes) -> {
                        shop.trade();
                        view.showUpTo(resolved);
                    });
            Terminal.result("");
            Terminal.result("The pipeline has stopped, and the shop takes one more order. The next run resumes:");
            shop.order();
            run(setup, new Goal.Now(), Shutdown::asked, (resolved, lanes) -> view.showUpTo(resolved));
            return Shutdown.asked() ? Main.DONE : compare(view.rows(), shop.rows(), folder);
        }
    }

    private static void run(Setup setup, Goal goal, BooleanSupplier stop, ProcessHost.Observer observer)
            throws InterruptedException {
        var unused = new ProcessHost(setup, Preflight.of(setup), goal).run(stop, observer);
    }

    private static int compare(Set<JsonNode> feed, Set<JsonNode> database, Path folder) {
        if (!feed.equals(database)) {
            throw Failure.fatal(
                    "The feed in " + folder + " does not replay to the database's rows.", "Please report this.");
        }
        Terminal.result("");
        Terminal.result("Replaying the feed gives exactly the database's " + Terminal.count(feed.size(), "row") + ".");
        Terminal.result("The feed is kept. See all of it with: tidemark read " + folder);
        return Main.DONE;
    }
}
