package dev.tidemark.structure;

import dev.tidemark.row.Schema;
import java.util.List;
import java.util.Set;

/** A change of structure, at its place in the log. */
public record Alteration(Definitions definitions, List<Altered> tables) {
    /**
     * A table or partition that the change concerns.
     *
     * @param id its own, also for a partition
     * @param above the tables that it is now a partition of, at any remove
     * @param rewritten whether its rows were given values that the log does not carry
     * @param filled the ids of columns that gave a value to the rows that were there when they were added
     */
    public record Altered(
            String id, Schema schema, List<String> above, Content content, boolean rewritten, Set<Integer> filled) {}

    /** What a table stores itself. */
    public enum Content {
        PARTITIONS,
        NOTHING,
        ROWS
    }
}
