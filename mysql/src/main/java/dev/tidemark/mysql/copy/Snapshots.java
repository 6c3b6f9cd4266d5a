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

    public static void begin(Sql sql) {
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
            sql.execute(lock);
            return Position.Spot.end(sql).place();
        }
        long place = beginAtOnePlace(List.of(sql), QUIET_ATTEMPTS);
        // The server is never that quiet, so the table's writers wait for a moment: a second at the most.
        return place > 0
                ? place
                : pool.with(other -> {
                    if (other.attempt(lock).isPresent()) {
                        return 0L;
                    }
                    begin(sql);
                    long end = Position.Spot.end(other).place();
                    other.execute("UNLOCK TABLES");
                    return end;
                });
    }

    /** Whether a statement waits for a table that is being read. All writers would queue behind it (P9). Other users' statements show only with the PROCESS right. */
    public static boolean keepsAlterWaiting(Pool<Sql> pool, Relation table) {
        return table.hasSnapshots()
                && pool.with(other -> other.holds(
                        "EXISTS (SELECT 1 FROM information_schema.processlist WHERE state = 'Waiting for table metadata lock' AND LOCATE("
                                + Sql.text(table.name().table()) + ", info) > 0)"));
    }
}
