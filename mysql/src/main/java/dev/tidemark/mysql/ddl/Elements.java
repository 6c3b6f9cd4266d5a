package dev.tidemark.mysql.ddl;

import static java.util.stream.Collectors.toSet;

import com.alibaba.druid.DbType;
import com.alibaba.druid.sql.SQLUtils;
import com.alibaba.druid.sql.ast.SQLExpr;
import com.alibaba.druid.sql.ast.SQLName;
import com.alibaba.druid.sql.ast.expr.SQLBinaryExpr;
import com.alibaba.druid.sql.ast.expr.SQLBooleanExpr;
import com.alibaba.druid.sql.ast.expr.SQLCharExpr;
import com.alibaba.druid.sql.ast.expr.SQLNullExpr;
import com.alibaba.druid.sql.ast.expr.SQLNumericLiteralExpr;
import com.alibaba.druid.sql.ast.statement.SQLCharacterDataType;
import com.alibaba.druid.sql.ast.statement.SQLColumnDefinition;
import com.alibaba.druid.sql.ast.statement.SQLColumnPrimaryKey;
import com.alibaba.druid.sql.ast.statement.SQLColumnReference;
import com.alibaba.druid.sql.ast.statement.SQLColumnUniqueKey;
import com.alibaba.druid.sql.ast.statement.SQLCreateTableStatement;
import com.alibaba.druid.sql.ast.statement.SQLForeignKeyImpl;
import com.alibaba.druid.sql.ast.statement.SQLNullConstraint;
import com.alibaba.druid.sql.ast.statement.SQLTableElement;
import com.alibaba.druid.sql.dialect.mysql.ast.MySqlPrimaryKey;
import com.alibaba.druid.sql.dialect.mysql.ast.MysqlForeignKey;
import dev.tidemark.mysql.catalog.Constants;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Reference;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.value.Literal;
import dev.tidemark.mysql.wire.Server;
import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.TableName;
import dev.tidemark.row.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses the columns and keys that a statement defines, with Druid. It gets them one at a time, so that what it does not
 * know of the rest does no harm.
 */
final class Elements {
    private static final Pattern NOW =
            Pattern.compile("(?i)\\(?(current_timestamp|now|localtime(stamp)?)(\\(\\d?\\))?\\)?");

    private final Dictionary dictionary;
    private final String database;

    /** What a definition adds to a table. */
    sealed interface Element {}

    /** {@code certain} tells whether the field's fill is what the rows that exist get. */
    record NewColumn(Field field, boolean certain) implements Element {}

    /** A primary key: the length and direction of each column by its name. */
    record NewKey(Map<String, String> parts) implements Element {}

    record NewUnique() implements Element {}

    /** The name is empty if the server chooses it. */
    record NewReference(List<String> columns, Reference key) implements Element {}

    /** {@code database} is that of the table. */
    Elements(Dictionary dictionary, String database) {
        this.dictionary = dictionary;
        this.database = database;
    }

    /** Other indexes, and checks, are left to the catalog. */
    List<Element> parse(Tokens tokens, String collation) {
        boolean constraint = tokens.take("constraint");
        tokens.take("if not exists");
        String name = constraint && !tokens.sees("primary", "foreign", "unique", "check")
                ? tokens.next().value()
                : "";
        if (tokens.sees("unique")) {
            return List.of(new NewUnique());
        } else if (tokens.sees(
                "check", "key", "index", "fulltext", "spatial", "vector key", "vector index", "period for")) {
            return List.of();
        } else if (tokens.sees("primary key") && druid(tokens.toString()) instanceof MySqlPrimaryKey key) {
            Map<String, String> parts = new LinkedHashMap<>();
            key.getColumns().stream()
                    .map(part -> Tokens.of(part.toString()))
                    .forEach(part -> parts.put(part.next().value(), part.take("asc") ? "" : part.toString()));
            return List.of(new NewKey(parts));
        } else if (tokens.sees("foreign key") && druid(tokens.toString()) instanceof MysqlForeignKey key) {
            boolean byIndex = name.isEmpty()
                    && key.getIndexName() != null
                    && dictionary.scope.server().maria();
            return List.of(reference(
                    byIndex ? name(key.getIndexName()) : name,
                    names(key.getReferencingColumns()),
                    key.getReferencedTableName(),
                    key.getReferencedColumns(),
                    key.getOnDelete(),
                    key.getOnUpdate()));
        }
        return column(tokens, collation);
    }

    private static SQLTableElement druid(String element) {
        try {
            SQLCreateTableStatement table = (SQLCreateTableStatement)
                    SQLUtils.parseSingleStatement("CREATE TABLE t (" + element + ")", DbType.mysql);
            NotUnderstood.unless(table.getTableElementList().size() == 1);
            return table.getTableElementList().get(0);
        } catch (RuntimeException e) {
            throw new NotUnderstood();
        }
    }

    private static String name(SQLName name) {
        return Tokens.of(name.toString()).next().value();
    }

    private static List<String> names(List<SQLName> names) {
        return names.stream().map(Elements::name).toList();
    }

    private NewReference reference(
            String name,
            List<String> columns,
            SQLName parent,
            List<SQLName> referred,
            SQLForeignKeyImpl.@Nullable Option onDelete,
            SQLForeignKeyImpl.@Nullable Option onUpdate) {
        NotUnderstood.unless(referred.size() == columns.size());
        TableName table =
                dictionary.scope.server().fold(Tokens.of(parent.toString()).table(database));
        return new NewReference(
                columns, new Reference(name, List.of(), table, names(referred), action(onDelete), action(onUpdate)));
    }

