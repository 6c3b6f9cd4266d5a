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

/** Reads a table by one statement, chunk after chunk, at an exact place in the log. */
final class KeylessReader implements TableReader {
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
        Optional<TableReader> reader = reading.attempt(() -> Snapshots.fix(reading.pool, reading.table, sql))
                .filter(place -> place > 0 && reading.holds())
                .map(place -> new KeylessReader(reading, sql, new Visibility.Before(place)));
        if (reader.isEmpty()) {
            reading.pool.drop(sql);
        }
        return reader;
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
        if (begun && Snapshots.awaited(reading.pool, List.of(reading.table)).isPresent()) {
            return Optional.empty();
        }
        return reading.attempt(() -> {
                    if (!begun) {
                        sql.open(reading.query.select(""));
                        begun = true;
                    }
                    Rows rows = new Rows((int) Math.min(bytes, 256L * most));
                    while (rows.size() < most && rows.data().size() < bytes) {
                        Cursor row = sql.nextRow();
                        if (row == null) {
                            close();
                            return new Chunk(reading.query.schema, rows, snapshot, null);
                        }
                        reading.query.add(row, rows);
                    }
                    // A range only counts the chunks.
                    int number = range.after().isEmpty()
                            ? 1
                            : Integer.parseInt(range.after().get(0)) + 1;
                    return new Chunk(
                            reading.query.schema, rows, snapshot, range.after(List.of(Integer.toString(number))));
                })
                .filter(chunk -> reading.holds());
    }

    @Override
    public void close() {
        reading.pool.drop(sql);
    }
}
