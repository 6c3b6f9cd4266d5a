package dev.tidemark.postgres.translate;

import static dev.tidemark.postgres.translate.UntranslatableException.unless;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.translate.SqlValue.Sort;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter.TextComparison;
import dev.tidemark.spi.schema.Expression;
import dev.tidemark.spi.schema.SqlFunction;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Writes an {@link Expression} in PostgreSQL's words, or fails with an {@link UntranslatableException}. Whatever it writes can be
 * an operand as it is, and has the type that it says: the server looks at a trigger's expressions only when that fires.
 *
 * @param columns gives the value of the column with a name
 * @param sequences gives the target's name for a source's sequence
 * @param collation see {@link TextSupport}
 */
record ExpressionWriter(Function<String, SqlValue> columns, UnaryOperator<TableName> sequences, String collation) {
    /** What regular expressions mean the same in both engines. */
    private static final Pattern COMMON_PATTERN =
            Pattern.compile("(?s)(?:\\\\[dsw\\p{Punct}]|(?!\\(\\?|\\[:[<>]|[*+?}]\\+)[^\\\\])*+");

    private static final Pattern JSON_STEP = Pattern.compile("\\.([A-Za-z_]\\w*)|\\.\"([^\"\\\\]*)\"|\\[(\\d{1,9})]");
    /** Subtracted from a date, it gives that one's number. */
    private static final String FIRST_DAY = "'0001-01-01'::date + 366";

    SqlValue write(Expression expression) {
        if (expression instanceof Expression.ColumnRef column) {
            return columns.apply(column.name());
        } else if (expression instanceof Expression.Literal literal) {
            return SqlValue.of(literal);
        } else if (expression instanceof Expression.Call call) {
            List<SqlValue> arguments =
                    call.arguments().stream().map(this::write).toList();
            unless(
                    takes(call.function(), arguments.size()),
                    "this use of " + call.function().name().toLowerCase(Locale.ROOT));
            return call(call.function(), arguments);
        }
        throw new UntranslatableException(((Expression.Unknown) expression).what());
    }

    /** A check's condition. Text that is no JSON fails it by an error, which no other expression could stand. */
    String condition(Expression expression) {
        return expression instanceof Expression.Call call
                        && call.function() == SqlFunction.JSON_VALID
                        && write(call.arguments().get(0)).sort() == Sort.TEXT
                ? "(" + write(call.arguments().get(0)).sql() + "::json IS NOT NULL OR NULL)"
                : write(expression).truth();
    }

    /** The source has accepted the call, so this only tells its plain form from those with further arguments. */
    private static boolean takes(SqlFunction function, int arguments) {
        return switch (function) {
            case RANDOM, EPOCH_NOW -> arguments == 0;
            case TRIM, UUID_TO_BYTES -> arguments == 1;
            case MATCHES, JSON_EXTRACT, JSON_VALUE -> arguments == 2;
            default -> true;
        };
    }

