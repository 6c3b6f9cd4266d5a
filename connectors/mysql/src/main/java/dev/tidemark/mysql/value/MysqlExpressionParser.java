package dev.tidemark.mysql.value;

import static dev.tidemark.spi.schema.Expression.call;
import static java.util.Map.entry;

import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.schema.Expression;
import dev.tidemark.spi.schema.Expression.Literal;
import dev.tidemark.spi.schema.SqlFunction;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads an expression as MySQL or MariaDB prints it in a table's definition. */
final class MysqlExpressionParser {
    /** These keep the stack shallow, here and for whoever walks the result. */
    private static final int MOST_TOKENS = 2000;

    private static final int DEEPEST = 50;
    private static final String UNITS = "second|minute|hour|day|week|month|year";
    /** The signs and words between two operands, from those that bind least to those that bind most. */
    private static final List<List<Map.Entry<String, SqlFunction>>> OPERATORS = List.of(
            List.of(entry("or", SqlFunction.OR)),
            List.of(entry("and", SqlFunction.AND)),
            List.of(
                    entry("< = >", SqlFunction.NOT_DISTINCT),
                    entry("< >", SqlFunction.UNEQUAL),
                    entry("! =", SqlFunction.UNEQUAL),
                    entry("< =", SqlFunction.AT_MOST),
                    entry("> =", SqlFunction.AT_LEAST),
                    entry("=", SqlFunction.EQUAL),
                    entry("<", SqlFunction.LESS),
                    entry(">", SqlFunction.GREATER)),
            List.of(entry("+", SqlFunction.ADD), entry("-", SqlFunction.SUBTRACT)),
            List.of(
                    entry("*", SqlFunction.MULTIPLY),
                    entry("/", SqlFunction.DIVIDE),
                    entry("div", SqlFunction.DIVIDE_WHOLE),
                    entry("%", SqlFunction.REMAINDER),
                    entry("mod", SqlFunction.REMAINDER)));

    private static final int COMPARISONS = 2;

    private final MysqlTokenizer tokens;
    private int depth;

    private static final class Unreadable extends RuntimeException {
        @java.io.Serial
        private static final long serialVersionUID = 1;

        final String what;

        Unreadable(String what) {
            super(what, null, false, false);
            this.what = what;
        }
    }

    private MysqlExpressionParser(MysqlTokenizer tokens) {
        this.tokens = tokens;
    }

    /** Reads all that is left of some tokens, without passing them. */
    static Expression parse(MysqlTokenizer tokens) {
        if (tokens.rest().size() > MOST_TOKENS) {
            return new Expression.Unknown("an expression of more than " + MOST_TOKENS + " words");
        }
        try {
            MysqlExpressionParser parser = new MysqlExpressionParser(tokens.copy());
            Expression whole = parser.operation(0);
            parser.require(!parser.tokens.hasMore());
            return whole;
        } catch (Unreadable e) {
            return new Expression.Unknown(e.what);
        }
    }

    private void require(boolean understood) {
        if (!understood) {
            throw new Unreadable("the word " + tokens.peek().value());
        }
    }

    private Expression operation(int level) {
        if (level == OPERATORS.size()) {
            return operand();
        }
        Expression left = operation(level + 1);
        while (true) {
            Optional<Expression> longer = level == COMPARISONS ? predicate(left) : Optional.empty();
            if (longer.isPresent()) {
                left = longer.get();
                continue;
            }
            SqlFunction operator = OPERATORS.get(level).stream()
                    .filter(known -> tokens.take(known.getKey()))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElse(null);
            if (operator == null) {
                return left;
            }
            left = tokens.take("interval") ? shifted(left, operator) : call(operator, left, operation(level + 1));
        }
    }

    private Expression shifted(Expression time, SqlFunction direction) {
        Expression amount = operation(0);
        require((direction == SqlFunction.ADD || direction == SqlFunction.SUBTRACT)
                && lower(tokens.peek().value()).matches(UNITS));
        return call(
                SqlFunction.ADD_INTERVAL,
                time,
                direction == SqlFunction.ADD ? amount : call(SqlFunction.NEGATE, amount),
                Literal.text(lower(tokens.word())));
    }

