package dev.tidemark.lane;

import dev.tidemark.source.Session;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.task.Tasks;

/** Tells a lane's source of each checkpoint that is saved, in order. */
final class Confirmer {
    private final Session session;
    private final Tasks inOrder;
    private int unfinished;

    Confirmer(Session session, Tasks tasks) {
        this.session = session;
        this.inOrder = tasks.limitedTo(1);
    }

    void confirm(Checkpoint saved) {
        String position = saved.position();
        if (position != null) {
            unfinished++;
            inOrder.run(() -> session.confirm(position), () -> unfinished--);
        }
    }

    boolean idle() {
        return unfinished == 0;
    }
}
