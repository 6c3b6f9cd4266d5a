package dev.tidemark.feed;

import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.row.Bytes;
import dev.tidemark.task.Tasks;
import java.util.ArrayDeque;
import java.util.Deque;

/** A file on its way into the staging area, piece by piece, and the batches that wait for it. */
final class StagedFile {
    static final int FIRST_BUFFER = 256;

    private final ObjectStore.Staging staging;
    private final long id;
    private final Tasks inOrder;
    private final Deque<Receipt> receipts = new ArrayDeque<>();
    private Bytes buffer = new Bytes(FIRST_BUFFER);
    private long spilled;
    private boolean finished;

    StagedFile(ObjectStore.Staging staging, long id, Tasks tasks) {
        this.staging = staging;
        this.id = id;
        this.inOrder = tasks.limitedTo(1);
    }

    long id() {
        return id;
    }

    /** Takes the file's next bytes. */
    Bytes buffer() {
        return buffer;
    }

    long size() {
        return spilled + buffer.size();
    }

    /** Starts to write the buffer out, and replaces it. */
    void spill(Bytes next, Runnable written) {
        Bytes piece = buffer;
        buffer = next;
        if (piece.size() > 0) {
            spilled += piece.size();
            inOrder.run(() -> staging.append(id, piece), written);
        }
    }

    void finish(Runnable then) {
        inOrder.run(() -> staging.finish(id), () -> {
            finished = true;
            then.run();
        });
    }

    boolean finished() {
        return finished;
    }

    /** Keeps a batch from being acknowledged until {@link #release}. */
    void hold(Receipt receipt) {
        if (!receipt.equals(receipts.peekLast())) {
            receipt.hold();
            receipts.add(receipt);
        }
    }

    void release() {
        receipts.forEach(Receipt::release);
    }
}
