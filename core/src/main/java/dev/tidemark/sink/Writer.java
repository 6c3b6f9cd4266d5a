package dev.tidemark.sink;

import dev.tidemark.row.ChangeBatch;

/** One lane's way into a sink: a state machine on the lane's thread, which never blocks. */
public interface Writer {
    /** The latest clock value among the changes that earlier epochs published past the saved checkpoint, or 0. */
    long reach();

    /** Whether its buffers are within their budget. If not, they drain without further calls. */
    boolean hasRoom();

    /** Takes a batch, and calls back once all of it is durable. Batches become durable in any order. */
    void write(ChangeBatch batch, Runnable durable);

    /** Starts to make durable all that it has taken. */
    void flush();

    /** Flushes at a transaction's end, which the lane will save as a checkpoint once all before it is durable. */
    void cut(long clock);

    /** Tells that the checkpoint of a cut is saved. */
    void saved(long clock);

    /** Discards what is not durable. The host calls it once no task of this writer runs any more; it may block. */
    void abandon();
}
