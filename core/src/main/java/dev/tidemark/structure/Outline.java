package dev.tidemark.structure;

import dev.tidemark.source.Snapshot;

/** All of a source's definitions, and which transactions the read of them saw. */
public record Outline(Definitions definitions, Snapshot snapshot) {}
