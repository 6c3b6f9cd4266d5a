package dev.tidemark.lane;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Decides at which of a lane's cuts its output may be resolved (P2). A cut qualifies when
 *
 * <ul>
 *   <li>no copy was unfinished there, and all before it is durable;
 *   <li>a survey made after it found nothing to copy: the log does not show a table being created or a partition being
 *       attached, so only the catalog can vouch that none was;
 *   <li>no earlier epoch published a later change, so that the output before a resolved stamp ends exactly there.
 * </ul>
 */
final class Completeness {
    private final long reach;
    private final Deque<Cut> cuts = new ArrayDeque<>();
    private long surveyed;
    private long complete;

    /** {@code heartbeat} is the first at or after the cut; each heartbeat is followed by a survey. */
    private record Cut(long clock, long heartbeat) {}

    Completeness(long reach) {
        this.reach = reach;
    }

    /** Notes a cut at which no copy is unfinished. */
    void cut(long clock, long heartbeat) {
        if (clock >= reach) {
            cuts.add(new Cut(clock, heartbeat));
        }
    }

    /** Notes that a survey saw all tables, and that all their copies are made or ordered. */
    void vouch(long heartbeat) {
        surveyed = heartbeat;
    }

    /** Gives up the cuts that no survey has vouched for. */
    void doubt() {
        cuts.removeIf(cut -> cut.heartbeat() > surveyed);
    }

    /** The latest qualifying cut, or 0. */
    long upTo(long durable) {
        while (!cuts.isEmpty()
                && cuts.element().clock() <= durable
                && cuts.element().heartbeat() <= surveyed) {
            complete = cuts.remove().clock();
        }
        return complete;
    }
}
