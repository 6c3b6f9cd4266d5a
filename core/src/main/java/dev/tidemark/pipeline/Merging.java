package dev.tidemark.pipeline;

/**
 * A rule that gives tables another name, and whether several may get the same one.
 *
 * @param shardColumn the column that tells each row's shard, or empty for none
 */
public record Merging(TablePattern tables, boolean merges, String shardColumn) {}
