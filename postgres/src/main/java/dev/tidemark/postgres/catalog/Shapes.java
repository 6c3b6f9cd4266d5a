package dev.tidemark.postgres.catalog;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out tables' schemas, from the catalog for a copy and from the log for the stream, so that both agree. */
public record Shapes(Selection selection, boolean logHasGenerated) {

    /** The columns that identify a table's rows in the log. */
    public List<String> key(Relation table) {
        boolean inLog = !table.keyGenerated() || logHasGenerated;
        return inLog ? table.key() : List.of();
    }

    /** Changes when earlier ranges and records of the table no longer match its key. */
    public String keyShape(Relation table) {
        return "(" + (key(table).isEmpty() ? "" : table.keyShape()) + ")";
    }

    public List<Types.Attribute> attributes(Sql sql, Relation table) {
        return Types.attributes(sql, table.oid(), logHasGenerated ? "s" : "");
    }

    /** The schema that a table has now. */
    public Schema current(Sql sql, Catalog catalog, Relation table) {
        List<Types.Attribute> attributes = attributes(sql, table);
        Columns columns = new Columns(selection);
        columns.observe(sql, catalog);
        columns.observeNames(table.id(), attributes);
        return schema(sql, table.name(), table.id(), null, attributes, key(table), catalog.excluded(table, selection));
    }

    /** A schema with the given columns, but for the excluded ones. */
    public static Schema schema(
            Sql sql,
            TableName name,
            String id,
            @Nullable String part,
            List<Types.Attribute> attributes,
            List<String> key,
            Set<String> excluded) {
        List<Types.Attribute> kept = attributes.stream()
                .filter(attribute -> !excluded.contains(attribute.name()))
                .toList();
        List<String> names = kept.stream().map(Types.Attribute::name).toList();
        List<Integer> indexes =
                names.containsAll(key) ? key.stream().map(names::indexOf).toList() : List.of();
        return new Schema(name, id, part, Types.columns(sql, kept), indexes);
    }
}
