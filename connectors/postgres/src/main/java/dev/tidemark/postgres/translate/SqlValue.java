package dev.tidemark.postgres.translate;

import static dev.tidemark.postgres.translate.UntranslatableException.unless;
import static java.util.Objects.requireNonNull;

import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter.TextComparison;
import dev.tidemark.spi.schema.Expression;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An expression in PostgreSQL's words, and the conversions that its source would make without being told.
 *
 * @param comparison that of the column that its text comes from
 * @param constant its value, if it is a literal
 */
record SqlValue(
        String sql,
        Sort sort,
        @Nullable TextComparison comparison,
        @Nullable String constant) {
    /** Bounds what an expression grows to where a translation repeats an argument. */
    private static final int LONGEST = 100_000;

    private static final Pattern TIME =
            Pattern.compile("(?!0000)\\d{4}-(?!00)\\d\\d-(?!00)\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d+)?)?");

    /** Its type. Each number holds those before it. */
    enum Sort {
        NULL,
        BOOLEAN,
        INTEGER,
        DECIMAL,
        /** A decimal of which engines keep different numbers of digits. */
        QUOTIENT,
        FLOAT,
        TEXT,
        UUID,
        DATE,
        TIMESTAMP,
        INSTANT,
        TIME,
        JSON,
        BYTES;

        boolean isNumber() {
            return compareTo(BOOLEAN) >= 0 && compareTo(FLOAT) <= 0;
        }

        boolean isDated() {
            return this == DATE || this == TIMESTAMP || this == INSTANT;
        }
    }

    SqlValue {
        unless(sql.length() <= LONGEST, "an expression of this size");
    }

    static SqlValue of(String sql, Sort sort) {
        return new SqlValue(sql, sort, null, null);
    }

    static SqlValue of(Expression.Literal literal) {
        String value = literal.value();
        unless(!value.contains("\0"), "a NUL character");
        return switch (literal.type()) {
            case NULL -> of("NULL", Sort.NULL);
            case NUMBER -> new SqlValue(value, value.contains(".") ? Sort.DECIMAL : Sort.INTEGER, null, value);
            case TEXT -> new SqlValue(PostgresQuoting.text(value), Sort.TEXT, null, value);
            case BYTES -> of("decode(" + PostgresQuoting.text(value.substring(2)) + ", 'hex')", Sort.BYTES);
        };
    }

    /** The value of a column of some type. */
    static SqlValue of(String column, ColumnType type, @Nullable TextComparison comparison) {
        return switch (type.kind()) {
            case BOOLEAN -> of(column, Sort.BOOLEAN);
            case INT, YEAR -> of(column, Sort.INTEGER);
            case DECIMAL -> of(column, Sort.DECIMAL);
            case REAL -> of(column + "::double precision", Sort.FLOAT);
            case TEXT, ENUMERATION -> {
                unless(comparison != null, "the collation of " + column);
                yield new SqlValue(column + "::text", Sort.TEXT, comparison, null);
            }
            case UUID -> of(column, Sort.UUID);
            case DATE -> of(column, Sort.DATE);
            case TIMESTAMP -> of(column, ((ColumnType.Timestamp) type).zoned() ? Sort.INSTANT : Sort.TIMESTAMP);
            case DURATION -> of(column, Sort.TIME);
            case JSON -> of(column, Sort.JSON);
            case BYTES -> of(column, Sort.BYTES);
            default -> throw new UntranslatableException("the type of " + column);
        };
    }

    String truth() {
        return sort == Sort.BOOLEAN || sort == Sort.NULL ? sql : "(" + number().sql + " <> 0)";
    }

    /** A number, where a truth is 1 or 0. */
    SqlValue number() {
        if (sort == Sort.TEXT && constant != null && constant.matches("-?\\d+(\\.\\d+)?")) {
            return new SqlValue(
                    "(" + constant + ")", constant.contains(".") ? Sort.DECIMAL : Sort.INTEGER, null, constant);
        }
        expect(sort.isNumber() || sort == Sort.NULL, "a number");
        return sort == Sort.BOOLEAN || sort == Sort.NULL ? of(sql + "::integer", Sort.INTEGER) : this;
    }

    String text() {
        return switch (sort) {
            case TEXT -> sql;
            case NULL, UUID, JSON -> sql + "::text";
            case DATE -> "to_char(" + sql + ", 'YYYY-MM-DD')";
            default -> {
                expect(sort.isNumber() && sort.compareTo(Sort.DECIMAL) <= 0, "text");
                yield number().sql + "::text";
            }
        };
    }

    /** A date, with or without a time. */
    SqlValue dated() {
        if (sort == Sort.TEXT && constant != null && TIME.matcher(constant).matches()) {
            return constant.contains(":") ? of(sql + "::timestamp", Sort.TIMESTAMP) : of(sql + "::date", Sort.DATE);
        }
        expect(sort.isDated(), "a date of the calendar");
        return this;
    }

    String json() {
        expect(sort == Sort.JSON || sort == Sort.TEXT, "JSON");
        return sort == Sort.JSON ? sql : sql + "::jsonb";
    }

    String bytes() {
        expect(sort == Sort.BYTES || (sort == Sort.TEXT && (comparison == null || comparison.utf8())), "bytes");
        return sort == Sort.BYTES ? sql : "convert_to(" + sql + ", 'UTF8')";
    }

    /** For a count or a place, which the engines read differently below some value. */
    String atLeast(int least) {
        expect(
                constant != null && constant.matches("\\d{1,9}") && Integer.parseInt(constant) >= least,
                "a length or a position");
        return requireNonNull(constant);
    }

    private void expect(boolean fits, String use) {
        unless(fits, "the use of " + sql + " as " + use);
    }

    /** As a column of some type is given it. */
    String assignedTo(ColumnType type) {
        if (sort == Sort.NULL) {
            return sql;
        }
        boolean parsed = sort == Sort.TEXT && constant == null;
        return switch (type.kind()) {
            case BOOLEAN -> truth();
            case INT, YEAR, DECIMAL, REAL -> parsed ? sql + "::numeric" : number().sql;
            case TEXT, ENUMERATION -> text();
            case UUID -> sort == Sort.UUID ? sql : text() + "::uuid";
            case DATE, TIMESTAMP -> parsed ? sql + "::timestamp" : dated().sql;
            case JSON -> json();
            case BYTES -> bytes();
            default -> {
                expect(
                        (sort == Sort.TEXT && constant != null)
                                || (sort == Sort.TIME && type instanceof ColumnType.Duration),
                        "a value of this type");
                yield sql;
            }
        };
    }

    /** The same values in one type. */
    static List<SqlValue> alike(List<SqlValue> values) {
        Sort widest = widest(values);
        boolean hasNumber = values.stream().anyMatch(value -> value.sort.isNumber());
        TextComparison comparison = comparison(values);
        return values.stream()
                .map(value -> {
                    if (value.sort == Sort.NULL || widest == Sort.BOOLEAN) {
                        return value;
                    } else if (hasNumber) {
                        return value.number();
                    } else if (widest.isDated()) {
                        // Anything else would depend on a session's time zone.
                        value.expect((value.sort == Sort.INSTANT) == (widest == Sort.INSTANT), "a time with a zone");
                        return value.dated();
                    } else if (widest == Sort.TEXT || widest == Sort.UUID) {
                        return new SqlValue(value.text(), Sort.TEXT, comparison, value.constant);
                    }
                    value.expect(
                            value.sort == widest || (widest == Sort.TIME && value.constant != null), "another type");
                    return widest == Sort.TIME ? of(value.sql + "::interval", widest) : value;
                })
                .toList();
    }

    static Sort widest(List<SqlValue> values) {
        return values.stream()
                .map(SqlValue::sort)
                .max(Comparator.naturalOrder())
                .orElse(Sort.NULL);
    }

    /** Where columns differ, a binary collation prevails. */
    static @Nullable TextComparison comparison(List<SqlValue> values) {
        return values.stream()
                .map(SqlValue::comparison)
                .filter(Objects::nonNull)
                .max(Comparator.comparing(TextComparison::binary))
                .orElse(null);
    }
}
