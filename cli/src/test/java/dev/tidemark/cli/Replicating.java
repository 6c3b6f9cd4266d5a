package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.sandbox.PostgresServer;
import dev.tidemark.testkit.Catalogs;
import dev.tidemark.testkit.Client;
import dev.tidemark.testkit.Database;
import dev.tidemark.testkit.FeedReplay;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a second database, on a second server, as the sink. */
abstract class Replicating extends EndToEnd {
    private static PostgresServer second;

    Database replica;

    static synchronized PostgresServer targetServer() {
        if (second == null) {
            second = untilExit(new PostgresServer(Map.of()));
        }
        return second;
    }

    @BeforeEach
    void prepareReplica() {
        useReplica(new Database(targetServer()));
    }

    void useReplica(Database target) {
        replica = closing(target);
        to = replica.uri();
    }

    /** Runs until all that is committed is applied. */
    Tidemark replicate(String... more) {
        return start(
                        "run",
                        Stream.concat(Stream.of("--until", "now"), Stream.of(more))
                                .toArray(String[]::new))
                .succeeds();
    }

    /** Waits until a running pipeline has applied all that is committed. */
    @Override
    void awaitMarker(Tidemark run) {
        long now = Long.parseLong(db.value("SELECT (extract(epoch FROM clock_timestamp()) * 1e9)::bigint"));
        run.runsUntil(
                "the replica is resolved past " + now,
                () -> state("pipeline").path("resolved").asLong() > now);
    }

    /** One of the pipeline's documents, or a missing node. */
    JsonNode state(String key) {
        List<String> stored = replica.holds("to_regclass('tidemark.state') IS NULL")
                ? List.of()
                : replica.values(
                        "SELECT split_part(convert_from(document, 'UTF8'), E'\\n', 2) FROM tidemark.state WHERE key = '"
                                + key + "'");
        return FeedReplay.json(stored.isEmpty() ? "" : stored.get(0));
    }

    /** How many copies of a table have been ordered. */
    int copiesOf(String table) {
        return state("lane-1")
                .path("tables")
                .valueStream()
                .filter(known -> known.at("/source/name/table").asText().equals(table))
                .mapToInt(known -> known.at("/order/generation").asInt())
                .sum();
    }

    /** Makes the source one whose role owns its tables and may not create event triggers. */
    Client ordinarySource() {
        String role = "cdc_" + db.name();
        db.execute(
                "CREATE ROLE " + role + " LOGIN REPLICATION",
                "ALTER DATABASE " + db.name() + " OWNER TO " + role,
                "GRANT ALL ON SCHEMA public TO " + role);
        replica.execute("CREATE ROLE " + role);
        from = db.uriAs(role);
        Client owner = db.connect();
        owner.execute("SET ROLE " + role);
        return owner;
    }

    void assertSameRows() {
        assertSame(Catalogs.rows(replica), Catalogs.rows(db));
    }

    void assertSameDatabase() {
        assertSame(Catalogs.objects(replica), Catalogs.objects(db));
        assertSameRows();
        assertThat(replica.values("SELECT tablename FROM pg_tables WHERE schemaname = 'tidemark'"))
                .containsExactly("state");
    }

    /** Compares as bags, and shows only what differs. */
    static void assertSame(List<String> actual, List<String> expected) {
        Map<String, Integer> surplus = new TreeMap<>();
        actual.forEach(line -> surplus.merge(line, 1, Integer::sum));
        expected.forEach(line -> surplus.merge(line, -1, Integer::sum));
        assertThat(surplus.entrySet().stream()
                        .filter(line -> line.getValue() != 0)
                        .limit(10)
                        .map(line -> line.getValue() + " × " + "%.300s".formatted(line.getKey()) + "\n"))
                .as("lines too many or too few, of %s", expected.size())
                .isEmpty();
    }
}
