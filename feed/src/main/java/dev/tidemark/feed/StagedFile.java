package dev.tidemark.feed;

import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.seal.Seal;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.fingerprint.Tally;
import dev.tidemark.row.Bytes;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.task.Tasks;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** A file on its way into the staging area, piece by piece, and the batches that wait for it. */
final class StagedFile {
    static final int FIRST_BUFFER = 256;

    private final ObjectStore.Staging staging;
    private final long id;
    private final Tasks inOrder;
    private final Deque<Receipt> receipts = new ArrayDeque<>();
    private Bytes buffer = new Bytes(FIRST_BUFFER);
    private final Tally records = new Tally(1);
    private Stamp last = Stamp.ZERO;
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

    /** Counts the record that the buffer has from an offset on. */
    void count(int from) {
        records.add(0, buffer.array(), from, buffer.size());
    }

    void reach(Stamp stamp) {
        last = stamp.isAfter(last) ? stamp : last;
    }

    /** What its seal is to say, if it is a data file. */
    Optional<Seal.Entry> entry(String path) {
        return last.equals(Stamp.ZERO)
                ? Optional.empty()
                : FeedNames.data(path).map(file -> new Seal.Entry(file, last, records.get(0)));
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
