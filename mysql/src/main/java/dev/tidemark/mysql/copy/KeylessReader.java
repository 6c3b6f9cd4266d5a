package dev.tidemark.mysql.copy;

import dev.tidemark.fingerprint.Plan;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Range;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.TableReader;
import java.util.List;
import java.util.Optional;

/**
 * Reads a table by one statement, at an exact place in the log. That statement locks the table, so its rows are put aside as fast
 * as they come, and the chunks are taken from there at the pace of the sink (P9).
 */
final class KeylessReader implements TableReader {
    private final Reading reading;
    private final SpooledRows spool;
    private final Snapshot snapshot;
    private boolean closed;

    private KeylessReader(Reading reading, SpooledRows spool, Snapshot snapshot) {
        this.reading = reading;
        this.spool = spool;
        this.snapshot = snapshot;
    }

    static Optional<TableReader> open(Reading reading) {
        SpooledRows spool = new SpooledRows();
        Optional<TableReader> reader = Optional.empty();
        try {
            reader = reading.attempt(() -> fill(reading, spool))
                    .filter(place -> place > 0 && reading.holds())
                    .map(place -> new KeylessReader(reading, spool, new Visibility.Before(place)));
            reader.ifPresent(reading.headway::closeAtEnd);
            return reader;
        } finally {
            if (reader.isEmpty()) {
                spool.close();
            }
        }
    }

    /** Returns the read's place in the log, or 0 to be tried again. */
    private static long fill(Reading reading, SpooledRows spool) {
        Sql sql = reading.pool.take();
        try {
            long place = Snapshots.fix(reading.pool, reading.table, sql);
            if (place == 0) {
                return 0;
            }
            LockQueue queue = new LockQueue(reading.pool);
            sql.impatient(true);
            sql.open(reading.query.select(""));
            long count = 0;
            for (Cursor row = sql.nextRow(); row != null; row = sql.nextRow()) {
                spool.add(row);
                if (++count % LockQueue.ROWS_BETWEEN_LOOKS == 0
                        && queue.awaited(List.of(reading.table)).isPresent()) {
                    return 0;
                }
            }
            return place;
        } finally {
            reading.pool.drop(sql);
        }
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
    public Optional<Chunk> read(Range range, int most, int bytes) {
        return take(range, most, bytes).filter(chunk -> reading.holds());
    }

    private synchronized Optional<Chunk> take(Range range, int most, int bytes) {
        if (closed) {
            return Optional.empty();
        }
        Rows rows = new Rows((int) Math.min(bytes, 256L * most));
        while (rows.size() < most && rows.data().size() < bytes) {
            Cursor row = spool.next();
            if (row == null) {
                return Optional.of(new Chunk(reading.query.schema, rows, snapshot, null));
            }
            reading.query.add(row, rows);
        }
        // A range only counts the chunks.
        int number =
                range.after().isEmpty() ? 1 : Integer.parseInt(range.after().get(0)) + 1;
        return Optional.of(
                new Chunk(reading.query.schema, rows, snapshot, range.after(List.of(Integer.toString(number)))));
    }

    @Override
    public synchronized void close() {
        closed = true;
        spool.close();
        reading.headway.release(this);
    }
}
