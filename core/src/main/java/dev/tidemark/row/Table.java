package dev.tidemark.row;

/** A table as a sink sees it: its name in the output, at one schema version. */
public record Table(TableName name, int version, Schema schema) {}
