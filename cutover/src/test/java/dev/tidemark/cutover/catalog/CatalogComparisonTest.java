package dev.tidemark.cutover.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.runtime.config.PipelineFileParser;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CatalogComparisonTest {
    /** No connector has it, so the comparison can know nothing of it. */
    private static final DatabaseProduct PRODUCT = new DatabaseProduct("Other", "other", "\"", false);

    private static final CatalogObject ORDERS =
            CatalogObject.of(CatalogObject.TABLE, new TableName("public", "orders"));
    private static final CatalogEntry TRIGGER =
            CatalogEntry.of(CatalogEntryKind.TRIGGER, ORDERS, "audit", "CALL notify('s3cret')");

    private TableSelection selection = TableSelection.EVERYTHING;
    private Map<CatalogEntryKind, String> unseenOnTarget = Map.of();

    private static List<CatalogEntry> table(CatalogObject table, String columns, CatalogEntry... more) {
        List<CatalogEntry> entries = new ArrayList<>(List.of(more));
        entries.add(CatalogEntry.of(CatalogEntryKind.TABLE, table, "", ""));
        Stream.of(columns.split(" ", -1))
                .forEach(column -> entries.add(CatalogEntry.ofColumn(CatalogEntryKind.COLUMN, table, column, "int")));
        return entries;
    }

    private static CatalogListing listing(List<CatalogEntry> entries, Map<CatalogEntryKind, String> unseen) {
        List<CatalogEntry> all = new ArrayList<>(entries);
        all.add(CatalogEntry.of(CatalogEntryKind.ROLE, CatalogObject.of(CatalogObject.ROLE, "tidemark"), "", ""));
        return new CatalogListing(PRODUCT, "shop", "tidemark", all, Map.of(), unseen);
    }

    private List<CatalogMismatch> compare(List<CatalogEntry> source, List<CatalogEntry> target) {
        return new CatalogComparison(
                        List.of(listing(source, Map.of())),
                        listing(target, unseenOnTarget),
                        new CatalogMender(selection, true, Set.of(), ""))
                .run();
    }

    private List<String> names(List<CatalogEntry> source, List<CatalogEntry> target) {
        return compare(source, target).stream()
                .map(mismatch -> mismatch.names().get(0))
                .toList();
    }

    private static CatalogEntry index(CatalogObject table, String name, String definition) {
        return CatalogEntry.of(CatalogEntryKind.INDEX, table, name, definition);
    }

    @Test
    void anIndexCountsByItsDefinitionAndNotByItsName() {
        List<CatalogEntry> source = table(ORDERS, "id n", index(ORDERS, "a", "(n)"));
        assertThat(names(source, table(ORDERS, "id n", index(ORDERS, "b", "(n)"))))
                .isEmpty();
        assertThat(names(source, table(ORDERS, "id n", index(ORDERS, "a", "(id)"))))
                .containsExactly("index:public.orders.a");
    }

    @Test
    void thePartsOfWhatIsMissingAreNotNamedBesideIt() {
        CatalogEntry notNull = CatalogEntry.ofColumn(CatalogEntryKind.NOT_NULL, ORDERS, "n", "");
        assertThat(names(table(ORDERS, "id n", TRIGGER), List.of())).containsExactly("table:public.orders");
        assertThat(names(table(ORDERS, "id n", notNull), table(ORDERS, "id")))
                .containsExactly("column:public.orders.n");
    }

    @Test
    void theOrderOfTheSharedColumnsCounts() {
        assertThat(names(table(ORDERS, "id n"), table(ORDERS, "n id"))).containsExactly("column-order:public.orders");
        assertThat(names(table(ORDERS, "id n"), table(ORDERS, "id own n"))).isEmpty();
    }

    @Test
    void whatOnlyTheTargetHasBlocksIfItOpensAndWarnsIfItRestricts() {
        CatalogEntry check = CatalogEntry.of(CatalogEntryKind.CHECK, ORDERS, "positive", "(id > 0)");
        List<CatalogMismatch> found =
                compare(table(ORDERS, "id"), table(ORDERS, "id", TRIGGER, check, index(ORDERS, "own", "(id)")));
        assertThat(found)
                .extracting(mismatch -> mismatch.names().get(0) + " " + mismatch.blocks())
                .containsExactly("extra-trigger:public.orders.audit true", "extra-check:public.orders.positive false");
    }

    @Test
    void aDefinitionThatMayHoldASecretIsNotShown() {
        assertThat(compare(table(ORDERS, "id", TRIGGER), table(ORDERS, "id")))
                .singleElement()
                .asString()
                .contains("The target lacks the trigger audit of the table public.orders")
                .doesNotContain("s3cret");
    }

    @Test
    void whatTheRoleCannotSeeIsNeverTakenForEqualOrForMissing() {
        unseenOnTarget = Map.of(CatalogEntryKind.TRIGGER, "GRANT TRIGGER");
        assertThat(names(table(ORDERS, "id", TRIGGER), table(ORDERS, "id"))).containsExactly("unseen:target.trigger");
        assertThat(names(table(ORDERS, "id"), table(ORDERS, "id"))).containsExactly("unseen:target.trigger");
    }

    @Test
    void namesAreMappedAsThePipelineMapsThemAlsoInsideDefinitions() {
        selection = PipelineFileParser.parse(
                        "source: a://a\nsink: b://b\ntables:\n  - match: public.*\n    into: copy.{table}\n")
                .build()
                .selection();
        CatalogObject copy = CatalogObject.of(CatalogObject.TABLE, new TableName("copy", "orders"));
        List<CatalogEntry> source = table(ORDERS, "id", index(ORDERS, "a", "ON public.orders (id)"));
        assertThat(names(source, table(copy, "id", index(copy, "a", "ON copy.orders (id)"))))
                .isEmpty();
        assertThat(names(source, source)).containsExactly("table:public.orders");
    }
}
