package dev.tidemark.mysql.ddl;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlColumnDefaults;
import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.MysqlLiteralWriter;
import dev.tidemark.mysql.value.MysqlTypeFamily;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.schema.ValueEncoding;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A column's name, type and attributes, as a statement gives them. */
final class MysqlColumnDefinition {
    private static final Pattern NOW =
            Pattern.compile("(?i)\\(?(current_timestamp|now|localtime(stamp)?)(\\(\\d?\\))?\\)?");

    final String name;
    private final MysqlColumnType given;
    private final DdlSessionSettings settings;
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
    MysqlColumnDefinition(MysqlTokenizer tokens, DdlSessionSettings settings) {
        this.settings = settings;
        this.name = tokens.word();
        // The server chooses the type that holds so much.
        UnparsableDdlException.unless(!tokens.sees("text (", "blob ("));
        this.given = MysqlColumnType.read(tokens).orElseThrow(UnparsableDdlException::new);
    }

    void takeAttribute(MysqlTokenizer tokens) {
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
            UnparsableDdlException.unless(NOW.matcher(value(tokens)).matches());
        } else if (tokens.take("comment", "srid", "column_format", "storage", "compressed =")) {
            tokens.next();
        } else {
            UnparsableDdlException.unless(tokens.take("invisible", "visible", "compressed"));
        }
    }

    /** Servers differ in which of two they heed. */
    private void set(Attribute attribute, String value) {
        UnparsableDdlException.unless(attributes.put(attribute, value) == null);
    }

    private static String word(MysqlTokenizer tokens) {
        UnparsableDdlException.unless(!tokens.sees("default"));
        return tokens.word();
    }

    /** Passes a constant, a call or an expression in brackets. */
    private static String value(MysqlTokenizer tokens) {
        List<MysqlTokenizer.Token> all = tokens.rest();
        tokens.take("-", "+");
        do {
            tokens.item();
        } while (tokens.sees("(") || tokens.peek().kind() == MysqlTokenizer.Kind.STRING);
        return new MysqlTokenizer(all.subList(0, all.size() - tokens.rest().size())).toString();
    }

    /**
     * A column that a statement adds or changes.
     *
     * @param certain whether the field's fill is what the rows that exist get
     * @param mayRefuseNull whether it is left to a setting if it allows NULL, as for a timestamp that does not say
     */
    record NewColumn(MysqlColumn field, boolean certain, boolean mayRefuseNull) {}

    NewColumn finish(MysqlCharsets charsets, String inherited) {
        boolean jsonIsText = given.family() == MysqlTypeFamily.JSON && settings.maria();
        String collation = jsonIsText ? "utf8mb4_bin" : given.family().isText() ? collation(charsets, inherited) : "";
        MysqlColumnType type = jsonIsText ? new MysqlColumnType("longtext", 0) : given.in(collation);
        String value = attributes.getOrDefault(Attribute.DEFAULT, "NULL");
        boolean hasDefault = !value.equalsIgnoreCase("NULL");
        String constant = constant(type, collation, MysqlTokenizer.of(value));
        boolean now = NOW.matcher(value).matches()
                && (type.family() == MysqlTypeFamily.DATETIME || type.family() == MysqlTypeFamily.TIMESTAMP);
        boolean counts = attributes.containsKey(Attribute.AUTO_INCREMENT);
        boolean notNull = counts || "NOT NULL".equals(attributes.get(Attribute.NULLS));
        Set<MysqlColumn.Flag> flags = MysqlColumn.Flag.where(flag -> switch (flag) {
            case NOT_NULL -> notNull;
            case AUTO_INCREMENT -> counts;
            case DEFAULT_NOW -> now;
            case GENERATED, ROW_END -> false;
        });
        String fill = !hasDefault && notNull ? MysqlColumnDefaults.implicit(type) : constant;
        // explicit_defaults_for_timestamp decides this, and gives such a column a default too.
        boolean mayRefuseNull = type.family() == MysqlTypeFamily.TIMESTAMP && !attributes.containsKey(Attribute.NULLS);
        String literal = constant == null ? "" : new MysqlLiteralWriter(type.encoding(), type).of(constant);
        String text = (notNull ? "NOT NULL" : "NULL")
                + (now
                        ? " DEFAULT CURRENT_TIMESTAMP(" + type.size() + ")"
                        : literal.isEmpty() ? "" : type.large() ? " DEFAULT (" + literal + ")" : " DEFAULT " + literal)
                + (jsonIsText ? " CHECK (json_valid(" + MysqlConnection.name(name) + "))" : "");
        boolean certain =
                fill == null ? !hasDefault && !notNull && !mayRefuseNull : !counts && survives(fill, collation);
        String own = type.family().isText() ? collation : "";
        return new NewColumn(
                new MysqlColumn(0, name, type, own, flags, text, "", constant, fill), certain, mayRefuseNull);
    }

    private String collation(MysqlCharsets charsets, String inherited) {
        String collation =
                charsets.resolve(attributes.get(Attribute.CHARSET), attributes.get(Attribute.COLLATION), inherited);
        return attributes.containsKey(Attribute.BINARY) && !collation.equals(MysqlCharsets.BINARY)
                ? MysqlCharsets.charset(collation) + "_bin"
                : collation;
    }

    /** Null unless it is one plain constant. A timestamp would be in the time zone of the statement's session. */
    private @Nullable String constant(MysqlColumnType type, String collation, MysqlTokenizer value) {
        if (value.sees("(") && type.family() == MysqlTypeFamily.TEXT) {
            List<MysqlTokenizer> inner = value.list();
            return inner.size() == 1 && !value.hasMore() ? constant(type, collation, inner.get(0)) : null;
        }
        boolean numeric = type.encoding() != ValueEncoding.TEXT;
        String start =
                numeric && value.take("-") ? "-" : type.family() == MysqlTypeFamily.BIT && value.take("b") ? "b" : "";
        MysqlTokenizer.Token token = value.next();
        String text = null;
        if (token.kind() == MysqlTokenizer.Kind.STRING) {
            text = start.equals(type.family() == MysqlTypeFamily.BIT ? "b" : "") ? start + token.value() : null;
        } else if (numeric) {
            text = start + (token.is("true") ? "1" : token.is("false") ? "0" : token.value());
            text = token.kind() == MysqlTokenizer.Kind.WORD ? text : null;
        }
        boolean plain = !value.hasMore() && type.family() != MysqlTypeFamily.TIMESTAMP;
        return text != null && plain && survives(text, collation) && fits(text, type)
                ? MysqlColumnDefaults.canonical(type, text)
                : null;
    }

    /** Whether text comes through the character sets of the session, of the catalog and of the column as it is. */
    private boolean survives(String text, String collation) {
        return MysqlCharsets.isCommon(text)
                || (settings.utf8()
                        && collation.startsWith("utf8")
                        && text.chars().noneMatch(c -> Character.isSurrogate((char) c)));
    }

    /** The server cuts off what is too long, and takes the first label that equals a text. */
    private static boolean fits(String text, MysqlColumnType type) {
        return type.family() == MysqlTypeFamily.TEXT
                ? type.holds(new MysqlColumnType(type.name().equals("char") ? "char" : "varchar", text.length()))
                : type.hasDistinctLabels();
    }
}
