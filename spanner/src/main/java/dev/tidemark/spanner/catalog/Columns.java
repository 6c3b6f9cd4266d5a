package dev.tidemark.spanner.catalog;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.sift.NameTracker;
import dev.tidemark.sift.TableColumns;
import java.util.List;
import java.util.Set;

/** Shows a catalog's tables and columns to the {@link NameTracker}. No column can be renamed, and generated ones are not carried. */
public final class Columns {
    private Columns() {}

    /** Only for a catalog that follows the lane's, since any other has other ids. */
    static void observe(Catalog catalog, List<Relation> carried, Selection selection) {
        NameTracker tracker = new NameTracker(selection);
        if (!tracker.isIdle()) {
            tracker.observeAll(of(catalog));
            carried.forEach(table -> tracker.requireKey(table.name(), table.key()));
        }
    }

    public static List<TableColumns> of(Catalog catalog) {
        return catalog.tables().stream()
                .map(table -> new TableColumns(
                        table.id(),
                        table.name(),
                        List.of(),
                        table.fields().stream()
                                .map(field -> new TableColumns.Entry(field.id(), field.name(), Set.of()))
                                .toList()))
                .toList();
    }
}
