package dev.tidemark.cutover.catalog;

import static java.util.stream.Collectors.joining;

import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Definitions as servers print them. */
final class SqlDefinitionText {
    private static final String NAME = "\"(?:[^\"]|\"\")*+\"|`(?:[^`]|``)*+`|[\\p{L}_][\\p{L}\\w$]*+";
    private static final Pattern PART = Pattern.compile(NAME);

    /** A constant that names an object, another constant, a name with its qualifiers, a number, or a sign. */
    private static final Pattern TOKEN = Pattern.compile(
            "'((?:[^']|'')*+)'(?=::reg)|'(?:[^']|'')*+'|((?:%1$s)(?:\\.(?:%1$s))*+)|\\d[\\w.]*+|\\S".formatted(NAME));

    /** The same where strings have escapes, and a program keeps its comments. */
    private static final Pattern ESCAPING_TOKEN =
            Pattern.compile("/\\*(?![M!])(?s:.*?)\\*/|(?:#|--\\s).*+|'(?:[^'\\\\]|\\\\(?s:.)|'')*+'|" + TOKEN);

    private SqlDefinitionText() {}

    private static Pattern token(DatabaseProduct product) {
        return product.hasEscapes() ? ESCAPING_TOKEN : TOKEN;
    }

    /** {@code parts} is empty unless it is a name. */
    private record Token(String text, List<String> parts) {
        static Token of(MatchResult match) {
            String name =
                    match.group(1) != null ? match.group(1).replace("''", "'") : Objects.toString(match.group(2), "");
            Stream<String> parts = PART.matcher(name).results().map(part -> unquote(part.group()));
            return new Token(match.group(), parts.toList());
        }

        Token renamed(UnaryOperator<TableName> names) {
            if (parts.size() < 2) {
                return this;
            }
            TableName to = names.apply(new TableName(parts.get(0), parts.get(1)));
            List<String> all = new ArrayList<>(List.of(to.schema(), to.table()));
            all.addAll(parts.subList(2, parts.size()));
            return new Token(text, all);
        }

        Token folded() {
            return new Token(text, parts.stream().map(IdentifierRules::unquoted).toList());
        }

        /** PostgreSQL puts its table before a column's name only up to version 15. */
        boolean matches(Token other) {
            return (parts.isEmpty() || other.parts.isEmpty())
                    ? text.equals(other.text)
                    : (parts.equals(other.parts) || qualifies(other) || other.qualifies(this));
        }

        private boolean qualifies(Token bare) {
            return parts.size() == 2 && bare.parts.equals(parts.subList(1, 2));
        }
    }

    private static String unquote(String name) {
        String mark = name.substring(0, 1);
        return mark.matches("[\"`]") ? name.substring(1, name.length() - 1).replace(mark + mark, mark) : name;
    }

    private static List<Token> tokens(String text, DatabaseProduct product) {
        return token(product).matcher(text).results().map(Token::of).toList();
    }

    /** Whether a target's definition is a source's, but for the pipeline's names and for what servers print in several ways. */
    static boolean same(String source, String target, UnaryOperator<TableName> names, DatabaseProduct product) {
        return same(
                tokens(source, product).stream()
                        .map(token -> token.renamed(names))
                        .toList(),
                tokens(source, product),
                tokens(target, product));
    }

    /** The same for definitions that are listed for another engine, whose names may have been translated. */
    static boolean sameInAnotherEngine(String source, String target, UnaryOperator<TableName> names) {
        List<Token> wanted = TOKEN.matcher(source)
                .results()
                .map(match -> Token.of(match).renamed(names).folded())
                .toList();
        return same(
                wanted,
                wanted,
                TOKEN.matcher(target)
                        .results()
                        .map(match -> Token.of(match).folded())
                        .toList());
    }

    private static boolean same(List<Token> renamed, List<Token> wanted, List<Token> found) {
        int left = 0;
        int right = 0;
        while (left < wanted.size() || right < found.size()) {
            if (left < wanted.size()
                    && right < found.size()
                    && renamed.get(left).matches(found.get(right))) {
                left++;
                right++;
            } else if (isLabel(wanted, left)) {
                left += 2;
            } else if (isLabel(found, right)) {
                right += 2;
            } else if (left > 0 && right < found.size() && wanted.get(left - 1).qualifies(found.get(right))) {
                // A renamed table has its old name as an alias.
                right++;
            } else {
                return false;
            }
        }
        return true;
    }

    /** A server may add a label to a query's column when it reads its own text again. */
    private static boolean isLabel(List<Token> tokens, int place) {
        return place > 0
                && place + 2 < tokens.size()
                && tokens.get(place).text().equals("AS")
                && tokens.get(place + 2).text().matches(",|;|\\)|FROM|WHERE|UNION|EXCEPT|INTERSECT");
    }

    /** The same text with the target's names. */
    static String renamed(String text, UnaryOperator<TableName> names, DatabaseProduct product) {
        return token(product).matcher(text).replaceAll(match -> {
            Token token = Token.of(match);
            List<String> parts = token.renamed(names).parts();
            String name = parts.stream().map(product::quote).collect(joining("."));
            return Matcher.quoteReplacement(
                    parts.equals(token.parts())
                            ? token.text()
                            : token.text().startsWith("'") ? "'" + name.replace("'", "''") + "'" : name);
        });
    }

    /** The last part of each name in it. */
    static List<String> names(String text, DatabaseProduct product) {
        return tokens(text, product).stream()
                .filter(token -> !token.parts().isEmpty())
                .map(token -> token.parts().get(token.parts().size() - 1))
                .toList();
    }

    /** On one line, without its strings and comments, which may hold secrets. */
    static String withoutStrings(String text, DatabaseProduct product) {
        return token(product)
                .matcher(text)
                .replaceAll(match -> match.group().matches("(?s)['\"].*")
                        ? "'…'"
                        : match.group().matches("(?s)(/\\*|#|--).*") ? "" : Matcher.quoteReplacement(match.group()))
                .replaceAll("\\s+", " ")
                .strip();
    }
}
