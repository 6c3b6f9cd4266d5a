package dev.tidemark.mysql.cutover;

import static dev.tidemark.mysql.wire.MysqlConnection.name;
import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlForeignKey;
import dev.tidemark.mysql.catalog.MysqlIndex;
import dev.tidemark.mysql.catalog.MysqlPartitioning;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.value.MysqlDdlInterpreter;
import dev.tidemark.mysql.value.MysqlTypeFamily;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.catalog.PortableCatalogTerms;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Lists one table with its columns, keys, indexes and checks. */
final class MysqlTableCatalogEntries {
    private final MysqlTable table;
    private final CatalogObject subject;
    private final boolean portable;
    private final boolean sameProduct;
    private final List<CatalogEntry> entries = new ArrayList<>();

    MysqlTableCatalogEntries(MysqlTable table, DatabaseProduct product, DatabaseProduct peer) {
        this.table = table;
        this.subject = CatalogObject.of(CatalogObject.TABLE, table.name());
        this.portable = !product.sharesEngineWith(peer);
        this.sameProduct = product.equals(peer);
    }

    List<CatalogEntry> list() {
        entries.add(CatalogEntry.of(CatalogEntryKind.TABLE, subject, "", ""));
        table.fields().forEach(this::column);
        table.indexes().forEach(this::index);
        table.references().forEach(this::reference);
        table.checks().forEach((name, clause) -> {
            String constraint = "CONSTRAINT " + name(name) + " " + clause;
            add(CatalogEntryKind.CHECK, name, expression(MysqlTokenizer.of(clause)), constraint);
        });
        // Within the engine it is a setting, and compared as one.
        String partitioning = table.storage().settings().get(MysqlPartitioning.SETTING);
        if (portable && partitioning != null) {
            entries.add(CatalogEntry.of(CatalogEntryKind.PARTITIONING, subject, "key", partitioning));
        }
        return entries;
    }

    private void add(CatalogEntryKind kind, String name, String definition, String clause) {
        String make = "ALTER TABLE " + name(table.name()) + " ADD " + clause;
        entries.add(new CatalogEntry(kind, subject, "", name, "", definition, make, "", true));
    }

    private void add(CatalogEntryKind kind, MysqlColumn field, String definition) {
        entries.add(CatalogEntry.ofColumn(kind, subject, field.name(), definition));
    }

    private void column(MysqlColumn field) {
        MysqlTokenizer attributes = MysqlTokenizer.of(field.attributes());
        Optional<MysqlTokenizer> check = attributes.after("check").map(MysqlTokenizer::item);
        boolean json =
                field.type().family() == MysqlTypeFamily.JSON || MysqlDdlInterpreter.checksJson(field.attributes());
        String type = json && !sameProduct ? "json" : field.type().spelling();
        add(CatalogEntryKind.COLUMN, field, portable ? "" : type);
        if (json) {
            add(CatalogEntryKind.CHECK, field, PortableCatalogTerms.JSON);
        } else {
            check.ifPresent(clause -> entries.add(
                    CatalogEntry.of(CatalogEntryKind.CHECK, subject, field.name(), "CHECK " + expression(clause))));
        }
        if (field.is(MysqlColumn.Flag.NOT_NULL)) {
            add(CatalogEntryKind.NOT_NULL, field, "");
        }
        if (field.is(MysqlColumn.Flag.AUTO_INCREMENT)) {
            add(CatalogEntryKind.DEFAULT, field, PortableCatalogTerms.COUNTER);
        }
        attributes
                .after("default")
                .filter(given -> !given.sees("null"))
                .ifPresent(given -> add(CatalogEntryKind.DEFAULT, field, value(field, given)));
        attributes.after("on update").ifPresent(given -> add(CatalogEntryKind.ON_UPDATE, field, value(field, given)));
        attributes
                .after("generated always as")
                .ifPresent(given -> add(CatalogEntryKind.GENERATED, field, expression(given.item())));
        if (attributes.after("invisible").isPresent()) {
            entries.add(
                    new CatalogEntry(CatalogEntryKind.TYPE, subject, field.name(), "INVISIBLE", "", "", "", "", true));
        }
        String collation = field.collation();
        if (portable && !field.type().labels().isEmpty()) {
            add(CatalogEntryKind.TYPE, field, field.type().declared());
        } else if (!json && !collation.isEmpty() && !(portable && collation.endsWith("_bin"))) {
            String meaning = collation.endsWith("_ci")
                    ? PortableCatalogTerms.IGNORES_CASE
                    : PortableCatalogTerms.SORTS_BY_LANGUAGE;
            add(CatalogEntryKind.COLLATION, field, portable ? meaning : collation);
        }
    }