    private Optional<Expression> predicate(Expression value) {
        if (tokens.take("is")) {
            boolean negated = tokens.take("not");
            require(tokens.take("null"));
            return Optional.of(negated(negated, call(SqlFunction.IS_NULL, value)));
        }
        boolean negated = tokens.take("not");
        Expression test;
        if (tokens.take("in")) {
            test = new Expression.Call(
                    SqlFunction.IN,
                    Stream.concat(Stream.of(value), arguments().stream()).toList());
        } else if (tokens.take("between")) {
            Expression least = operation(COMPARISONS + 1);
            require(tokens.take("and"));
            test = call(
                    SqlFunction.AND,
                    call(SqlFunction.AT_LEAST, value, least),
                    call(SqlFunction.AT_MOST, value, operation(COMPARISONS + 1)));
        } else if (tokens.sees("like", "regexp")) {
            test = call(
                    tokens.next().is("like") ? SqlFunction.LIKE : SqlFunction.MATCHES,
                    value,
                    operation(COMPARISONS + 1));
        } else {
            require(!negated);
            return Optional.empty();
        }
        return Optional.of(negated(negated, test));
    }

    private static Expression negated(boolean negated, Expression test) {
        return negated ? call(SqlFunction.NOT, test) : test;
    }

    private Expression operand() {
        if (++depth > DEEPEST) {
            throw new Unreadable("an expression that is nested more than " + DEEPEST + " deep");
        }
        Expression operand;
        if (tokens.take("not")) {
            operand = call(SqlFunction.NOT, operation(COMPARISONS));
        } else if (tokens.sees("!", "-")) {
            operand = call(tokens.next().is("!") ? SqlFunction.NOT : SqlFunction.NEGATE, operand());
        } else if (tokens.take("(")) {
            operand = operation(0);
            require(tokens.take(")"));
        } else if (tokens.take("case")) {
            operand = cases();
        } else if (tokens.peek().kind() == MysqlTokenizer.Kind.NAME) {
            operand = new Expression.ColumnRef(tokens.word());
        } else {
            operand = literal().orElseGet(this::function);
        }
        depth--;
        return operand;
    }

    private Expression cases() {
        Expression subject = tokens.sees("when") ? null : operation(0);
        List<Expression> arguments = new ArrayList<>();
        while (tokens.take("when")) {
            arguments.add(subject == null ? operation(0) : call(SqlFunction.EQUAL, subject, operation(0)));
            require(tokens.take("then"));
            arguments.add(operation(0));
        }
        arguments.add(tokens.take("else") ? operation(0) : Literal.NULL);
        require(tokens.take("end"));
        return new Expression.Call(SqlFunction.CASE, arguments);
    }

    private Optional<Expression> literal() {
        MysqlTokenizer ahead = tokens.copy();
        MysqlTokenizer.Token first = ahead.next();
        String word = lower(first.value());
        if (first.kind() == MysqlTokenizer.Kind.STRING) {
            return Optional.of(Literal.text(tokens.word()));
        } else if (ahead.peek().kind() == MysqlTokenizer.Kind.STRING && word.matches("_\\w+|x|date|timestamp")) {
            require(!word.equals("_binary")
                    && (word.startsWith("_utf8") || ahead.peek().value().matches("\\p{ASCII}*")));
            tokens.next();
            return Optional.of(word.equals("x") ? bytes(tokens.word()) : Literal.text(tokens.word()));
        } else if (word.matches("0x\\p{XDigit}+")) {
            return Optional.of(bytes(tokens.word().substring(2)));
        } else if (word.matches("\\d*\\.?\\d+")) {
            return Optional.of(new Literal(Literal.Type.NUMBER, tokens.word()));
        } else if (tokens.take("true", "false")) {
            return Optional.of(new Literal(Literal.Type.NUMBER, word.equals("true") ? "1" : "0"));
        }
        return tokens.take("null") ? Optional.of(Literal.NULL) : Optional.empty();
    }

