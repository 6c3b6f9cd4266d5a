package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.store.LocalFolder;
import dev.tidemark.sandbox.PostgresServer;
import dev.tidemark.state.CopyProgress;
import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.testkit.Database;
import dev.tidemark.testkit.FeedReplay;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a database on a real server, a folder, and ways to run the command from one into the other. */
abstract class EndToEnd {
    private static PostgresServer shared;

    @TempDir
    Path folder;

    Database db;
    Path feed;
    String from;
    String to;

    /** Flags that every command of the test gets. */
    final List<String> flags = new ArrayList<>(List.of("--resolved", "200ms"));

    final Map<String, String> environment = new HashMap<>();
    final List<String> wrapper = new ArrayList<>();
    private final List<Tidemark> started = new ArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    static synchronized PostgresServer server() {
        if (shared == null) {
            shared = untilExit(new PostgresServer(Map.of("max_prepared_transactions", "4")));
        }
        return shared;
    }

    static PostgresServer untilExit(PostgresServer server) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                server.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }));
        return server;
    }

    @BeforeEach
    void prepare() {
        use(new Database(server()));
        feed = folder.resolve("feed");
        to = feed.toString();
    }

    @AfterEach
    void clearUp() throws Exception {
        started.forEach(Tidemark::kill);
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Makes another database the source. */
    void use(Database source) {
        db = closing(source);
        from = db.uri();
    }

    /** Makes a database on a server of the test's own the source. */
    PostgresServer useServer(Map<String, String> settings) {
        PostgresServer own = closing(new PostgresServer(settings));
        use(new Database(own));
        return own;
    }

    void flags(String... more) {
        flags.addAll(List.of(more));
    }

    Path write(String name, String text) {
        try {
            return Files.writeString(folder.resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts the command with just these arguments. */
    Tidemark tidemark(String... arguments) {
        Tidemark process = new Tidemark(folder, wrapper, environment, List.of(arguments));
        started.add(process);
        return process;
    }

    /** Starts a command on the test's pipeline. */
    Tidemark start(String command, String... more) {
        return tidemark(Stream.of(List.of(command, "--from", from, "--to", to), flags, List.of(more))
                .flatMap(List::stream)
                .toArray(String[]::new));
    }

    /** Runs until all that is committed is resolved, and replays the feed. */
    FeedReplay catchUp(String... more) {
        start("run", Stream.concat(Stream.of("--until", "now"), Stream.of(more)).toArray(String[]::new))
                .succeeds();
        return FeedReplay.of(feed);
    }

    /** Starts a run and waits until it follows the log. */
    Tidemark follow(String... more) {
        Tidemark run = start("run", more);
        awaitMarker(run);
        return run;
    }

    /** Waits until a running pipeline has resolved all that is committed, and replays the feed. */
    FeedReplay settle(Tidemark run) {
        awaitMarker(run);
        return FeedReplay.of(feed);
    }

    void awaitMarker(Tidemark run) {
        String now = db.value("SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS')");
        run.runsUntil(
                "the feed is resolved past " + now,
                () -> files(".RESOLVED").stream()
                        .anyMatch(path ->
                                path.substring(path.lastIndexOf('/') + 1).compareTo(now) > 0));
    }

    List<String> files(String ending) {
        return FeedReplay.files(feed).stream()
                .filter(path -> path.endsWith(ending))
                .toList();
    }

    JsonNode status() {
        return FeedReplay.json(start("status", "--json").succeeds().out());
    }

    /** The saved state of the only lane, if it has one yet. */
    Optional<LaneState> lane() {
        return Document.lane(LocalFolder.of(feed.toString()).state(FeedNames.STATE_FOLDER), 1)
                .read();
    }

    /** How many rows the saved checkpoint counts as copied. */
    long copiedRows() {
        return lane().stream()
                .flatMap(lane -> lane.checkpoint().copies().stream())
                .mapToLong(CopyProgress::rows)
                .sum();
    }

    /** The replayed rows of each table must be the database's. */
    void assertInStep(FeedReplay replay, String... tables) {
        for (String table : tables) {
            assertSameRows(replay.rows(table), db.rows(table));
        }
    }

    /** Compares as bags, and shows only what differs. Null columns count as missing. */
    static void assertSameRows(List<JsonNode> actual, List<JsonNode> expected) {
        Map<JsonNode, Integer> surplus = new HashMap<>();
        actual.forEach(row -> surplus.merge(row.<ObjectNode>deepCopy().removeNulls(), 1, Integer::sum));
        expected.forEach(row -> surplus.merge(row.<ObjectNode>deepCopy().removeNulls(), -1, Integer::sum));
        assertThat(surplus.entrySet().stream()
                        .filter(row -> row.getValue() != 0)
                        .limit(10)
                        .map(row -> row.getValue() + " × " + "%.300s".formatted(row.getKey())))
                .as("rows too many or too few, of %s", expected.size())
                .isEmpty();
    }

    /** Tidemark's slots, publications, triggers and schemas in the source. */
    List<String> leftOnServer() {
        return db.values("""
                SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
                UNION ALL SELECT pubname FROM pg_publication UNION ALL SELECT evtname FROM pg_event_trigger
                UNION ALL SELECT nspname FROM pg_namespace WHERE nspname LIKE 'tidemark%'""");
    }

    String slot() {
        return db.value("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()");
    }
}
