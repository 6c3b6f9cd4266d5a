package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.postgres.copy.Standby;
import dev.tidemark.postgres.copy.XidSnapshot;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.sandbox.PostgresServer;
import dev.tidemark.spi.task.ConnectionPool;
import dev.tidemark.testkit.Await;
import dev.tidemark.testkit.BackgroundLoad;
import dev.tidemark.testkit.PostgresDatabase;
import dev.tidemark.testkit.SqlClient;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A source is read from its standby, while its application writes to the primary. */
class PostgresStandbyTest extends CutoverFixture {
    private PostgresServer standby;
    private SqlClient there;
    private String plain;

    @BeforeEach
    void prepareStandby() throws IOException, SQLException {
        PostgresServer primary = closing(new PostgresServer(Map.of()));
        use(new PostgresDatabase(primary), Engine.POSTGRES);
        standby = closing(PostgresFailures.standbyOf(primary, "standby"));
        there = closing(new SqlClient(() -> standby.connect(db.name())));
        plain = standby.uri(db.name());
        from = plain + "?primary=127.0.0.1:" + primary.port();
    }

    private BackgroundLoad transfers() {
        db.execute(
                "CREATE TABLE account (id int PRIMARY KEY, balance int, story text)",
                "ALTER TABLE account ALTER story SET STORAGE EXTERNAL",
                "CREATE TABLE journal (amount int)",
                "ALTER TABLE journal REPLICA IDENTITY FULL",
                "INSERT INTO account SELECT n, 100, CASE WHEN n < 50 THEN repeat('x', 5000) END FROM "
                        + db.numbers(20_000),
                "INSERT INTO journal SELECT 0 FROM " + db.numbers(5000));
        return transfers(1);
    }

    private BackgroundLoad transfers(long seed) {
        return closing(new BackgroundLoad(
                db,
                seed,
                (client, random) -> client.execute(
                        "BEGIN",
                        "INSERT INTO journal VALUES (" + random.nextInt(1000) + ")",
                        "UPDATE account SET balance = balance + 1 WHERE id = "
                                + (1 + random.nextInt(random.nextBoolean() ? 50 : 20_000)),
                        "SELECT pg_sleep(random() / 200)",
                        "COMMIT")));
    }

    private void assertCopiesUnderLoad(BackgroundLoad one) {
        BackgroundLoad other = transfers(2);
        TidemarkProcess run = follow("--copy-rate", "20000");
        assertFinds(verify(0));
        one.close();
        other.close();
        awaitMarker(run);
        run.stop();
        assertCopied("account", "journal");
        Await.until(
                "the standby has counted the reads",
                () -> there.values("SELECT idx_tup_fetch >= 20000 FROM pg_stat_user_tables WHERE relname = 'account'")
                        .contains("t"));
    }

    @Test
    void theCopyTheLogAndTheProofComeFromTheStandby() {
        String whole = from;
        from = plain;
        assertThat(start("check").exits(2).out()).contains("is a standby", "?primary=");
        from = whole;
        assertCopiesUnderLoad(transfers());
        assertThat(db.values("SELECT slot_name FROM pg_replication_slots")).containsExactly("standby");
        assertThat(start("drop").succeeds().out()).contains("replication slot", "publication");
        assertThat(there.values("SELECT slot_name FROM pg_replication_slots")).isEmpty();
    }

    /** As before version 16, where a standby cannot decode it. */
    @Test
    void aLogThatIsReadFromThePrimaryMayBeAheadOfTheRows() {
        there.execute(
                "ALTER SYSTEM SET sync_replication_slots = off",
                "ALTER SYSTEM SET recovery_min_apply_delay = '100ms'",
                "SELECT pg_reload_conf()");
        String whole = from;
        from = db.uri();
        replicate();
        from = whole;
        assertCopiesUnderLoad(transfers());
        assertThat(there.values("SELECT slot_name FROM pg_replication_slots")).isEmpty();
    }

    @Test
    void aSnapshotThereDoesNotSeeWhatIsStillRunning() {
        PostgresUri uri = new PostgresUri(from, Map.of());
        try (ConnectionPool<PostgresConnection> primary =
                        PostgresConnection.pool(uri.primary().orElseThrow());
                Standby server = new Standby(uri, primary);
                SqlClient open = db.connect()) {
            open.execute("BEGIN");
            long running =
                    Long.parseLong(open.values("SELECT pg_current_xact_id()").get(0));
            long committed = Long.parseLong(db.value("SELECT pg_current_xact_id()"));
            server.catchUp();
            XidSnapshot exact = server.beginExactly(server.pool.take(), "BEGIN ISOLATION LEVEL REPEATABLE READ")
                    .orElseThrow();
            assertThat(List.of(exact, server.floor()))
                    .allMatch(snapshot -> snapshot.sees(committed) && !snapshot.sees(running));
        }
    }

    @Test
    void theFenceStandsOnThePrimary() {
        openTickets();
        there.execute(
                "ALTER SYSTEM SET sync_replication_slots = off",
                "ALTER SYSTEM SET hot_standby_feedback = off",
                "SELECT pg_reload_conf()");
        assertThat(start("check").exits(2).out()).contains("hot_standby_feedback = on");
        there.execute("ALTER SYSTEM SET hot_standby_feedback = on", "SELECT pg_reload_conf()");
        assertGoesThereAndBack();
    }
}
