package dev.tidemark.postgres;

import dev.tidemark.postgres.copy.Standby;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresErrors;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.failure.Failure;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A replication slot, as the server has it now.
 *
 * @param usable whether it decodes this database with pgoutput
 * @param lost whether the server has removed log that it needs
 * @param confirmed where it stands; null while it is being made
 */
record ReplicationSlot(
        boolean usable,
        boolean active,
        boolean lost,
        @Nullable String confirmed,
        long retainedLog) {
    static Optional<ReplicationSlot> find(PostgresConnection sql, String name) {
        String query = """
                SELECT plugin = 'pgoutput' AND database = current_database(),
                  active,
                  wal_status = 'lost' OR (restart_lsn IS NULL AND NOT active) OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
                  confirmed_flush_lsn, greatest(%s - restart_lsn, 0)
                FROM pg_replication_slots s WHERE slot_name = %s""".formatted(Standby.END_OF_LOG, PostgresQuoting.text(name));
        return sql.first(
                query,
                row -> new ReplicationSlot(
                        row.getBoolean(1), row.getBoolean(2), row.getBoolean(3), row.getString(4), row.getLong(5)));
    }

    /** Whether a standby can get a slot. */
    static boolean canFailOver(PostgresConnection sql) {
        return sql.isAtLeast(17);
    }

    /** Waits for the transactions that are open now. A temporary slot ends with the connection. */
    static void create(PostgresConnection log, String name, boolean temporary, boolean failsOver) {
        log.executePatiently("CREATE_REPLICATION_SLOT " + PostgresQuoting.name(name) + (temporary ? " TEMPORARY" : "")
                + " LOGICAL pgoutput "
                + (failsOver && !temporary ? "(SNAPSHOT 'nothing', FAILOVER true)" : "NOEXPORT_SNAPSHOT"));
    }

    /** Moves a slot past every transaction that began before now, which a new publication could not decode. */
    static void skipToNow(SourceServers servers, PostgresConnection sql, String name) {
        String now = sql.value("SELECT pg_current_xact_id()");
        sql.await("pg_snapshot_xmin(pg_current_snapshot()) > " + PostgresQuoting.text(now) + "::xid8");
        var unused = servers.caughtUp();
        servers.slots()
                .use(there -> there.executePatiently("SELECT pg_replication_slot_advance(" + PostgresQuoting.text(name)
                        + ", " + Standby.END_OF_LOG + ")"));
    }

    static void drop(PostgresConnection sql, String name) {
        sql.execute("SELECT pg_drop_replication_slot(" + PostgresQuoting.text(name) + ")");
    }

    /** Makes a temporary slot that stands where another does, or returns why the server refuses. */
    static Optional<Failure> copy(PostgresConnection log, String name, String copy) {
        try {
            log.execute("SELECT pg_copy_logical_replication_slot(" + PostgresQuoting.text(name) + ", "
                    + PostgresQuoting.text(copy) + ", true)");
            return Optional.empty();
        } catch (Failure failure) {
            Failure full = Failure.fatal(
                    "The source has no free replication slot, and a verification needs one while it runs.",
                    "Raise max_replication_slots, or drop a slot that is no longer used.");
            return Optional.of(PostgresErrors.is(failure, "53400") ? full : failure);
        }
    }
}
