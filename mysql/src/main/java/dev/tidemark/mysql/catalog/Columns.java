package dev.tidemark.mysql.catalog;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.sift.NameTracker;
import dev.tidemark.sift.TableColumns;
import java.util.List;

/** Shows a catalog's tables and columns to the {@link NameTracker}. */
public final class Columns {
    private Columns() {}

    /** Only for a catalog that follows the lane's, since any other has other ids. */
    static void observe(Catalog catalog, Selection selection) {
        NameTracker tracker = new NameTracker(selection);
        if (!tracker.isIdle()) {
            tracker.observeAll(of(catalog));
            catalog.tables().stream()
                    .filter(table -> table.carried() && selection.matches(table.name()))
                    .forEach(table -> tracker.requireKey(
                            table.name(), table.key().stream().map(Field::name).toList()));
        }
    }

    public static List<TableColumns> of(Catalog catalog) {
        return catalog.tables().stream()
                .filter(table -> table.shadow() == null && !table.fields().isEmpty())
                .map(table -> new TableColumns(
                        table.id(),
                        table.name(),
                        List.of(),
                        table.fields().stream()
                                .map(field -> new TableColumns.Entry(
                                        field.id(),
                                        field.name(),
                                        table.inputs(field).stream()
                                                .map(Field::name)
                                                .collect(toSet())))
                                .toList()))
                .toList();
    }
}
