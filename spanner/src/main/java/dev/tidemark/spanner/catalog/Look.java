package dev.tidemark.spanner.catalog;

import java.util.List;

/** The tables at one time, still without ids. */
public record Look(long time, List<Relation> tables) {}
