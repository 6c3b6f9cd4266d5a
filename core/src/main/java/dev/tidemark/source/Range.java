package dev.tidemark.source;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some rows of a table. Only the source compares or interprets the bounds.
 *
 * @param part the one partition meant, if not all
 * @param after the exclusive lower bound, or empty for none
 * @param through the inclusive upper bound, or empty for none
 */
public record Range(Kind kind, @Nullable String part, List<String> after, List<String> through)
        implements Serializable {
    public static final Range WHOLE = new Range(Kind.UNSPLIT, null, List.of(), List.of());

    /** How a range is to be read. */
    public enum Kind {
        /** All rows, to be {@linkplain TableReader#split split} first. */
        UNSPLIT,
        /** The rows between the bounds. */
        BETWEEN,
        /** Only the row at the upper bound. */
        POINT
    }

    public static Range ofPart(String part) {
        return new Range(Kind.UNSPLIT, part, List.of(), List.of());
    }

    public static Range ofKey(List<String> key) {
        return new Range(Kind.POINT, null, List.of(), key);
    }

    /** The ranges into which ascending bounds divide a table or one of its partitions. */
    public static List<Range> dividedAt(@Nullable String part, List<List<String>> bounds) {
        return IntStream.rangeClosed(0, bounds.size())
                .mapToObj(i -> new Range(
                        Kind.BETWEEN,
                        part,
                        i == 0 ? List.of() : bounds.get(i - 1),
                        i == bounds.size() ? List.of() : bounds.get(i)))
                .toList();
    }

    public boolean unsplit() {
        return kind == Kind.UNSPLIT;
    }

    /** This range after a bound within it. */
    public Range after(List<String> bound) {
        return new Range(kind, part, bound, through);
    }

    /** This range up to a bound within it. */
    public Range through(List<String> bound) {
        return new Range(kind, part, after, bound);
    }
}
