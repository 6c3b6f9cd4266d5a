package dev.tidemark.source;

import dev.tidemark.row.Schema;
import dev.tidemark.view.Contents;
import dev.tidemark.view.View;

/** A second reader of a lane's log, which the lane does not notice and which leaves nothing behind. Thread-safe. */
public interface Watch extends AutoCloseable {
    /** As {@link Session#next}. */
    LogBatch next();

    /** As {@link Session#place}. */
    void place(Barrier barrier);

    /** Tells that the log up to a position has been read. */
    void confirm(String position);

    /** The selected tables, with the columns that the log carries. It closes with this. */
    Contents contents();

    /** Transactions that every later read will see. */
    Snapshot visible();

    /** Begins a read of one table. */
    Sight look(Schema table);

    @Override
    void close();

    /** A read, and transactions that it is sure to see. Where the log may lack a part of a row, or its key, it sees no others. */
    record Sight(View view, Snapshot snapshot) {}
}
