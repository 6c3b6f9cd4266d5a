package dev.tidemark.lane;

import dev.tidemark.row.ChangeBatch;
import dev.tidemark.sink.Writer;
import dev.tidemark.state.Checkpoint;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Hands a lane's batches and cuts to its writer, in order. Each waits until the pledges made before it are saved, and
 * until the in-flight budget and the writer have room.
 */
final class Outbox {
    private final Writer writer;
    private final AckTracker<Checkpoint> tracker;
    private final int flushEvery;
    private final long budget;
    private final Deque<Entry> waiting = new ArrayDeque<>();
    private Checkpoint lastCut;
    private long revision;
    private long savedRevision;
    private long waitingBytes;
    private int unflushed;

    /** A batch with the last checkpoint before it, or a cut with its own. */
    private record Entry(@Nullable ChangeBatch batch, Checkpoint checkpoint, long revision) {}

    Outbox(Writer writer, Checkpoint start, int limit, long budget) {
        this.writer = writer;
        this.tracker = new AckTracker<>(start, limit);
        this.flushEvery = Math.max(1, limit / 2);
        this.budget = budget;
        this.lastCut = start;
        // A lane that has just attached starts at a checkpoint that is not saved yet.
        pledge();
        writer.cut(start.clock());
    }

    /** Holds back all later output until the lane's state has been saved again. */
    void pledge() {
        revision++;
    }

    long revision() {
        return revision;
    }

    void send(ChangeBatch batch) {
        if (batch.size() > 0) {
            waiting.add(new Entry(batch, lastCut, revision));
            waitingBytes += batch.rows().bytes();
        }
    }

    void cut(Checkpoint checkpoint) {
        lastCut = checkpoint;
        waiting.add(new Entry(null, checkpoint, revision));
    }

    Checkpoint lastCut() {
        return lastCut;
    }

    void saved(long upToRevision, long clock) {
        savedRevision = upToRevision;
        writer.saved(clock);
    }

    /** Hands over all that may go. */
    void pump() {
        while (!waiting.isEmpty()
                && waiting.element().revision() <= savedRevision
                && tracker.hasRoom()
                && writer.hasRoom()) {
            Entry entry = waiting.remove();
            Runnable acknowledge = tracker.register(entry.checkpoint());
            if (entry.batch() == null) {
                writer.cut(entry.checkpoint().clock());
                unflushed = 0;
                acknowledge.run();
                continue;
            }
            waitingBytes -= entry.batch().rows().bytes();
            writer.write(entry.batch(), acknowledge);
            // Half the budget becomes durable while the other half fills.
            if (++unflushed >= flushEvery) {
                flush();
            }
        }
    }

    /** Makes what has been handed over durable without a cut. */
    void flush() {
        if (unflushed > 0) {
            unflushed = 0;
            writer.flush();
        }
    }

    boolean hasRoom() {
        return waitingBytes <= budget;
    }

    boolean isEmpty() {
        return waiting.isEmpty() && tracker.isEmpty();
    }

    /** The last cut before which all is durable. */
    Checkpoint durable() {
        return tracker.durable();
    }
}