    private static String action(SQLForeignKeyImpl.@Nullable Option option) {
        return option == SQLForeignKeyImpl.Option.CASCADE
                ? Reference.CASCADE
                : option == SQLForeignKeyImpl.Option.SET_NULL ? Reference.SET_NULL : "";
    }

    private List<Element> column(Tokens tokens, String inherited) {
        String name = tokens.next().value();
        if (tokens.take("serial")) {
            throw new NotUnderstood();
        }
        boolean sizedLarge = tokens.sees("text (", "blob (");
        ColumnType type = ColumnType.read(tokens).filter(found -> !sizedLarge).orElseThrow(NotUnderstood::new);
        // The type stands for all types, since Druid takes a character set only after some.
        if (!(druid("c varchar(1) " + withoutOptions(tokens)) instanceof SQLColumnDefinition column)
                || column.getAsExpr() != null
                || column.getGeneratedAlwaysAs() != null) {
            throw new NotUnderstood();
        }
        List<Element> elements = new ArrayList<>(List.of(field(name, type, column, inherited)));
        Server server = dictionary.scope.server();
        for (Object constraint : column.getConstraints()) {
            if (constraint instanceof SQLColumnPrimaryKey) {
                elements.add(new NewKey(Map.of(name, "")));
            } else if (constraint instanceof SQLColumnUniqueKey) {
                elements.add(new NewUnique());
            } else if (constraint instanceof SQLColumnReference key && (server.maria() || server.version() >= 90000)) {
                elements.add(reference(
                        "", List.of(name), key.getTable(), key.getColumns(), key.getOnDelete(), key.getOnUpdate()));
            }
        }
        return elements;
    }

    /** Leaves out what rows do not depend on, and Druid does not know. */
    private static String withoutOptions(Tokens tokens) {
        List<Tokens.Token> kept = new ArrayList<>();
        while (tokens.hasMore()) {
            if (tokens.take("srid", "comment", "column_format", "storage", "check")) {
                tokens.item();
            } else if (!tokens.take("invisible", "visible", "compressed")) {
                kept.addAll(tokens.item().rest());
            }
        }
        return new Tokens(kept).toString();
    }

    private NewColumn field(String name, ColumnType given, SQLColumnDefinition column, String inherited) {
        boolean jsonIsText =
                given.family() == Family.JSON && dictionary.scope.server().maria();
        String collation = jsonIsText ? "utf8mb4_bin" : given.family().isText() ? collation(column, inherited) : "";
        ColumnType type = jsonIsText
                ? new ColumnType("longtext", 0)
                : collation.equals(Charsets.BINARY) ? given.asBytes() : given;
        SQLExpr value = column.getDefaultExpr() instanceof SQLNullExpr ? null : column.getDefaultExpr();
        String constant = constant(type, value);
        boolean now = value != null
                && NOW.matcher(value.toString()).matches()
                && (type.family() == Family.DATETIME || type.family() == Family.TIMESTAMP);
        boolean notNull = column.containsNotNullConstraint() || column.isAutoIncrement() || column.isPrimaryKey();
        Set<Field.Flag> flags = Stream.of(Field.Flag.values())
                .filter(flag -> switch (flag) {
                    case NOT_NULL -> notNull;
                    case AUTO_INCREMENT -> column.isAutoIncrement();
                    case DEFAULT_NOW -> now;
                    case GENERATED -> false;
                })
                .collect(toSet());
        String fill = value == null && notNull ? Constants.implicit(type) : constant;
        // Some servers give a timestamp a default by themselves.
        boolean nulls = value == null
                && !notNull
                && (type.family() != Family.TIMESTAMP
                        || column.getConstraints().stream().anyMatch(SQLNullConstraint.class::isInstance));
        String literal = constant == null ? "" : new Literal(type.family().logical, type).of(constant);
        String attributes = (notNull ? "NOT NULL" : "NULL")
                + (now
                        ? " DEFAULT CURRENT_TIMESTAMP(" + type.size() + ")"
                        : literal.isEmpty() ? "" : type.large() ? " DEFAULT (" + literal + ")" : " DEFAULT " + literal);
        return new NewColumn(
                new Field(
                        0, name, type, type.family().isText() ? collation : "", flags, attributes, "", constant, fill),
                nulls || (fill != null && !column.isAutoIncrement()));
    }

    private String collation(SQLColumnDefinition column, String inherited) {
        SQLCharacterDataType text = (SQLCharacterDataType) column.getDataType();
        String charset = word(text.getCharSetName(), column.getCharsetExpr());
        String collation =
                dictionary.charsets.resolve(charset, word(text.getCollate(), column.getCollateExpr()), inherited);
        return text.isHasBinary() && !collation.equals(Charsets.BINARY)
                ? Charsets.charset(collation) + "_bin"
                : collation;
    }

    private static @Nullable String word(@Nullable String inType, @Nullable SQLExpr later) {
        String text = later == null ? inType : later.toString();
        return text == null ? null : Tokens.of(text).next().value();
    }

    /** A timestamp would be in the time zone of the statement's session. */
    private static @Nullable String constant(ColumnType type, @Nullable SQLExpr value) {
        boolean numeric = type.family().logical != ValueType.Scalar.TEXT;
        String text = null;
        if (value instanceof SQLCharExpr string && type.family() != Family.BIT) {
            text = string.getText();
        } else if (value instanceof SQLNumericLiteralExpr && numeric) {
            text = value.toString();
        } else if (value instanceof SQLBooleanExpr truth && numeric) {
            text = truth.getBooleanValue() ? "1" : "0";
        } else if (value instanceof SQLBinaryExpr bits && type.family() == Family.BIT) {
            text = "b" + bits.getText();
        }
        return text == null || type.family() == Family.TIMESTAMP ? null : Constants.canonical(type, text);
    }
}
