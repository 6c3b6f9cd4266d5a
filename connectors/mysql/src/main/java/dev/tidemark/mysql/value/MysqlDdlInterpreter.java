package dev.tidemark.mysql.value;

import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.schema.DdlInterpreter;
import dev.tidemark.spi.schema.Expression;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the columns, checks and indexes of MySQL and MariaDB from their own words. */
public final class MysqlDdlInterpreter implements DdlInterpreter {
    /** Turkish has a dotted and a dotless i, so no other engine folds its letters alike. */
    private static final Pattern CASELESS = Pattern.compile("(?!.*_(turkish|tr)_).*_ci");

    /** Whether a column with these attributes is MariaDB's JSON, which is text with a check. The check may have an earlier name of it. */
    public static boolean checksJson(String attributes) {
        return MysqlTokenizer.of(attributes)
                .after("check")
                .filter(rest -> rest.item().toString().matches("\\(json_valid\\(`(?:[^`]|``)++`\\)\\)"))
                .isPresent();
    }

    /** Passes what follows DEFAULT or ON UPDATE. */
    public static MysqlTokenizer value(MysqlTokenizer given) {
        List<MysqlTokenizer.Token> tokens = new ArrayList<>(given.item().rest());
        while (given.hasMore() && !given.peek().spaced()) {
            tokens.addAll(given.item().rest());
        }
        return new MysqlTokenizer(tokens);
    }

    @Override
    public ColumnTraits column(SchemaObject column) {
        MysqlTokenizer attributes = MysqlTokenizer.of(column.ddl().text());
        boolean json = checksJson(column.ddl().text());
        return new ColumnTraits(
                column.ddl().type().startsWith("tinyint(1)"),
                json,
                comparison(column.column().type().collation()),
                attributes
                        .after("default")
                        .filter(given -> !given.sees("null")
                                && !column.column().defaultValue().exists())
                        .map(given -> clause("", value(given)))
                        .orElse(null),
                attributes.has("on update"),
                attributes
                        .after("generated always as")
                        .map(rest -> clause("", rest.item()))
                        .orElse(null),
                attributes
                        .after("check")
                        .filter(rest -> !json)
                        .map(rest -> clause("CHECK ", rest.item()))
                        .orElse(null));
    }

    private static Clause clause(String start, MysqlTokenizer expression) {
        return new Clause(start + expression, MysqlExpressionParser.parse(expression));
    }

    private static @Nullable TextComparison comparison(String collation) {
        return collation.isEmpty()
                        || (collation.endsWith("_ci")
                                && !CASELESS.matcher(collation).matches())
                ? null
                : new TextComparison(
                        collation.endsWith("_ci"),
                        MysqlCharsets.pads(collation),
                        collation.endsWith("_bin"),
                        collation.matches("(utf8|ascii).*"));
    }

    @Override
    public Clause check(SchemaObject check) {
        MysqlTokenizer tokens = MysqlTokenizer.of(check.ddl().text());
        String text = tokens.toString();
        tokens.take("check");
        return new Clause(
                text,
                tokens.has("not enforced")
                        ? new Expression.Unknown("a check that is not enforced")
                        : MysqlExpressionParser.parse(tokens));
    }

    @Override
    public Optional<IndexTraits> index(SchemaObject object) {
        MysqlTokenizer tokens = MysqlTokenizer.of(object.ddl().text());
        List<MysqlTokenizer> parts = tokens.list();
        boolean isTable = object.is(SchemaObjectKind.TABLE);
        if (isTable
                ? parts.stream().noneMatch(part -> part.mentions("("))
                : !object.index().orElseThrow().parts().isEmpty()) {
            return Optional.empty();
        }
        String kind = isTable ? "UNIQUE" : object.ddl().type();
        IndexTraits.Method method = switch (kind) {
            case "", "UNIQUE" -> tokens.mentions("hash") ? IndexTraits.Method.HASHED : IndexTraits.Method.ORDERED;
            case "FULLTEXT" -> IndexTraits.Method.FULL_TEXT;
            default -> IndexTraits.Method.OTHER;
        };
        String text = portable(kind, parts.stream().map(MysqlTokenizer::toString));
        return Optional.of(new IndexTraits(
                method, parts.stream().map(MysqlDdlInterpreter::part).toList(), text));
    }

    /** An index as it is listed for another engine. A prefix decides what is a duplicate, and in any other index makes no difference. */
    public static String portable(String kind, Stream<String> parts) {
        boolean unique = kind.matches("PRIMARY|UNIQUE");
        return parts.map(MysqlTokenizer::of)
                .map(part -> part.sees("(") ? part : unique ? part.until("desc") : part.item())
                .map(MysqlTokenizer::toString)
                .collect(joining(", ", unique || kind.isEmpty() ? "(" : kind + " (", ")"));
    }

    private static IndexPart part(MysqlTokenizer part) {
        Expression value = MysqlExpressionParser.parse(part.item());
        List<String> prefix = part.names();
        return new IndexPart(value, prefix.isEmpty() ? 0 : Integer.parseInt(prefix.get(0)), part.sees("desc"));
    }
}
