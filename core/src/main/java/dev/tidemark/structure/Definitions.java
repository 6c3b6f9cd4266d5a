package dev.tidemark.structure;

import java.util.List;
import java.util.Set;

/**
 * Objects as they now are, each with all its parts, and the ids of objects that are gone.
 *
 * @param whole whether these are all that the database has
 */
public record Definitions(List<Definition> objects, Set<String> dropped, boolean whole) {
    public static final Definitions NONE = new Definitions(List.of(), Set.of(), false);
}
