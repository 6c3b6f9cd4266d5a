package dev.tidemark.coordinator;

import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.task.Tasks;

/** A lane's saved state. It refuses states of an older epoch, and checkpoints that go backwards. */
final class LaneRecord {
    private final int node;
    private final Document<LaneState> document;
    private final Tasks writes;
    /** The last state accepted, which may still be on its way to the store. */
    private LaneState latest;

    LaneRecord(int node, Document<LaneState> document, LaneState saved, Tasks tasks) {
        this.node = node;
        this.document = document;
        this.writes = tasks.limitedTo(1);
        this.latest = saved;
    }

    int node() {
        return node;
    }

    LaneState latest() {
        return latest;
    }

    boolean accepts(LaneState state) {
        return state.epoch() >= latest.epoch();
    }

    void save(LaneState state, Runnable saved) {
        if (state.checkpoint().clock() < latest.checkpoint().clock()) {
            throw new IllegalStateException("the checkpoint of lane " + node + " would go backwards");
        }
        latest = state;
        writes.run(() -> document.write(state), saved);
    }
}
