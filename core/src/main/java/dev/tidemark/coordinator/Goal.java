package dev.tidemark.coordinator;

/** When a run has done its work. */
public sealed interface Goal {
    /** It runs until it is stopped. */
    record Forever() implements Goal {}

    /** All that was committed when it began is resolved. */
    record Now() implements Goal {}

    /** A time is resolved. */
    record Time(long nanos) implements Goal {}
}
