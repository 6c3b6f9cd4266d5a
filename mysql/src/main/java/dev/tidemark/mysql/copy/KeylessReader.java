package dev.tidemark.mysql.copy;

import dev.tidemark.mysql.log.Position;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Range;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.TableReader;
import java.util.List;
import java.util.Optional;

/** Reads a table by one statement, chunk after chunk, at an exact place in the log. */
final class KeylessReader implements TableReader {
    private static final int QUIET_ATTEMPTS = 50;
    private static final String SNAPSHOT = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

    private final Reading reading;
    private final Sql sql;
    private final Snapshot snapshot;
    private boolean begun;

    private KeylessReader(Reading reading, Sql sql, Snapshot snapshot) {
        this.reading = reading;
        this.sql = sql;
        this.snapshot = snapshot;
    }

    static Optional<TableReader> open(Reading reading) {
        Sql sql = reading.pool.take();
        Optional<TableReader> reader = reading.attempt(() -> fix(reading, sql))
                .filter(place -> place > 0 && reading.holds())
                .map(place -> new KeylessReader(reading, sql, new Visibility.Before(place)));
        if (reader.isEmpty()) {
            reading.pool.drop(sql);
        }
        return reader;
    }

    /** Fixes what the connection sees of the table, and returns the place in the log, or 0 to be tried again. */
    private static long fix(Reading reading, Sql sql) {
        String lock = "LOCK TABLES " + Sql.name(reading.table.name()) + " READ";
        if (!reading.table.hasSnapshots()) {
            sql.execute(lock);
            return Position.Spot.end(sql).place();
        }
        sql.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        if (sql.server().maria()) {
            sql.execute(SNAPSHOT);
            return Visibility.shown(sql);
        }
        // MySQL tells no snapshot's place. It is known if nothing was logged or committing around it.
        for (int attempt = 0; attempt < QUIET_ATTEMPTS; attempt++) {
            long end = Position.Spot.end(sql).place();
            if (Visibility.committing(sql) == 0) {
                sql.execute(SNAPSHOT);
                if (Position.Spot.end(sql).place() == end) {
                    return end;
                }
            }
        }
        // The server is never that quiet, so the table's writers wait for a moment: a second at the most.
        return reading.pool.with(other -> {
            if (other.attempt(lock).isPresent()) {
                return 0L;
            }
            sql.execute(SNAPSHOT);
            long end = Position.Spot.end(other).place();
            other.execute("UNLOCK TABLES");
            return end;
        });
    }

    @Override
    public Snapshot snapshot() {
        return snapshot;
    }

    @Override
    public Optional<Plan> split(Range range, int workers) {
        return Optional.of(new Plan(
                Range.dividedAt(null, List.of()), reading.table.storage().estimatedRows()));
    }

    @Override
    public synchronized Optional<Chunk> read(Range range, int most, int bytes) {
        if (begun && keepsAlterWaiting()) {
            return Optional.empty();
        }
        return reading.attempt(() -> {
                    if (!begun) {
                        sql.open(reading.select(""));
                        begun = true;
                    }
                    Rows rows = new Rows((int) Math.min(bytes, 256L * most));
                    while (rows.size() < most && rows.data().size() < bytes) {
                        Cursor row = sql.nextRow();
                        if (row == null) {
                            close();
                            return new Chunk(reading.schema, rows, snapshot, null);
                        }
                        reading.add(row, rows);
                    }
                    // A range only counts the chunks.
                    int number = range.after().isEmpty()
                            ? 1
                            : Integer.parseInt(range.after().get(0)) + 1;
                    return new Chunk(reading.schema, rows, snapshot, range.after(List.of(Integer.toString(number))));
                })
                .filter(chunk -> reading.holds());
    }

    /** All writers would queue behind it (P9). Other users' statements show only with the PROCESS right. */
    private boolean keepsAlterWaiting() {
        return reading.table.hasSnapshots()
                && reading.pool.with(other -> other.holds(
                        "EXISTS (SELECT 1 FROM information_schema.processlist WHERE state = 'Waiting for table metadata lock' AND LOCATE("
                                + Sql.text(reading.table.name().table()) + ", info) > 0)"));
    }

    @Override
    public void close() {
        reading.pool.drop(sql);
    }
}
