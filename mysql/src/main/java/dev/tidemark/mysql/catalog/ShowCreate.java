package dev.tidemark.mysql.catalog;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a table from what {@code SHOW CREATE TABLE} prints, which is all that a user with only SELECT may see of it. */
public final class ShowCreate {
    private final Draft table;
    private final Charsets charsets;

    private ShowCreate(TableName name, Charsets charsets) {
        this.table = new Draft(Relation.unknown("", name));
        this.charsets = charsets;
    }

    public static Relation read(TableName name, String text, long estimatedRows, Charsets charsets) {
        ShowCreate reader = new ShowCreate(name, charsets);
        reader.read(text, estimatedRows);
        return reader.table.done();
    }

    private void read(String text, long estimatedRows) {
        Tokens tokens = Tokens.of(text);
        tokens.take("create table");
        tokens.table("");
        List<Tokens> elements = tokens.list();
        String collation = charsets.resolve(value(tokens, "charset ="), value(tokens, "collate ="), "");
        table.trust = Relation.Trust.CONFIRMED;
        table.storage = new Relation.Storage(
                String.valueOf(value(tokens, "engine =")),
                collation,
                Objects.toString(value(tokens, "comment ="), ""),
                estimatedRows,
                TableOptions.with(TableOptions.after(Map.of(), tokens), Partitioning.of(tokens)));
        if (!tokens.sees("engine =")) {
            // MariaDB does not escape a backtick in the name of a foreign key.
            refuse(
                    "has a definition that cannot be read",
                    "Give its foreign keys names without backticks, or leave it out with `exclude_tables`.");
        } else if (tokens.after("with system versioning").isPresent()) {
            refuse("is system-versioned, so the log shows its history as rows", "Leave it out with `exclude_tables`.");
        } else if (table.storage.engine().equalsIgnoreCase("MRG_MyISAM")) {
            refuse(
                    "shares its rows with other tables, and the log shows a change in only one of them",
                    "Leave it out with `exclude_tables`, and write only to the tables that it is made of.");
        } else if (text.contains(" /* mariadb-5.3 */") || text.contains(" /* 5.5 binary format */")) {
            refuse(
                    "keeps times in a format whose length the log does not give",
                    "ALTER TABLE " + Sql.name(table.name) + " FORCE;");
        }
        for (Tokens element : elements) {
            if (element.peek().kind() == Tokens.Kind.NAME) {
                column(element);
            } else if (table.obstacle == null && element.take("constraint")) {
                constraint(element.next().value(), element);
            } else if (table.obstacle == null && !element.sees("period")) {
                index(element);
            }
        }
    }

    private void refuse(String how, String remedy) {
        table.obstacle = Finding.obstacle("The table " + table.name + " " + how + ".", remedy);
    }

    private static @Nullable String value(Tokens tokens, String phrase) {
        return tokens.after(phrase).map(rest -> rest.next().value()).orElse(null);
    }

    private void column(Tokens tokens) {
        String name = tokens.next().value();
        String word = tokens.peek().value();
        ColumnType type = ColumnType.read(tokens).orElse(null);
        if (type == null) {
            refuse(
                    "has the column " + name + " of the type " + word + ", which Tidemark does not know",
                    "Leave the table out with `exclude_tables`.");
            return;
        }
        tokens.take("compressed");
        String charset = tokens.take("character set") ? tokens.next().value() : null;
        String own = tokens.take("collate") ? tokens.next().value() : null;
        String collation = type.family().isText() ? charsets.resolve(charset, own, table.storage.collation()) : "";
        Tokens given = tokens.after("default").orElse(Tokens.of(""));
        Set<Field.Flag> flags = Map.of(
                        Field.Flag.NOT_NULL, tokens.after("not null").isPresent(),
                        Field.Flag.AUTO_INCREMENT,
                                tokens.after("auto_increment").isPresent(),
                        Field.Flag.GENERATED, tokens.after("generated always").isPresent(),
                        Field.Flag.DEFAULT_NOW, given.sees("current_timestamp", "( now ( ) )"))
                .entrySet()
                .stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .collect(toSet());
        Tokens attributes = new Tokens(tokens.rest().stream()
                .filter(token -> !token.is("auto_increment"))
                .toList());
        table.fields.add(new Field(
                ++table.slots,
                name,
                type,
                collation,
                flags,
                attributes.toString(),
                Objects.toString(value(tokens, "comment"), ""),
                constant(type, given),
                null));
    }

    private static @Nullable String constant(ColumnType type, Tokens given) {
        String start = given.take("-") ? "-" : given.take("b") ? "b" : "";
        Tokens.Token value = given.next();
        return value.kind() == Tokens.Kind.STRING || value.value().matches("[\\d.]+")
                ? Constants.canonical(type, start + value.value())
                : null;
    }

    private void index(Tokens tokens) {
        String kind = tokens.sees("key") ? "" : tokens.next().value();
        tokens.take("key");
        String name = tokens.sees("(") ? Index.PRIMARY : tokens.next().value();
        List<Index.Part> parts = new ArrayList<>();
        for (Tokens part : tokens.list()) {
            if (part.after("without overlaps").isPresent()) {
                refuse("has a key on a period", "Leave it out with `exclude_tables`.");
                return;
            }
            parts.add(
                    new Index.Part(part.sees("(") ? 0 : table.place(part.next().value()) + 1, part.toString()));
        }
        table.indexes.add(new Index(name, kind, parts, tokens.toString()));
    }

    private void constraint(String name, Tokens tokens) {
        if (!tokens.take("foreign key")) {
            table.checks.put(name, tokens.toString());
            return;
        }
        List<Integer> columns =
                tokens.names().stream().map(column -> table.place(column) + 1).toList();
        tokens.take("references");
        table.references.add(new Reference(
                name,
                columns,
                tokens.table(table.name.schema()),
                tokens.names(),
                action(tokens, "on delete"),
                action(tokens, "on update")));
    }

    private static String action(Tokens tokens, String event) {
        return Stream.of(Reference.CASCADE, Reference.SET_NULL)
                .filter(action -> tokens.after(event + " " + action).isPresent())
                .findFirst()
                .orElse("");
    }
}
