package dev.tidemark.message;

import dev.tidemark.merge.Mergers;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import java.io.Serializable;

/** What the coordinator tells a lane. */
public sealed interface ToLane extends Serializable {
    /** The lane's saved state, in its new epoch. {@code node} is its number in the pipeline. */
    record Assigned(long ticket, int node, LaneState state, Requests requests) implements ToLane {}

    /** A reported state is durable. */
    record Saved(long epoch, long revision, Checkpoint checkpoint) implements ToLane {}

    /** What has been decided about merged tables. It is saved, and the replica has it. */
    record Ruled(Mergers mergers) implements ToLane {}

    /** News of one of its copyists. */
    record Replied(int copyist, long epoch, FromCopyist news) implements ToLane {
        public static final long ANY_EPOCH = 0;
    }

    /** Users have asked for more. */
    record Requested(Requests requests) implements ToLane {}
}
