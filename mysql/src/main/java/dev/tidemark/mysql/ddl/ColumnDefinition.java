package dev.tidemark.mysql.ddl;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.mysql.catalog.Constants;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.value.Literal;
import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.ValueType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A column's name, type and attributes, as a statement gives them. */
final class ColumnDefinition {
    private static final Pattern NOW =
            Pattern.compile("(?i)\\(?(current_timestamp|now|localtime(stamp)?)(\\(\\d?\\))?\\)?");

    final String name;
    private final ColumnType given;
    private final SessionSettings settings;
    private final Map<Attribute, String> attributes = new EnumMap<>(Attribute.class);

    private enum Attribute {
        NULLS,
        DEFAULT,
        AUTO_INCREMENT,
        CHARSET,
        COLLATION,
        BINARY
    }

    /** Passes the name and the type. */
    ColumnDefinition(Tokens tokens, SessionSettings settings) {
        this.settings = settings;
        this.name = tokens.next().value();
        // The server chooses the type that holds so much.
        NotUnderstood.unless(!tokens.sees("text (", "blob ("));
        this.given = ColumnType.read(tokens).orElseThrow(NotUnderstood::new);
    }

    void takeAttribute(Tokens tokens) {
        if (tokens.take("not null")) {
            set(Attribute.NULLS, "NOT NULL");
        } else if (tokens.take("null")) {
            set(Attribute.NULLS, "NULL");
        } else if (tokens.take("default")) {
            set(Attribute.DEFAULT, value(tokens));
        } else if (tokens.take("auto_increment")) {
            set(Attribute.AUTO_INCREMENT, "");
        } else if (tokens.take("character set", "char set", "charset")) {
            set(Attribute.CHARSET, word(tokens));
        } else if (tokens.take("collate")) {
            set(Attribute.COLLATION, word(tokens));
        } else if (tokens.take("binary")) {
            set(Attribute.BINARY, "");
        } else if (tokens.take("on update")) {
            NotUnderstood.unless(NOW.matcher(value(tokens)).matches());
        } else if (tokens.take("comment", "srid", "column_format", "storage", "compressed =")) {
            tokens.next();
        } else {
            NotUnderstood.unless(tokens.take("invisible", "visible", "compressed"));
        }
    }

    /** Servers differ in which of two they heed. */
    private void set(Attribute attribute, String value) {
        NotUnderstood.unless(attributes.put(attribute, value) == null);
    }

    private static String word(Tokens tokens) {
        NotUnderstood.unless(!tokens.sees("default"));
        return tokens.next().value();
    }

    /** Passes a constant, a call or an expression in brackets. */
    private static String value(Tokens tokens) {
        List<Tokens.Token> all = tokens.rest();
        tokens.take("-", "+");
        do {
            tokens.item();
        } while (tokens.sees("(") || tokens.peek().kind() == Tokens.Kind.STRING);
        return new Tokens(all.subList(0, all.size() - tokens.rest().size())).toString();
    }

    Elements.NewColumn finish(Charsets charsets, String inherited) {
        boolean jsonIsText = given.family() == Family.JSON && settings.maria();
        String collation = jsonIsText ? "utf8mb4_bin" : given.family().isText() ? collation(charsets, inherited) : "";
        ColumnType type = jsonIsText
                ? new ColumnType("longtext", 0)
                : collation.equals(Charsets.BINARY) ? given.asBytes() : given;
        String value = attributes.getOrDefault(Attribute.DEFAULT, "NULL");
        boolean hasDefault = !value.equalsIgnoreCase("NULL");
        String constant = constant(type, collation, Tokens.of(value));
        boolean now =
                NOW.matcher(value).matches() && (type.family() == Family.DATETIME || type.family() == Family.TIMESTAMP);
        boolean counts = attributes.containsKey(Attribute.AUTO_INCREMENT);
        boolean notNull = counts || "NOT NULL".equals(attributes.get(Attribute.NULLS));
        Set<Field.Flag> flags = Stream.of(Field.Flag.values())
                .filter(flag -> switch (flag) {
                    case NOT_NULL -> notNull;
                    case AUTO_INCREMENT -> counts;
                    case DEFAULT_NOW -> now;
                    case GENERATED -> false;
                })
                .collect(toSet());
        String fill = !hasDefault && notNull ? Constants.implicit(type) : constant;
        // explicit_defaults_for_timestamp decides this, and gives such a column a default too.
        boolean mayRefuseNull = type.family() == Family.TIMESTAMP && !attributes.containsKey(Attribute.NULLS);
        String literal = constant == null ? "" : new Literal(type.family().logical, type).of(constant);
        String text = (notNull ? "NOT NULL" : "NULL")
                + (now
                        ? " DEFAULT CURRENT_TIMESTAMP(" + type.size() + ")"
                        : literal.isEmpty() ? "" : type.large() ? " DEFAULT (" + literal + ")" : " DEFAULT " + literal);
        return new Elements.NewColumn(
                new Field(0, name, type, type.family().isText() ? collation : "", flags, text, "", constant, fill),
                fill == null ? !hasDefault && !notNull && !mayRefuseNull : !counts && survives(fill, collation),
                mayRefuseNull);
    }

    private String collation(Charsets charsets, String inherited) {
        String collation =
                charsets.resolve(attributes.get(Attribute.CHARSET), attributes.get(Attribute.COLLATION), inherited);
        return attributes.containsKey(Attribute.BINARY) && !collation.equals(Charsets.BINARY)
                ? Charsets.charset(collation) + "_bin"
                : collation;
    }

    /** Null unless it is one plain constant. A timestamp would be in the time zone of the statement's session. */
    private @Nullable String constant(ColumnType type, String collation, Tokens value) {
        if (value.sees("(") && type.family() == Family.TEXT) {
            List<Tokens> inner = value.list();
            return inner.size() == 1 && !value.hasMore() ? constant(type, collation, inner.get(0)) : null;
        }
        boolean numeric = type.family().logical != ValueType.Scalar.TEXT;
        String start = numeric && value.take("-") ? "-" : type.family() == Family.BIT && value.take("b") ? "b" : "";
        Tokens.Token token = value.next();
        String text = null;
        if (token.kind() == Tokens.Kind.STRING) {
            text = start.equals(type.family() == Family.BIT ? "b" : "") ? start + token.value() : null;
        } else if (numeric) {
            text = start + (token.is("true") ? "1" : token.is("false") ? "0" : token.value());
            text = token.kind() == Tokens.Kind.WORD ? text : null;
        }
        return text == null
                        || value.hasMore()
                        || type.family() == Family.TIMESTAMP
                        || !survives(text, collation)
                        || !fits(text, type)
                ? null
                : Constants.canonical(type, text);
    }

    /** Whether text comes through the character sets of the session, of the catalog and of the column as it is. */
    private boolean survives(String text, String collation) {
        return Charsets.isCommon(text)
                || (settings.utf8()
                        && collation.startsWith("utf8")
                        && text.chars().noneMatch(c -> Character.isSurrogate((char) c)));
    }

    /** The server cuts off what is too long, and takes the first label that equals a text. */
    private static boolean fits(String text, ColumnType type) {
        return type.family() == Family.TEXT
                ? type.holds(new ColumnType(type.name().equals("char") ? "char" : "varchar", text.length()))
                : type.hasDistinctLabels();
    }
}
