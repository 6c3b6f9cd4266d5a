package dev.tidemark.spi.schema;

/**
 * The functions and operators of an {@link Expression}. Unless it says otherwise, one gives NULL if an argument is NULL, and
 * compares text by its columns' collation. A truth counts as 1 or 0, and a number other than 0 as true.
 */
public enum SqlFunction {
    AND,
    OR,
    NOT,
    IS_NULL,
    EQUAL,
    UNEQUAL,
    /** Never NULL. */
    NOT_DISTINCT,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST,
    /** A value, and then its candidates. */
    IN,
    LIKE,
    /** Searches for a regular expression. */
    MATCHES,
    /** Pairs of a condition and a result, and then the result for all other cases. */
    CASE,
    COALESCE,
    NULLIF,
    GREATEST,
    LEAST,
    ADD,
    SUBTRACT,
    MULTIPLY,
    /** With a fraction. This and the next two give NULL for a divisor of 0. */
    DIVIDE,
    DIVIDE_WHOLE,
    REMAINDER,
    NEGATE,
    ABS,
    CEIL,
    FLOOR,
    /** With or without a number of digits. */
    ROUND,
    RANDOM,
    CONCAT,
    /** A separator, and then the texts. It leaves out those that are NULL. */
    CONCAT_WS,
    LOWER,
    UPPER,
    TRIM,
    LTRIM,
    RTRIM,
    CHAR_LENGTH,
    /** In the column's own character set. */
    OCTET_LENGTH,
    LEFT,
    RIGHT,
    /** With or without a length. */
    SUBSTRING,
    /** It heeds letter case. */
    REPLACE,
    MD5,
    UNHEX,
    TO_TEXT,
    UUID,
    UUID_TO_BYTES,
    NOW,
    UTC_NOW,
    TODAY,
    TIME_OF_DAY,
    /** The seconds since 1970, now. */
    EPOCH_NOW,
    TO_DATE,
    /** Counted from the start of the year 0. */
    DAY_NUMBER,
    /** A unit such as {@code year}, as text, and a date or time. */
    EXTRACT,
    /** A date or time, a number, and a unit such as {@code day}, as text. */
    ADD_INTERVAL,
    JSON_ARRAY,
    JSON_OBJECT,
    JSON_VALID,
    /** A document, and a path such as {@code $.a[0]}. */
    JSON_EXTRACT,
    /** The same for a scalar, as text. */
    JSON_VALUE,
    JSON_UNQUOTE,
    /** A sequence's schema and name, as texts. */
    NEXT_VALUE
}
