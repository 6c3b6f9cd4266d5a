package dev.tidemark.sift;

import java.util.List;
import java.util.stream.Stream;

/** A {@code where}, as it is written. */
public sealed interface Condition {
    /** Throws an {@link IllegalArgumentException} that says what is wrong. */
    static Condition parse(String text) {
        return new ConditionParser(text).whole();
    }

    /** The columns that it looks at. */
    Stream<Name> names();

    /** A column. Without quotes, its letter case counts only if that tells two columns apart. */
    record Name(String text, boolean quoted) {
        public boolean means(String column) {
            return quoted ? text.equals(column) : text.equalsIgnoreCase(column);
        }
    }

    /** All of some conditions, or any. */
    record Junction(boolean all, List<Condition> parts) implements Condition {
        @Override
        public Stream<Name> names() {
            return parts.stream().flatMap(Condition::names);
        }
    }

    record Not(Condition part) implements Condition {
        @Override
        public Stream<Name> names() {
            return part.names();
        }
    }

    /** A column against some constants, which are text however they were written. */
    record Test(Name column, Operator operator, List<String> values) implements Condition {
        @Override
        public Stream<Name> names() {
            return Stream.of(column);
        }
    }

    enum Operator {
        IS_NULL,
        IN,
        LIKE,
        BELOW,
        ABOVE
    }
}
