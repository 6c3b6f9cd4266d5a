package dev.tidemark.postgres.structure;

import dev.tidemark.failure.Finding;
import dev.tidemark.structure.Definition;

/**
 * A step towards the source's structure that the target refused.
 *
 * @param vital whether rows would be wrong without it
 */
record Setback(Definition object, boolean vital, Finding finding) {}
