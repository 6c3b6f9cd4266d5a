package dev.tidemark.row;

/** A column, or a composite's field. {@code declared} is its type in the source's own words. */
public record Column(String name, ValueType type, String declared) {}
