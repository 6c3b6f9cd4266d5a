package dev.tidemark.mysql.replica;

import static java.util.Objects.requireNonNull;

import dev.tidemark.mysql.wire.Server;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Naming;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Namespace;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * What a source's objects are called on the target. That ignores the letter case of columns and indexes, and may ignore that of
 * tables. A foreign key's or a check's name must be the only one in its database.
 */
final class Names {
    private final Model model;
    private final Selection selection;
    private final Server server;
    private final Map<String, String> byId = new HashMap<>();

    Names(List<Definition> tables, Model model, Selection selection, Server server) {
        this.model = model;
        this.selection = selection;
        this.server = server;
        assign(
                tables.stream()
                        .map(table -> {
                            TableName name = selection.into(table.fullName());
                            return claim(table, server.fold(name).schema(), name.table(), "");
                        })
                        .toList(),
                name -> server.fold(new TableName("", name)).table());
        assign(
                tables.stream()
                        .flatMap(table -> model.source.members(table.id()).stream())
                        .map(column ->
                                claim(column, requireNonNull(column.parent()), Naming.MYSQL.column(column.name()), ""))
                        .toList(),
                Names::caseless);
    }

    private void assign(List<Namespace.Claim> claims, UnaryOperator<String> fold) {
        byId.putAll(Namespace.assign(claims, fold));
    }

    private Namespace.Claim claim(Definition object, Object scope, String name, String table) {
        String held = Optional.ofNullable(model.made.find(object.id()))
                .map(Definition::name)
                .orElse("");
        return new Namespace.Claim(object.id(), scope, name, table, held);
    }

    private static String caseless(String name) {
        return name.replace('İ', 'i').toLowerCase(Locale.ROOT);
    }

    TableName table(Definition table) {
        return new TableName(selection.into(table.fullName()).schema(), requireNonNull(byId.get(table.id())));
    }

    String column(Definition column) {
        return requireNonNull(byId.get(column.id()));
    }

    String column(Definition table, String name) {
        return model.source.member(table.id(), name).map(this::column).orElse(name);
    }

    /** In parentheses. */
    String columns(Definition table, List<String> names) {
        return Clause.names(names.stream().map(name -> column(table, name)).toList());
    }

    /** Gives the indexes, checks and foreign keys among some objects names that differ. */
    void separateParts(Inventory wanted) {
        List<Definition> parts = wanted.all().stream()
                .filter(part -> part.has(Blueprint.SORT))
                .sorted(Kind.ORDER)
                .toList();
        assign(
                parts.stream()
                        .map(part -> claim(part, wanted.require(part.parent())))
                        .toList(),
                Names::caseless);
        parts.forEach(part -> wanted.put(part.named(new TableName("", requireNonNull(byId.get(part.id()))))));
    }

    /** MariaDB names a check in its table, and MySQL in its database. */
    private Namespace.Claim claim(Definition part, Definition table) {
        String sort = part.trait(Blueprint.SORT);
        boolean inDatabase = sort.equals(Blueprint.FOREIGN_KEY) || (!sort.equals("INDEX") && !server.maria());
        boolean reserved = part.name().matches("(?i)PRIMARY|GEN_CLUST_INDEX");
        return claim(
                part,
                List.of(sort, inDatabase ? server.fold(table.fullName()).schema() : table.id()),
                reserved ? Naming.suffixed(part.name()) : part.name(),
                table.name());
    }
}
