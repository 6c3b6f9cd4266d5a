package dev.tidemark.postgres.translate;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.TableRenameRule;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Chooses the names of translated tables on the target, and of the types and functions that come with them. */
final class TableNameChooser {
    /** By id. An object that is not here gets its name as any other does. */
    final Map<String, TableName> names = new HashMap<>();

    private final TableSelection selection;
    /** Whether other lanes make tables too, whose names this one does not know. */
    private final boolean shared;

    private final boolean folds;
    /** The names of all tables and types, in lower case, with the number of objects that ask for each. */
    private final Map<TableName, Integer> claims = new HashMap<>();

    private final Map<TableName, String> holders = new HashMap<>();

    TableNameChooser(PipelineConfig pipeline, SchemaObjectGraph made, List<SchemaObject> tables, boolean folds) {
        this.selection = pipeline.selection();
        this.shared = pipeline.sources().size() > 1 || selection.merges();
        this.folds = folds;
        tables.forEach(table -> claims.merge(folded(selection.into(table.fullName())), 1, Integer::sum));
        made.all(SchemaObjectKind.ENUM, SchemaObjectKind.FUNCTION)
                .forEach(object -> holders.put(object.fullName(), object.id()));
    }

    private static TableName folded(TableName name) {
        return new TableName(IdentifierRules.folded(name.schema()), IdentifierRules.folded(name.table()));
    }

    /** What `into` spells out stays, and so do the names of tables that differ only in letter case. */
    TableName of(SchemaObject table) {
        TableName to = selection.into(table.fullName());
        TableName lower = folded(to);
        if (!folds || shared || claims.getOrDefault(lower, 0) > 1) {
            return to;
        }
        Optional<TableRenameRule> rule = selection.renamings().stream()
                .filter(any -> any.tables().matches(table.fullName()))
                .findFirst();
        return new TableName(
                rule.filter(given -> !given.schema().contains("{")).isPresent() ? to.schema() : lower.schema(),
                rule.filter(given -> !given.table().contains("{")).isPresent() ? to.table() : lower.table());
    }

    /** A name that must be unique in the schema, for something of one table. */
    String after(String table, String ending) {
        String name = IdentifierRules.POSTGRES.fit(table + "_" + ending);
        return shared ? IdentifierRules.suffixed(name, table) : name;
    }

    /** A type gives way to the tables, and to the one whose place it is about to take. */
    void assign(String id, TableName table, String ending) {
        TableName name = new TableName(table.schema(), after(table.table(), ending));
        while (claims.containsKey(folded(name))
                || !holders.getOrDefault(name, id).equals(id)) {
            name = new TableName(name.schema(), IdentifierRules.suffixed(name.table()));
        }
        claims.put(folded(name), 1);
        names.put(id, name);
    }
}
