package dev.tidemark.spi.catalog;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The words in which both engines list what means the same in each. */
public final class PortableCatalogTerms {
    public static final String COUNTER = "a counter";
    public static final String NOW = "the current time";
    public static final String JSON = "valid JSON";
    public static final String IGNORES_CASE = "ignores letter case";
    public static final String SORTS_BY_LANGUAGE = "sorts by language";

    private static final String COMPUTED = "the result of ";
    private static final Pattern NUMBER = Pattern.compile("-?\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d{1,3})?");
    private static final Pattern TIME =
            Pattern.compile("((?:[\\d-]{10} )?\\d\\d:\\d\\d:\\d\\d)(?:(\\.\\d*[1-9])0*|\\.0+)?(?:\\+00)?");

    private PortableCatalogTerms() {}

    /** A default that is an expression, in its engine's words. */
    public static String computed(String expression) {
        return COMPUTED + expression;
    }

    /** Whether two defaults stand for each other. Two engines' expressions cannot be compared, and the first day stands for a zero date. */
    public static boolean areCounterparts(String one, String other) {
        return (one.startsWith(COMPUTED) && other.startsWith(COMPUTED))
                || one.replace("'0000-00-00", "'0001-01-01").equals(other.replace("'0000-00-00", "'0001-01-01"));
    }

    /** A constant, given without quotes and type. */
    public static String constant(String value) {
        Matcher time = TIME.matcher(value);
        if (NUMBER.matcher(value).matches()) {
            return new BigDecimal(value).stripTrailingZeros().toPlainString();
        }
        return "'" + (time.matches() ? time.replaceFirst("$1$2") : value.replace("'", "''")) + "'";
    }
}
