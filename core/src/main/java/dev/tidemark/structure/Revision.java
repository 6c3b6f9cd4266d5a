package dev.tidemark.structure;

import dev.tidemark.stamp.Stamp;
import java.util.List;
import java.util.Set;

/**
 * What a replica's structure is to follow, at one place among its rows.
 *
 * @param changes to be taken in order
 * @param listed the ids of the tables that the lane carries
 * @param stale those of them whose changes are left out until a new copy begins
 * @param released tables that the user no longer chooses, to be left as they are
 */
public record Revision(
        List<Definitions> changes, Set<String> listed, Set<String> stale, Set<String> released, Stamp stamp) {
    /** What a replica would begin with. */
    public Revision(List<Definitions> changes, Set<String> listed, Set<String> stale) {
        this(changes, listed, stale, Set.of(), Stamp.ZERO);
    }

    /** What is left of it for a replica that has had its changes: the user may have released or ordered tables since. */
    public Revision repeated() {
        return new Revision(List.of(), Set.of(), stale, released, stamp);
    }
}
