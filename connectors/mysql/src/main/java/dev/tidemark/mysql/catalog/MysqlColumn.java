package dev.tidemark.mysql.catalog;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.MysqlTypeFamily;
import dev.tidemark.mysql.value.MysqlTypes;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.schema.Column;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column as its table defines it.
 *
 * @param collation empty unless it holds text
 * @param attributes all that follows its type and collation in a definition, but for AUTO_INCREMENT
 * @param constant its default in canonical form, if that is a constant that every engine holds
 * @param fill the same for the value that it gave to the rows that were there when it was added
 */
public record MysqlColumn(
        @JsonProperty("id") int id,
        @JsonProperty("name") String name,
        @JsonProperty("type") MysqlColumnType type,
        @JsonProperty("collation") String collation,
        @JsonProperty("flags") Set<Flag> flags,
        @JsonProperty("attributes") String attributes,
        @JsonProperty("comment") String comment,
        @JsonProperty("constant") @Nullable String constant,
        @JsonProperty("fill") @Nullable String fill) {
    /** What else is true of it. */
    public enum Flag {
        NOT_NULL,
        AUTO_INCREMENT,
        DEFAULT_NOW,
        GENERATED,
        /** The column of a system-versioned table that tells its current rows from its history. */
        ROW_END;

        public static Set<Flag> where(Predicate<Flag> holds) {
            return Stream.of(values()).filter(holds).collect(toSet());
        }
    }

    public boolean is(Flag flag) {
        return flags.contains(flag);
    }

    /** As the column that another definition was of. */
    public MysqlColumn as(int otherId, @Nullable String otherFill) {
        return new MysqlColumn(otherId, name, type, collation, flags, attributes, comment, constant, otherFill);
    }

    public MysqlColumn named(String other) {
        return new MysqlColumn(id, other, type, collation, flags, attributes, comment, constant, fill);
    }

    public MysqlColumn typed(MysqlColumnType otherType, String otherCollation) {
        return new MysqlColumn(id, name, otherType, otherCollation, flags, attributes, comment, constant, fill);
    }

    public MysqlColumn notNull() {
        Set<Flag> more = Flag.where(flag -> is(flag) || flag == Flag.NOT_NULL);
        String text = is(Flag.NOT_NULL) ? attributes : attributes.replaceFirst("^NULL", "NOT NULL");
        return new MysqlColumn(id, name, type, collation, more, text, comment, constant, fill);
    }

    public static List<String> names(List<MysqlColumn> fields) {
        return fields.stream().map(MysqlColumn::name).toList();
    }

    public static List<Column> columns(List<MysqlColumn> fields) {
        return fields.stream().map(MysqlColumn::column).toList();
    }

    public Column column() {
        return new Column(name, MysqlTypes.toModel(type), type.declared(), id, MysqlTypes.ENGINE);
    }

    /** The names, keywords and signs of a generated column's expression. Empty for any other column. */
    public List<MysqlTokenizer.Token> expression() {
        return MysqlTokenizer.of(is(Flag.GENERATED) ? attributes : "")
                .after("generated always as")
                .map(rest -> rest.item().rest())
                .orElse(List.of());
    }

    /**
     * Whether the rows are sure to keep their values when a column gets this definition.
     *
     * @param strict whether the server fails where it would otherwise mend a value
     */
    public boolean keeps(MysqlColumn was, boolean strict) {
        boolean retyped = !type.spelling().equals(was.type.spelling());
        boolean converts = switch (type.family()) {
            // It goes through the session's local time, in which an hour may come twice.
            case TIMESTAMP -> !retyped;
            case DATETIME -> !retyped || strict;
            case ENUM, SET -> strict || type.hasDistinctLabels() || (!retyped && collation.equals(was.collation));
            default -> true;
        };
        return type.holds(was.type)
                && converts
                && keepsCharacters(was)
                && (!is(Flag.NOT_NULL)
                        || was.is(Flag.NOT_NULL)
                        || (strict && type.family() != MysqlTypeFamily.TIMESTAMP))
                && (!is(Flag.AUTO_INCREMENT) || was.is(Flag.AUTO_INCREMENT));
    }

    /** The large types count bytes, of which a character may take more in UTF-8. */
    private boolean keepsCharacters(MysqlColumn was) {
        String from = MysqlCharsets.charset(was.collation);
        String to = MysqlCharsets.charset(collation);
        boolean hasRoom = !type.large()
                || !type.name().equals(was.type.name())
                || type.name().equals("longtext")
                || from.equals("utf8mb3");
        return to.equals(from) || (to.equals("utf8mb4") && hasRoom && type.hasDistinctLabels());
    }
}
