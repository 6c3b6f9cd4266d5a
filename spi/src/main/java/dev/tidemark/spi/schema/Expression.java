package dev.tidemark.spi.schema;

import java.util.List;

/** The condition of a check, or what a default, a generated column or an index computes, in terms that all engines share. */
public sealed interface Expression {
    /** A column of the same table. */
    record ColumnRef(String name) implements Expression {}

    /** A constant. Its value is in canonical form, and empty for NULL. */
    record Literal(Type type, String value) implements Expression {
        /** What it was written as. */
        public enum Type {
            NULL,
            NUMBER,
            TEXT,
            BYTES
        }

        public static final Literal NULL = new Literal(Type.NULL, "");

        public static Literal text(String value) {
            return new Literal(Type.TEXT, value);
        }
    }

    /** A function or an operator, with its arguments. */
    record Call(SqlFunction function, List<Expression> arguments) implements Expression {}

    /** What only its own engine can compute. {@code what} names it, as in {@code the function crc32}. */
    record Unknown(String what) implements Expression {}

    static Expression call(SqlFunction function, Expression... arguments) {
        return new Call(function, List.of(arguments));
    }
}
