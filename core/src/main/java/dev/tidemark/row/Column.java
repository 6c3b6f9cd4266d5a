package dev.tidemark.row;

/**
 * A column, or a composite's field.
 *
 * @param declared its type in the source's own words
 * @param id stays when it is renamed, and is never used again in its table; 0 if it is not known
 */
public record Column(String name, ValueType type, String declared, int id) {}