    private static Literal bytes(String digits) {
        return new Literal(Literal.Type.BYTES, "\\x" + lower(digits));
    }

    private Expression function() {
        require(tokens.peek().kind() == MysqlTokenizer.Kind.WORD);
        String name = lower(tokens.word());
        if (name.equals("cast")) {
            return cast();
        } else if (name.equals("nextval") && tokens.take("(")) {
            TableName sequence = tokens.table("");
            require(tokens.take(")"));
            return call(SqlFunction.NEXT_VALUE, Literal.text(sequence.schema()), Literal.text(sequence.table()));
        }
        String unit = name.replace("dayofmonth", "day");
        SqlFunction function = unit.matches("hour|minute|day|month|year") ? SqlFunction.EXTRACT : named(name);
        List<Expression> arguments = tokens.sees("(") ? arguments() : List.of();
        return new Expression.Call(
                function,
                switch (function) {
                    case EXTRACT ->
                        Stream.concat(Stream.of(Literal.text(unit)), arguments.stream())
                                .toList();
                    // Their argument is a precision.
                    case NOW, UTC_NOW, TIME_OF_DAY -> List.of();
                    default -> arguments;
                });
    }

    private static SqlFunction named(String name) {
        return switch (name) {
            case "coalesce",
                    "nullif",
                    "greatest",
                    "least",
                    "abs",
                    "floor",
                    "round",
                    "concat",
                    "concat_ws",
                    "lower",
                    "upper",
                    "trim",
                    "ltrim",
                    "rtrim",
                    "char_length",
                    "octet_length",
                    "left",
                    "right",
                    "replace",
                    "md5",
                    "unhex",
                    "uuid",
                    "now",
                    "json_array",
                    "json_object",
                    "json_valid",
                    "json_extract",
                    "json_value",
                    "json_unquote" -> SqlFunction.valueOf(name.toUpperCase(Locale.ROOT));
            case "if" -> SqlFunction.CASE;
            case "ifnull" -> SqlFunction.COALESCE;
            case "ceiling" -> SqlFunction.CEIL;
            case "rand" -> SqlFunction.RANDOM;
            case "lcase" -> SqlFunction.LOWER;
            case "ucase" -> SqlFunction.UPPER;
            case "length" -> SqlFunction.OCTET_LENGTH;
            case "substr" -> SqlFunction.SUBSTRING;
            case "regexp_like" -> SqlFunction.MATCHES;
            case "uuid_v4" -> SqlFunction.UUID;
            case "uuid_to_bin" -> SqlFunction.UUID_TO_BYTES;
            case "current_timestamp", "sysdate" -> SqlFunction.NOW;
            case "utc_timestamp" -> SqlFunction.UTC_NOW;
            case "curdate" -> SqlFunction.TODAY;
            case "curtime" -> SqlFunction.TIME_OF_DAY;
            case "unix_timestamp" -> SqlFunction.EPOCH_NOW;
            case "to_days" -> SqlFunction.DAY_NUMBER;
            default -> throw new Unreadable("the function " + name);
        };
    }

    private Expression cast() {
        require(tokens.take("("));
        Expression value = operation(0);
        require(tokens.take("as") && tokens.sees("date )", "signed )", "char )", "char charset"));
        String type = lower(tokens.word());
        if (tokens.take("charset")) {
            require(tokens.take("utf8mb4", "utf8mb3", "utf8"));
        }
        require(tokens.take(")"));
        return call(
                type.equals("date")
                        ? SqlFunction.TO_DATE
                        : type.equals("signed") ? SqlFunction.ROUND : SqlFunction.TO_TEXT,
                value);
    }

    private List<Expression> arguments() {
        require(tokens.take("("));
        List<Expression> arguments = new ArrayList<>();
        while (!tokens.take(")")) {
            require(arguments.isEmpty() || tokens.take(","));
            arguments.add(operation(0));
        }
        return arguments;
    }

    private static String lower(String word) {
        return word.toLowerCase(Locale.ROOT);
    }
}
