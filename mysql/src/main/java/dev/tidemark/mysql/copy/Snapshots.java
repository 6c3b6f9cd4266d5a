package dev.tidemark.mysql.copy;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.log.Position;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.task.Pool;
import java.util.List;
import java.util.Set;

/** Begins reads whose place in the log is known exactly. */
public final class Snapshots {
    private static final int QUIET_ATTEMPTS = 50;

    private Snapshots() {}

    /** Whether rolling back to a savepoint releases the locks on the tables that were read since. */
    public static boolean releasesLocks(Sql sql) {
        return !sql.server().maria() || !sql.holds("@@log_bin AND @@sql_log_bin");
    }

    public static void begin(Sql sql) {
        if (sql.server().maria()) {
            // It writes nothing, but keeps its locks unless it says so. That takes the BINLOG ADMIN right.
            var unused = sql.attempt("SET sql_log_bin = 0");
        }
        sql.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        sql.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    }

    /** Returns the place, or 0 if the server was never quiet enough. */
    public static long beginAtOnePlace(List<Sql> connections, int attempts) {
        Sql first = connections.get(0);
        for (int attempt = 0; attempt < attempts; attempt++) {
            if (first.server().maria()) {
                connections.forEach(Snapshots::begin);
                Set<Long> places = connections.stream().map(Visibility::shown).collect(toSet());
                if (places.size() == 1) {
                    return places.iterator().next();
                }
                continue;
            }
            // MySQL tells no snapshot's place. It is known if nothing was logged or committing around it.
            long end = Position.Spot.end(first).place();
            if (Visibility.committing(first) == 0) {
                connections.forEach(Snapshots::begin);
                if (Position.Spot.end(first).place() == end) {
                    return end;
                }
            }
        }
        return 0;
    }

    /** Fixes what a connection sees of a table, and returns the place in the log, or 0 to be tried again. */
    public static long fix(Pool<Sql> pool, Relation table, Sql sql) {
        String lock = "LOCK TABLES " + Sql.name(table.name()) + " READ";
        if (!table.hasSnapshots()) {
            sql.impatient(true);
            sql.execute(lock);
            return Position.Spot.end(sql).place();
        }
        long place = beginAtOnePlace(List.of(sql), QUIET_ATTEMPTS);
        // The server is never that quiet, so the table's writers wait for a moment: a second at the most.
        return place > 0
                ? place
                : pool.with(other -> {
                    long end = 0;
                    other.impatient(true);
                    if (other.attempt(lock).isEmpty()) {
                        begin(sql);
                        end = Position.Spot.end(other).place();
                        other.execute("UNLOCK TABLES");
                    }
                    other.impatient(false);
                    return end;
                });
    }
}
