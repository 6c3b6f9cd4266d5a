package dev.tidemark.cutover.catalog;

import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.failure.MessageText;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TypeSystem;
import java.util.List;
import java.util.Set;

/** The views, routines, triggers and events that a replica will not get of a source whose tables it translates. */
public final class UntranslatedPrograms {
    private static final Set<CatalogEntryKind> KINDS =
            Set.of(CatalogEntryKind.VIEW, CatalogEntryKind.ROUTINE, CatalogEntryKind.TRIGGER, CatalogEntryKind.EVENT);
    private static final int LONGEST_DEFINITION = 2000;

    private UntranslatedPrograms() {}

    /** A warning for each, with its definition. */
    public static List<PreflightFinding> of(LiveCatalog source, Set<TableName> tables, DatabaseProduct target) {
        DatabaseProduct product = source.product();
        if (product.sharesEngineWith(target)
                || TypeSystem.of(product.engine()).interpreter().isEmpty()) {
            return List.of();
        }
        return source.list(target, tables, Set.of()).entries().stream()
                .filter(entry -> KINDS.contains(entry.kind()))
                .map(entry -> {
                    String definition = SqlDefinitionText.withoutStrings(entry.definition(), product);
                    return PreflightFinding.warning(
                            "Tidemark cannot translate " + MismatchMessages.title(entry, entry.subject()) + ": "
                                    + (definition.length() > LONGEST_DEFINITION
                                            ? definition.substring(0, LONGEST_DEFINITION) + "…"
                                            : definition),
                            "Write its counterpart for the target, and give the cutover --accept "
                                    + MessageText.shellWord(CatalogMismatch.name(entry, entry.subject(), false)));
                })
                .toList();
    }
}
