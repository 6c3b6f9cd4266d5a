package dev.tidemark.source;

import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges of one table, from several threads at once. Each read of a keyed table takes a new snapshot. A keyless
 * table's rows cannot be told apart, so all its reads share {@link #snapshot()}.
 */
public interface TableReader extends AutoCloseable {
    /** A snapshot that sees no more than any read will. */
    Snapshot snapshot();

    /** Divides an unsplit range into one or more, so that workers can share it. Empty if the table has changed too much. */
    Optional<Plan> split(Range range, int workers);

    /**
     * Reads the start of a range: up to so many rows, and no further row once they take so many bytes. Empty if the table
     * has changed too much for this reader.
     */
    Optional<Chunk> read(Range range, int rows, int bytes);

    /** As {@link #read}, while the lane stands still. */
    default Optional<Chunk> reread(Range range, int rows, int bytes) {
        return read(range, rows, bytes);
    }

    @Override
    void close();

    /** Ranges that together cover the one that was split. */
    record Plan(List<Range> ranges, long estimatedRows) {}

    /** Rows as inserts, the snapshot they were read under, and what remains of their range. */
    record Chunk(
            Schema schema,
            Rows rows,
            Snapshot snapshot,
            @Nullable Range rest) {}
}
