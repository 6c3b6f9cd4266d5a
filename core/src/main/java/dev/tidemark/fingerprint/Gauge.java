package dev.tidemark.fingerprint;

/** Follows a long read, from the thread that waits for it. */
public interface Gauge {
    /** Called many times a second. */
    void show(long rows, long estimatedRows);
}