    private SqlValue call(SqlFunction function, List<SqlValue> all) {
        SqlValue first = all.isEmpty() ? SqlValue.of(Expression.Literal.NULL) : all.get(0);
        return switch (function) {
            case AND, OR -> truth(join(all, SqlValue::truth, " " + function + " "));
            case NOT -> truth("NOT " + first.truth());
            case IS_NULL -> truth(first.sql() + " IS NULL");
            case EQUAL -> equality(all, " = ");
            case UNEQUAL -> equality(all, " <> ");
            case NOT_DISTINCT -> equality(all, " IS NOT DISTINCT FROM ");
            case LESS -> truth(join(ordered(all), SqlValue::sql, " < "));
            case AT_MOST -> truth(join(ordered(all), SqlValue::sql, " <= "));
            case GREATER -> truth(join(ordered(all), SqlValue::sql, " > "));
            case AT_LEAST -> truth(join(ordered(all), SqlValue::sql, " >= "));
            case IN -> membership(SqlValue.alike(all));
            case LIKE ->
                truth(join(all, SqlValue::text, ignoresCase(all) ? " COLLATE " + collation + " ILIKE " : " LIKE "));
            case MATCHES -> match(all);
            case CASE -> cases(all);
            case COALESCE -> oneOf(SqlValue.alike(all), "coalesce(%s)");
            case NULLIF -> cases(List.of(equality(all, " = "), SqlValue.of(Expression.Literal.NULL), first));
            case GREATEST, LEAST -> oneOf(ordered(all), "CASE num_nulls(%s) WHEN 0 THEN " + function + "(%1$s) END");
            case ADD -> arithmetic(all, "%s + %s");
            case SUBTRACT -> arithmetic(all, "%s - %s");
            case MULTIPLY -> arithmetic(all, "%s * %s");
            case NEGATE ->
                first.constant() != null && !first.constant().startsWith("-")
                        ? SqlValue.of(Expression.Literal.text("-" + first.constant()))
                                .number()
                        : arithmetic(all, "- %s");
            case ABS -> arithmetic(all, "abs(%s)");
            case DIVIDE -> quotient(all);
            case DIVIDE_WHOLE -> SqlValue.of(exact(all, "div(%s, nullif(%s, 0))"), Sort.DECIMAL);
            case REMAINDER -> SqlValue.of(exact(all, "mod(%s, nullif(%s, 0))"), Sort.DECIMAL);
            case CEIL, FLOOR, ROUND -> rounded(function, all);
            case RANDOM -> SqlValue.of("random()", Sort.FLOAT);
            case CONCAT -> text(all, "(" + join(all, SqlValue::text, " || ") + ")");
            case CONCAT_WS, TRIM, LTRIM, RTRIM, REPLACE ->
                text(all, function + "(" + join(all, SqlValue::text, ", ") + ")");
            case LOWER, UPPER -> text(all, function + "(" + first.text() + " COLLATE " + collation + ")");
            case LEFT, RIGHT ->
                text(all, function + "(" + first.text() + ", " + all.get(1).atLeast(0) + ")");
            case SUBSTRING ->
                text(
                        all,
                        "substr(" + first.text() + ", "
                                + join(all.subList(1, all.size()), place -> place.atLeast(1), ", ") + ")");
            case CHAR_LENGTH ->
                SqlValue.of("length(" + (first.sort() == Sort.BYTES ? first.sql() : first.text()) + ")", Sort.INTEGER);
            case OCTET_LENGTH -> SqlValue.of("octet_length(" + encoded(first) + ")", Sort.INTEGER);
            case MD5 -> text(all, "md5(" + encoded(first) + ")");
            case UNHEX -> SqlValue.of("decode(" + first.text() + ", 'hex')", Sort.BYTES);
            case TO_TEXT -> text(all, first.text());
            case UUID -> SqlValue.of("gen_random_uuid()", Sort.UUID);
            case UUID_TO_BYTES ->
                SqlValue.of("uuid_send(" + first.assignedTo(ColumnType.Simple.UUID) + ")", Sort.BYTES);
            case NOW -> SqlValue.of("LOCALTIMESTAMP", Sort.TIMESTAMP);
            case UTC_NOW -> SqlValue.of("(now() AT TIME ZONE 'UTC')", Sort.TIMESTAMP);
            case TODAY -> SqlValue.of("CURRENT_DATE", Sort.DATE);
            case TIME_OF_DAY -> SqlValue.of("LOCALTIME(0)::interval", Sort.TIME);
            case EPOCH_NOW -> SqlValue.of("floor(extract(epoch FROM now()))::bigint", Sort.INTEGER);
            case TO_DATE -> SqlValue.of(first.dated().sql() + "::date", Sort.DATE);
            case DAY_NUMBER -> SqlValue.of("(" + first.dated().sql() + "::date - " + FIRST_DAY + ")", Sort.INTEGER);
            case EXTRACT ->
                SqlValue.of(
                        "date_part(" + first.sql() + ", " + all.get(1).dated().sql() + ")::integer", Sort.INTEGER);
            case ADD_INTERVAL ->
                shifted(
                        first.dated(),
                        all.get(1).number(),
                        requireNonNull(all.get(2).constant()));
            case JSON_ARRAY ->
                SqlValue.of("jsonb_build_array(" + join(all, ExpressionWriter::element, ", ") + ")", Sort.JSON);
            case JSON_OBJECT ->
                SqlValue.of("jsonb_build_object(" + join(all, ExpressionWriter::element, ", ") + ")", Sort.JSON);
            case JSON_VALID -> truth(document(first) + " IS NOT NULL OR NULL");
            case JSON_EXTRACT -> SqlValue.of(member(all), Sort.JSON);
            case JSON_VALUE ->
                text(
                        all,
                        "CASE jsonb_typeof(%s) WHEN 'boolean' THEN %1$s::boolean::integer::text WHEN 'object' THEN NULL WHEN 'array' THEN NULL ELSE %1$s #>> '{}' END"
                                .formatted(member(all)));
            case JSON_UNQUOTE -> text(all, "coalesce(%s #>> '{}', %1$s::text)".formatted(document(first)));
            case NEXT_VALUE -> nextValue(all);
        };
    }

