package dev.tidemark.mysql.cutover;

import static java.util.stream.Collectors.joining;

import dev.tidemark.catalog.Entry;
import dev.tidemark.catalog.Kind;
import dev.tidemark.catalog.Portable;
import dev.tidemark.catalog.Product;
import dev.tidemark.catalog.Subject;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Index;
import dev.tidemark.mysql.catalog.Partitioning;
import dev.tidemark.mysql.catalog.Reference;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Lists one table with its columns, keys, indexes and checks. */
final class TableEntries {
    private final Relation table;
    private final Subject subject;
    private final boolean portable;
    private final boolean sameProduct;
    private final List<Entry> entries = new ArrayList<>();

    TableEntries(Relation table, Product product, Product peer) {
        this.table = table;
        this.subject = Subject.of(Subject.TABLE, table.name());
        this.portable = !product.sharesEngineWith(peer);
        this.sameProduct = product == peer;
    }

    List<Entry> list() {
        entries.add(Entry.of(Kind.TABLE, subject, "", ""));
        table.fields().forEach(this::column);
        table.indexes().forEach(this::index);
        table.references().forEach(this::reference);
        table.checks().forEach((name, clause) -> {
            add(Kind.CHECK, name, expression(Tokens.of(clause)), "CONSTRAINT " + Sql.name(name) + " " + clause);
        });
        // Within the engine it is a setting, and compared as one.
        Optional.ofNullable(table.storage().settings().get(Partitioning.SETTING))
                .filter(partitioning -> portable)
                .ifPresent(partitioning -> entries.add(Entry.of(Kind.PARTITIONING, subject, "key", partitioning)));
        return entries;
    }

    private void add(Kind kind, String name, String definition, String clause) {
        String make = "ALTER TABLE " + Sql.name(table.name()) + " ADD " + clause;
        entries.add(new Entry(kind, subject, "", name, "", definition, make, "", true));
    }

    private void add(Kind kind, Field field, String definition) {
        entries.add(Entry.ofColumn(kind, subject, field.name(), definition));
    }

    private void column(Field field) {
        Tokens attributes = Tokens.of(field.attributes());
        Optional<Tokens> check = attributes.after("check").map(Tokens::item);
        // MariaDB's JSON is text with this check.
        boolean json = field.type().family() == Family.JSON
                || check.filter(clause -> clause.toString().equals("(json_valid(" + Sql.name(field.name()) + "))"))
                        .isPresent();
        add(
                Kind.COLUMN,
                field,
                portable ? "" : json && !sameProduct ? "json" : field.type().spelling());
        if (json) {
            add(Kind.CHECK, field, Portable.JSON);
        } else {
            check.ifPresent(
                    clause -> entries.add(Entry.of(Kind.CHECK, subject, field.name(), "CHECK " + expression(clause))));
        }
        if (field.is(Field.Flag.NOT_NULL)) {
            add(Kind.NOT_NULL, field, "");
        }
        if (field.is(Field.Flag.AUTO_INCREMENT)) {
            add(Kind.DEFAULT, field, Portable.COUNTER);
        }
        attributes
                .after("default")
                .filter(given -> !given.sees("null"))
                .ifPresent(given -> add(Kind.DEFAULT, field, value(given)));
        attributes.after("on update").ifPresent(given -> add(Kind.ON_UPDATE, field, value(given)));
        attributes
                .after("generated always as")
                .ifPresent(given -> add(Kind.GENERATED, field, expression(given.item())));
        if (attributes.after("invisible").isPresent()) {
            entries.add(new Entry(Kind.TYPE, subject, field.name(), "INVISIBLE", "", "", "", "", true));
        }
        if (portable && !field.type().labels().isEmpty()) {
            add(Kind.TYPE, field, field.type().declared());
        } else if (!json
                && !field.collation().isEmpty()
                && !(portable && field.collation().endsWith("_bin"))) {
            add(
                    Kind.COLLATION,
                    field,
                    !portable
                            ? field.collation()
                            : field.collation().endsWith("_ci") ? Portable.IGNORES_CASE : Portable.SORTS_BY_LANGUAGE);
        }
    }

    /** What follows DEFAULT or ON UPDATE. */
    private String value(Tokens given) {
        if (given.sees("current_timestamp", "( now ( ) )")) {
            return Portable.NOW;
        }
        List<Tokens.Token> tokens = new ArrayList<>(given.item().rest());
        while (given.hasMore() && !given.peek().spaced()) {
            tokens.addAll(given.item().rest());
        }
        String bare = bare(new Tokens(tokens));
        Tokens constant = Tokens.of(bare);
        constant.take("b");
        if (constant.rest().size() == 1 && constant.peek().kind() == Tokens.Kind.STRING) {
            return Portable.constant(constant.peek().value());
        }
        return bare.matches("(- )?[\\d.]+(e[-+]?\\d+)?")
                ? Portable.constant(bare.replace(" ", ""))
                : expression(new Tokens(tokens));
    }

    private String expression(Tokens tokens) {
        return sameProduct || portable ? tokens.toString() : bare(tokens);
    }

    /** Without what the two products print differently: brackets, letter case, and the character sets of strings. */
    private static String bare(Tokens tokens) {
        return tokens.rest().stream()
                .filter(token -> !token.is("(")
                        && !token.is(")")
                        && !(token.kind() == Tokens.Kind.WORD && token.value().startsWith("_")))
                .map(token -> token.kind() == Tokens.Kind.WORD
                        ? token.value().toLowerCase(Locale.ROOT)
                        : token.toString().strip())
                .collect(joining(" "));
    }

    /** The length of a prefix decides what is a duplicate. In another engine's ordinary index it makes no difference. */
    private void index(Index index) {
        boolean unique = index.kind().matches("PRIMARY|UNIQUE");
        String sort = unique || index.kind().isEmpty() ? "" : index.kind() + " ";
        String parts =
                index.parts().stream().map(part -> part(part, part.text())).collect(joining(", ", "(", ")"));
        String compared = index.parts().stream()
                .map(part -> part(
                        part,
                        portable && part.column() > 0
                                ? part.text().replaceAll(unique ? " ?DESC" : ".*", "")
                                : part.text()))
                .collect(joining(", ", "(", ")"));
        add(
                unique ? Kind.KEY : Kind.INDEX,
                index.name(),
                sort + compared,
                index.kind().equals(Index.PRIMARY)
                        ? "PRIMARY KEY " + parts
                        : (index.kind() + " KEY " + Sql.name(index.name()) + " " + parts).strip());
    }

    private String part(Index.Part part, String text) {
        return ((part.column() == 0 ? "" : Sql.name(table.field(part.column()).name())) + " " + text).strip();
    }

    private void reference(Reference key) {
        String definition = "FOREIGN KEY "
                + names(key.columns().stream().map(column -> table.field(column).name())) + " REFERENCES "
                + Sql.name(key.parent()) + names(key.referred().stream())
                + (key.onUpdate().isEmpty() ? "" : " ON UPDATE " + key.onUpdate())
                + (key.onDelete().isEmpty() ? "" : " ON DELETE " + key.onDelete());
        add(Kind.FOREIGN_KEY, key.name(), definition, definition);
    }

    private static String names(Stream<String> columns) {
        return columns.map(Sql::name).collect(joining(", ", "(", ")"));
    }
}
