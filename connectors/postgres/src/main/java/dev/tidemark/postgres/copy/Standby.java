package dev.tidemark.postgres.copy;

import static java.util.Objects.requireNonNull;

import dev.tidemark.postgres.wire.Lsn;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.task.ConnectionPool;
import dev.tidemark.spi.task.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A standby that a source's rows are read from, and what its reads see. Its own {@code pg_current_snapshot()} cannot tell that, since it lists
 * no transaction as running. Thread-safe.
 */
public final class Standby implements AutoCloseable {
    /** SQL for how far a server has the log. */
    public static final String END_OF_LOG =
            "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END";

    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(1);
    private static final RetryPolicy POLLING = RetryPolicy.backoff(Duration.ofMillis(1), Duration.ofMillis(200));
    private static final int MOST_TRIES = 200;
    /** Gives the transactions that are running, and the first that has yet to end. It is told of those that may be running. */
    private static final String RUNNING = """
            (SELECT concat(last, ':', last, ':', (
              SELECT string_agg(id::text, ',' ORDER BY id) FROM (SELECT unnest('{%s}'::bigint[]) UNION ALL SELECT generate_series(%s, last - 1)) known(id)
              WHERE id < last AND pg_xact_status(id::text::xid8) = 'in progress'))
            FROM CAST(pg_snapshot_xmax(pg_current_snapshot())::text AS bigint) last)""";

    public final PostgresUri uri;
    public final ConnectionPool<PostgresConnection> pool;
    private final ConnectionPool<PostgresConnection> primary;
    private @Nullable Mark replayed;
    private @Nullable Mark awaited;

    /** A snapshot of the primary's, and a place in its log after all that this sees. */
    private record Mark(String snapshot, long place) {}

    public Standby(PostgresUri uri, ConnectionPool<PostgresConnection> primary) {
        this.uri = uri;
        this.pool = PostgresConnection.pool(uri);
        this.primary = primary;
    }

    private Mark mark() {
        List<String> row = primary.with(
                sql -> sql.rows("SELECT pg_current_snapshot(), pg_logical_emit_message(true, 'tidemark', '')")
                        .get(0));
        return new Mark(row.get(0), Lsn.parse(row.get(1)));
    }

    private long replayedTo() {
        return Lsn.parse(pool.with(sql -> sql.value("SELECT " + END_OF_LOG)));
    }

    /** Returns once it shows all that the primary shows now. */
    public void catchUp() {
        Mark mark = mark();
        long reached = replayedTo();
        long movedAt = System.nanoTime();
        for (int looks = 1; reached < mark.place(); looks++) {
            if (System.nanoTime() - movedAt > LONGEST_STANDSTILL.toNanos()
                    || Thread.currentThread().isInterrupted()) {
                throw Failure.passing(
                        "The standby " + uri + " is not replaying its primary's log.",
                        "See pg_stat_wal_receiver and pg_is_wal_replay_paused() there, or read from the primary.");
            }
            LockSupport.parkNanos(POLLING.pause(looks).toNanos());
            long now = replayedTo();
            movedAt = now > reached ? System.nanoTime() : movedAt;
            reached = now;
        }
        pass(mark);
    }

    private synchronized void pass(Mark mark) {
        replayed = replayed == null || replayed.place() < mark.place() ? mark : replayed;
    }

    /** Transactions that every later read sees. It does not wait for the standby, however far that is behind, once that has caught up. */
    public XidSnapshot floor() {
        return XidSnapshot.parse(advance().snapshot());
    }

    private synchronized Mark advance() {
        if (replayed == null) {
            catchUp();
        }
        if (awaited != null && awaited.place() <= replayedTo()) {
            pass(awaited);
            awaited = null;
        }
        awaited = awaited == null ? mark() : awaited;
        return requireNonNull(replayed);
    }

    /**
     * Begins a transaction whose snapshot is known exactly: the same transactions were running just before and just after it was taken. Empty,
     * with none begun, if the standby never pauses for so long.
     *
     * @param begin the statements that begin it, and take no snapshot
     */
    public Optional<XidSnapshot> beginExactly(PostgresConnection sql, String begin) {
        String[] known = advance().snapshot().split(":", -1);
        String running = RUNNING.formatted(known[2], known[1]);
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            sql.defer("BEGIN; DO "
                    + PostgresQuoting.text("BEGIN PERFORM set_config('tidemark.running', " + running + ", false); END")
                    + "; COMMIT; " + begin);
            List<String> seen = sql.rows("SELECT " + running + ", current_setting('tidemark.running')")
                    .get(0);
            if (seen.get(0).equals(seen.get(1))) {
                return Optional.of(XidSnapshot.parse(seen.get(0)));
            }
            sql.execute("ROLLBACK");
        }
        return Optional.empty();
    }

    @Override
    public void close() {
        pool.close();
    }
}