    private static String join(List<SqlValue> values, Function<SqlValue, String> form, String separator) {
        return values.stream().map(form).collect(joining(separator));
    }

    private static SqlValue truth(String sql) {
        return SqlValue.of("(" + sql + ")", Sort.BOOLEAN);
    }

    private static SqlValue text(List<SqlValue> from, String sql) {
        return new SqlValue(sql, Sort.TEXT, SqlValue.comparison(from), null);
    }

    /** In a form that is the same for the values that its source takes for equal. */
    String comparable(SqlValue value) {
        TextComparison comparison = value.comparison();
        if (value.sort() != Sort.TEXT
                || comparison == null
                || Objects.toString(value.constant(), " ").matches("([ -@\\[-~]*[!-@\\[-~])?")) {
            return value.sql();
        }
        String trimmed = comparison.ignoresTrailingSpaces() ? "rtrim(" + value.sql() + ")" : value.sql();
        return comparison.ignoresCase() ? lower(trimmed) : trimmed;
    }

    String lower(String text) {
        return "lower(" + text + " COLLATE " + collation + ")";
    }

    private static boolean ignoresCase(List<SqlValue> values) {
        TextComparison comparison = SqlValue.comparison(values);
        return comparison != null && comparison.ignoresCase();
    }

    private SqlValue equality(List<SqlValue> values, String operator) {
        return truth(join(SqlValue.alike(values), this::comparable, operator));
    }

    private SqlValue membership(List<SqlValue> values) {
        return truth(comparable(values.get(0)) + " IN ("
                + join(values.subList(1, values.size()), this::comparable, ", ") + ")");
    }

    private static List<SqlValue> ordered(List<SqlValue> values) {
        List<SqlValue> alike = SqlValue.alike(values);
        unless(SqlValue.widest(alike) != Sort.TEXT && SqlValue.widest(alike) != Sort.JSON, "the order of texts");
        return alike;
    }

    private SqlValue match(List<SqlValue> values) {
        String pattern = values.get(1).constant();
        unless(pattern != null && COMMON_PATTERN.matcher(pattern).matches(), "this regular expression");
        return truth(values.get(0).text() + " COLLATE " + collation + (ignoresCase(values) ? " ~* " : " ~ ")
                + values.get(1).text());
    }

    private static SqlValue oneOf(List<SqlValue> alike, String template) {
        return new SqlValue(
                template.formatted(join(alike, SqlValue::sql, ", ")),
                SqlValue.widest(alike),
                SqlValue.comparison(alike),
                null);
    }

    private static SqlValue cases(List<SqlValue> all) {
        List<SqlValue> results = SqlValue.alike(IntStream.range(0, all.size())
                .filter(place -> place % 2 == 1 || place == all.size() - 1)
                .mapToObj(all::get)
                .toList());
        StringBuilder sql = new StringBuilder("CASE");
        for (int place = 0; place < results.size() - 1; place++) {
            sql.append(" WHEN " + all.get(2 * place).truth() + " THEN "
                    + results.get(place).sql());
        }
        sql.append(" ELSE " + results.get(results.size() - 1).sql() + " END");
        return new SqlValue(sql.toString(), SqlValue.widest(results), SqlValue.comparison(results), null);
    }

