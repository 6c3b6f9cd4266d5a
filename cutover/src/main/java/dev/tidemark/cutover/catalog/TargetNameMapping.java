package dev.tidemark.cutover.catalog;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** What a source's objects are called on the target. */
final class TargetNameMapping {
    private final TableSelection selection;
    private final Set<TableName> translated;
    private final Map<TableName, TableName> parents;
    private final Map<TableName, TableName> renamed = new HashMap<>();
    private final Map<String, Set<String>> schemas = new HashMap<>();

    /** {@code translated} are the target's tables, if it is of another engine. */
    TargetNameMapping(CatalogListing source, TableSelection selection, Set<TableName> translated) {
        this.translated = translated;
        this.selection = selection;
        this.parents = source.parents();
        for (CatalogObject subject :
                source.entries().stream().map(CatalogEntry::subject).collect(toSet())) {
            TableName to = nameOf(subject);
            if (subject.is(CatalogObject.TABLE)) {
                schemas.computeIfAbsent(subject.name().schema(), unused -> new TreeSet<>())
                        .add(to.schema());
                renamed.put(subject.name(), to);
            } else if (!subject.name().schema().isEmpty()) {
                renamed.putIfAbsent(subject.name(), to);
            }
        }
        source.entries().stream()
                .filter(entry -> entry.is(CatalogEntryKind.TRIGGER) && entry.isMadeByCutover())
                .forEach(trigger -> renamed.putIfAbsent(
                        new TableName(trigger.subject().name().schema(), trigger.name()),
                        new TableName(nameOf(trigger.subject()).schema(), trigger.name())));
    }

    /** Whether a bare name, in a program of some subject, is that of a table which is no longer beside it under that name. */
    boolean strays(String bare, CatalogObject subject) {
        TableName to = renamed.get(new TableName(subject.name().schema(), bare));
        return to != null && !to.equals(new TableName(nameOf(subject).schema(), bare));
    }

    /** Stands for whatever a schema holds. */
    static TableName anyIn(String schema) {
        return new TableName(schema, "\0");
    }

    /** A schema has as many counterparts as its tables go to. */
    List<CatalogObject> of(CatalogObject subject) {
        if (subject.is(CatalogObject.SCHEMA)) {
            String schema = subject.name().table();
            Set<String> targets = schemas.getOrDefault(
                    schema, Set.of(selection.moved(anyIn(schema)).schema()));
            return targets.stream()
                    .map(name -> CatalogObject.of(CatalogObject.SCHEMA, name))
                    .toList();
        }
        return List.of(new CatalogObject(subject.type(), nameOf(subject), subject.arguments()));
    }

    /** For a name in a definition. One that was not listed stays. */
    TableName of(TableName name) {
        return renamed.getOrDefault(name, name);
    }

    private TableName nameOf(CatalogObject subject) {
        TableName name = subject.name();
        if (name.schema().isEmpty()) {
            return name;
        }
        return subject.is(CatalogObject.TABLE) || parents.containsKey(name) ? table(name) : selection.moved(name);
    }

    private TableName table(TableName name) {
        TableName parent = parents.get(name);
        if (parent == null) {
            return IdentifierRules.among(selection.into(name), translated);
        }
        TableName to = table(parent);
        String rest = name.table().startsWith(parent.table())
                ? name.table().substring(parent.table().length())
                : "_" + name.table();
        return new TableName(
                name.schema().equals(parent.schema()) ? to.schema() : name.schema(),
                to.table().equals(parent.table()) ? name.table() : to.table() + rest);
    }
}
