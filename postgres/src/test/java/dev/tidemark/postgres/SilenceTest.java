package dev.tidemark.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.log.Alterations;
import dev.tidemark.postgres.log.Barriers;
import dev.tidemark.postgres.log.Decoder;
import dev.tidemark.postgres.log.Layouts;
import dev.tidemark.postgres.log.LogStream;
import dev.tidemark.postgres.log.Tap;
import dev.tidemark.postgres.view.PostgresContents;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Op;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.sandbox.PostgresServer;
import dev.tidemark.source.Range;
import dev.tidemark.task.Pool;
import dev.tidemark.testkit.Database;
import dev.tidemark.view.View;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What each side does when the other falls silent. */
class SilenceTest {
    private static PostgresServer server;

    @BeforeAll
    static void start() {
        server = new PostgresServer(Map.of("wal_sender_timeout", "2s"));
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    /** P9. */
    @Test
    void theServerEndsAReadThatStallsInItsAnswerOverTcpAndOverAUnixSocket() {
        try (Database db = new Database(server)) {
            db.execute(
                    "CREATE TABLE a (id int PRIMARY KEY, v text); INSERT INTO a SELECT generate_series(1, 100), repeat('z', 500000)",
                    "CREATE TABLE b AS TABLE a");
            String socket = "postgres://postgres@/%s?host=%s&port=%s"
                    .formatted(db.name(), server.socketFolder(), server.port());
            CompletableFuture<Void> overTcp =
                    CompletableFuture.runAsync(() -> stall(db, db.uri(), "a"), work -> new Thread(work).start());
            stall(db, socket, "b");
            overTcp.join();
        }
    }

    private static void stall(Database db, String uri, String table) {
        try (PostgresContents contents =
                        PostgresContents.ofSource(new PostgresUri(uri, Map.of()), Selection.EVERYTHING, sql -> false);
                View view = contents.view(1)) {
            Schema schema = view.describe(new TableName("public", table)).orElseThrow();
            AtomicBoolean first = new AtomicBoolean(true);
            assertThatThrownBy(() ->
                            view.scan(schema, Range.dividedAt(null, List.of()).get(0), null, row -> {
                                if (first.getAndSet(false)) {
                                    db.execute("SET statement_timeout = '30s'", "ALTER TABLE " + table + " ADD n int");
                                }
                            }))
                    .isInstanceOfSatisfying(
                            Failure.class, failure -> assertThat(failure.kind()).isEqualTo(Failure.Kind.PASSING));
        }
    }

    @Test
    void aServerThatHasNoChangeToSendStillMakesItselfHeard() {
        try (Database db = new Database(server);
                Pool<Sql> pool = new Pool<>(() -> Sql.connect(new PostgresUri(db.uri(), Map.of())))) {
            db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t");
            String start = db.value("SELECT lsn FROM pg_create_logical_replication_slot('s', 'pgoutput')");
            Layouts layouts = new Layouts(pool, new Shapes(Selection.EVERYTHING, false), List.of());
            Decoder decoder =
                    new Decoder(layouts, new Barriers(), new Alterations(null, layouts, false), true, RawText.NONE);
            Sql log = Sql.connectForLog(new PostgresUri(db.uri(), Map.of()));
            try (LogStream stream = new LogStream(log, new Tap("s", "p", decoder), start)) {
                log.patience(Duration.ofSeconds(2));
                var late = CompletableFuture.runAsync(() -> db.execute("SELECT pg_sleep(3); INSERT INTO t VALUES (1)"));
                // Version 14 also sends transactions without changes.
                assertThat(Stream.generate(stream::next)
                                .filter(batch -> batch.rows().size() > 0)
                                .findFirst()
                                .orElseThrow()
                                .rows()
                                .op(0))
                        .isEqualTo(Op.INSERT);
                late.join();
            }
        }
    }
}
