package dev.tidemark.feed;

/** Acknowledges a batch when the last of its holders lets go. Its maker is the first. */
final class Receipt {
    private final Runnable acknowledge;
    private int holders = 1;

    Receipt(Runnable acknowledge) {
        this.acknowledge = acknowledge;
    }

    void hold() {
        holders++;
    }

    void release() {
        if (--holders == 0) {
            acknowledge.run();
        }
    }
}
