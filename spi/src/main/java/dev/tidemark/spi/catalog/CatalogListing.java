package dev.tidemark.spi.catalog;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a catalog held at one moment.
 *
 * @param self the role that has read it
 * @param entries a table's columns are in their order
 * @param parents the table of each partition and owned sequence, which is renamed with it
 * @param unseen the kinds that this role may not see all of, each with the statement that lets it
 */
public record CatalogListing(
        DatabaseProduct product,
        String database,
        String self,
        List<CatalogEntry> entries,
        Map<TableName, TableName> parents,
        Map<CatalogEntryKind, String> unseen) {
    public Set<TableName> tables() {
        return entries.stream()
                .filter(entry -> entry.is(CatalogEntryKind.TABLE))
                .map(entry -> entry.subject().name())
                .collect(toSet());
    }
}
