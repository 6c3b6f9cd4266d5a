package dev.tidemark.embed;

import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Some changes of one source, in order. It may begin or end inside a transaction. */
public final class Batch {
    final CountDownLatch acknowledged = new CountDownLatch(1);
    private final List<Change> changes;

    Batch(List<Change> changes) {
        this.changes = changes;
    }

    /** At least one. */
    public List<Change> changes() {
        return changes;
    }

    /**
     * Tells that the changes are safe with the caller. Any thread may call it, in any order. The checkpoint passes a batch only
     * when it and all before it are acknowledged.
     */
    public void acknowledge() {
        acknowledged.countDown();
    }
}
