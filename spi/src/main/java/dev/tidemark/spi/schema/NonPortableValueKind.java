package dev.tidemark.spi.schema;

/** A kind of value that only some engines hold. The user's rules say what becomes of it in a replica that does not. */
public enum NonPortableValueKind {
    ZERO_DATE("a date that is not in the calendar", "null or min"),
    NUL_CHARACTER("a NUL character", "strip or replace"),
    NON_FINITE("NaN or an infinity", "null"),
    NANOSECONDS("a time with more than 6 digits after the second", "strip"),
    /** This and the rest are values that only a column's translated type cannot hold. */
    NOT_BOOLEAN("a number other than 0 and 1", ""),
    PAST_BIGINT("a number of 2^63 or more", ""),
    REPEATED_KEY("a JSON object with the same key twice", "");

    public final String description;

    /** The rules that let such a value pass, for messages. Empty if there are none. */
    public final String rules;

    NonPortableValueKind(String description, String rules) {
        this.description = description;
        this.rules = rules;
    }
}
