package dev.tidemark.merge;

import java.io.Serializable;

/**
 * What the coordinator has decided for a shard.
 *
 * @param born see {@link Shard}
 * @param admitted the stage whose rows flow, after those of all earlier ones; 0 until the shard has joined
 * @param copies counts the times that it was found to need a new copy
 */
public record Ruling(long born, long admitted, int copies, Course course, Lens lens) implements Serializable {
    /** What becomes of the admitted stage's rows. */
    public enum Course {
        FLOW,
        /** They flow, but the table keeps the rows that the stage's question would remove. */
        KEEP,
        /** The shard begins a new stage, so that they wait. */
        HALT,
        /** They are left out, and so are all later ones. */
        EXCLUDE
    }

    static Ruling none(long born) {
        return new Ruling(born, 0, 0, Course.FLOW, Lens.CLEAR);
    }

    Ruling with(Course other) {
        return new Ruling(born, admitted, copies, other, lens);
    }

    

    public boolean excludes() {
        return course == Course.EXCLUDE;
    }
}