    /** What follows DEFAULT or ON UPDATE. */
    private String value(MysqlColumn field, MysqlTokenizer given) {
        MysqlTokenizer tokens = MysqlDdlInterpreter.value(given);
        String bare = bare(tokens);
        MysqlTokenizer constant = MysqlTokenizer.of(bare);
        constant.take("b");
        if (bare.matches("(current_timestamp|now)( \\d)?")) {
            return PortableCatalogTerms.NOW;
        } else if (portable && field.type().family() == MysqlTypeFamily.BYTES) {
            return PortableCatalogTerms.computed(tokens.toString());
        } else if (constant.rest().size() == 1 && constant.peek().kind() == MysqlTokenizer.Kind.STRING) {
            return PortableCatalogTerms.constant(constant.peek().value());
        } else if (bare.matches("(- )?[\\d.]+(e[-+]?\\d+)?")) {
            return PortableCatalogTerms.constant(bare.replace(" ", ""));
        }
        return portable ? PortableCatalogTerms.computed(tokens.toString()) : expression(tokens);
    }

    private String expression(MysqlTokenizer tokens) {
        return sameProduct || portable ? tokens.toString() : bare(tokens);
    }

    /** Without what the two products print differently: brackets, letter case, and the character sets of strings. */
    private static String bare(MysqlTokenizer tokens) {
        return tokens.rest().stream()
                .filter(token -> !token.is("(")
                        && !token.is(")")
                        && !(token.kind() == MysqlTokenizer.Kind.WORD
                                && token.value().startsWith("_")))
                .map(token -> token.kind() == MysqlTokenizer.Kind.WORD
                        ? token.value().toLowerCase(Locale.ROOT)
                        : token.toString().strip())
                .collect(joining(" "));
    }

    private void index(MysqlIndex index) {
        boolean unique = index.kind().matches("PRIMARY|UNIQUE");
        List<String> parts = index.parts().stream()
                .map(part -> ((part.column() == 0
                                        ? ""
                                        : name(table.field(part.column()).name())) + " " + part.text())
                        .strip())
                .toList();
        String listed = "(" + String.join(", ", parts) + ")";
        String compared = portable
                ? MysqlDdlInterpreter.portable(index.kind(), parts.stream())
                : ((unique ? "" : index.kind()) + " " + listed).strip();
        String name = index.kind().equals(MysqlIndex.PRIMARY) ? "" : name(index.name()) + " ";
        add(
                unique ? CatalogEntryKind.KEY : CatalogEntryKind.INDEX,
                index.name(),
                compared,
                (index.kind() + " KEY " + name + listed).strip());
    }

    private void reference(MysqlForeignKey key) {
        String definition = "FOREIGN KEY "
                + names(key.columns().stream().map(column -> table.field(column).name())) + " REFERENCES "
                + name(key.parent()) + names(key.referred().stream())
                + (key.onUpdate().isEmpty() ? "" : " ON UPDATE " + key.onUpdate())
                + (key.onDelete().isEmpty() ? "" : " ON DELETE " + key.onDelete());
        add(CatalogEntryKind.FOREIGN_KEY, key.name(), definition, definition);
    }

    private static String names(Stream<String> columns) {
        return columns.map(MysqlConnection::name).collect(joining(", ", "(", ")"));
    }
}
