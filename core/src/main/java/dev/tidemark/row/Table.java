package dev.tidemark.row;

/**
 * A table as a sink sees it: its name in the output, at one schema version.
 *
 * @param loose whether the sink may lack a row that is changed, or have one that is inserted, as during a copy
 */
public record Table(TableName name, Version version, Schema schema, boolean loose) {}