    /** The source computes with 64 bits, however small its integers are. */
    private static SqlValue arithmetic(List<SqlValue> values, String template) {
        List<SqlValue> numbers = values.stream().map(SqlValue::number).toList();
        Sort sort = SqlValue.widest(numbers);
        Object[] operands = numbers.stream().map(SqlValue::sql).toArray();
        operands[0] += sort == Sort.INTEGER ? "::bigint" : "";
        return SqlValue.of("(" + template.formatted(operands) + ")", sort);
    }

    private static SqlValue quotient(List<SqlValue> values) {
        return SqlValue.widest(values) == Sort.FLOAT
                ? arithmetic(values, "%s / nullif(%s, 0)")
                : SqlValue.of(exact(values, "(%s / nullif(%s, 0))"), Sort.QUOTIENT);
    }

    private static String exact(List<SqlValue> values, String template) {
        unless(SqlValue.widest(values) != Sort.FLOAT, "this use of a floating-point number");
        return template.formatted(
                values.stream().map(value -> value.number().sql() + "::numeric").toArray());
    }

    private static SqlValue rounded(SqlFunction function, List<SqlValue> all) {
        List<SqlValue> value = all.subList(0, 1);
        if (all.size() > 1 && !"0".equals(all.get(1).constant())) {
            return SqlValue.of(exact(value, "round(%s, " + all.get(1).atLeast(0) + ")"), Sort.DECIMAL);
        }
        return all.get(0).sort() == Sort.FLOAT
                ? arithmetic(value, function + "(%s)")
                : SqlValue.of(exact(value, function + "(%s)"), Sort.DECIMAL);
    }

    private static String encoded(SqlValue value) {
        unless(value.comparison() == null || value.comparison().utf8(), "the bytes of text that is not in UTF-8");
        return value.sort() == Sort.BYTES ? value.sql() : value.text();
    }

    private static SqlValue shifted(SqlValue time, SqlValue amount, String unit) {
        unless(amount.sort() == Sort.INTEGER, "an interval with a fraction");
        String sum = "(" + time.sql() + " + " + amount.sql() + " * interval '1 " + unit + "')";
        return time.sort() != Sort.DATE
                ? SqlValue.of(sum, time.sort())
                : unit.matches("second|minute|hour")
                        ? SqlValue.of(sum, Sort.TIMESTAMP)
                        : SqlValue.of(sum + "::date", Sort.DATE);
    }

    private static String element(SqlValue value) {
        return value.sort().isNumber() || value.sort() == Sort.JSON ? value.sql() : value.text();
    }

    private static String document(SqlValue value) {
        unless(value.sort() == Sort.JSON, "the use of " + value.sql() + " as JSON");
        return value.sql();
    }

    private static String member(List<SqlValue> all) {
        String path = Objects.toString(all.get(1).constant(), "");
        unless(
                JSON_STEP.matcher(path).replaceAll("").equals("$"),
                "the JSON path " + all.get(1).sql());
        return JSON_STEP
                .matcher(path)
                .results()
                .map(step -> " -> "
                        + (step.group(3) != null
                                ? step.group(3)
                                : PostgresQuoting.text(Objects.requireNonNullElse(step.group(1), step.group(2)))))
                .collect(joining("", "(" + all.get(0).json(), ")"));
    }

    /** A cutover makes the sequence, so its name is looked up at each use. */
    private SqlValue nextValue(List<SqlValue> name) {
        TableName sequence = sequences.apply(new TableName(
                requireNonNull(name.get(0).constant()),
                requireNonNull(name.get(1).constant())));
        return SqlValue.of("nextval(" + PostgresQuoting.text(PostgresQuoting.name(sequence)) + "::text)", Sort.INTEGER);
    }
}
