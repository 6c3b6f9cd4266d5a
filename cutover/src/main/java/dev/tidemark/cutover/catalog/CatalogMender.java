package dev.tidemark.cutover.catalog;

import dev.tidemark.spi.catalog.CatalogChange;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.Creation;
import dev.tidemark.spi.config.PrivacyRules;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the statements that end a mismatch, where that harms nothing else on the target.
 *
 * @param whole whether the target's database is the pipeline's alone
 * @param made the names of the entries that cutovers have given to the target, which they may therefore replace or take away
 * @param owner see {@link PipelineOption#OWNER}
 */
public record CatalogMender(TableSelection selection, boolean whole, Set<String> made, String owner) {

    /** {@code other} is what the target has in its place. */
    CatalogMismatch.@Nullable Mend lacking(
            CatalogEntry entry,
            CatalogObject there,
            Optional<CatalogEntry> other,
            TargetNameMapping names,
            CatalogListing target) {
        String name = CatalogMismatch.name(entry, there, false);
        boolean replacesOthers = other.isPresent()
                && entry.kind().is(CatalogEntryKind.Trait.WHOLE)
                && entry.name().isEmpty()
                && !entry.is(CatalogEntryKind.SEQUENCE)
                && !made.contains(name);
        if ((entry.createSql().isEmpty() && !entry.creation().withoutPassword())
                || replacesOthers
                || !isInScope(entry.subject())
                || namesRenamedTable(entry, names, target)) {
            return null;
        }
        String drop = entry.createSql().isEmpty()
                ? ""
                : other.map(CatalogEntry::dropSql).orElse("");
        UnaryOperator<String> renamed = sql -> SqlDefinitionText.renamed(sql, names::of, target.product());
        CatalogChange change = new CatalogChange(
                name,
                there.name().schema(),
                statements(drop + CatalogEntry.NEXT + renamed.apply(entry.createSql()), there, target),
                statements(renamed.apply(entry.dropSql()), there, target),
                statements(renamed.apply(entry.creation().trialSql()), there, target));
        return new CatalogMismatch.Mend(change, entry.creation());
    }

    /** For what only the target has. */
    CatalogMismatch.@Nullable Mend extra(CatalogEntry entry, CatalogListing target) {
        if (!isRemovable(entry)) {
            return null;
        }
        return new CatalogMismatch.Mend(
                removal(entry, target), new Creation(entry.creation().timing(), "", false));
    }

    /** What everyone may do in the schema public is the server's choice, and no user's. */
    boolean isRemovable(CatalogEntry extra) {
        boolean initial = whole
                && extra.is(CatalogEntryKind.PRIVILEGE)
                && extra.role().isEmpty()
                && extra.subject().equals(CatalogObject.of(CatalogObject.SCHEMA, "public"));
        return extra.isMadeByCutover()
                && !extra.dropSql().isEmpty()
                && (initial || made.contains(CatalogMismatch.name(extra, extra.subject(), false)));
    }

    /** Takes an entry from the database that has listed it. */
    public static CatalogChange removal(CatalogEntry entry, CatalogListing own) {
        return inPlace(entry, entry.dropSql(), own);
    }

    /** Gives it back. */
    public static CatalogChange restoration(CatalogEntry entry, CatalogListing own) {
        return inPlace(entry, entry.dropSql() + CatalogEntry.NEXT + entry.createSql(), own);
    }

    private static CatalogChange inPlace(CatalogEntry entry, String sql, CatalogListing own) {
        CatalogObject subject = entry.subject();
        return new CatalogChange(
                CatalogMismatch.name(entry, subject, false),
                subject.name().schema(),
                statements(sql, subject, own),
                List.of(),
                List.of());
    }

    /** Whether the pipeline or a cutover is meant to give the target an entry. Between engines, only the plainest are sure to have a counterpart. */
    boolean isExpected(CatalogEntry entry, boolean sameEngine) {
        boolean hides = entry.subject().is(CatalogObject.TABLE)
                ? !selection.excludedColumns(entry.subject().name()).isEmpty()
                : !selection.privacy().equals(PrivacyRules.NONE);
        boolean plain = entry.subject().is(CatalogObject.TABLE)
                && switch (entry.kind()) {
                    case TABLE, FOREIGN_KEY -> true;
                    case KEY, INDEX -> entry.definition().matches("\\([^()]*\\)");
                    default -> false;
                };
        return isInScope(entry.subject())
                && !entry.is(CatalogEntryKind.HISTORY)
                && !hides
                && (sameEngine ? !entry.is(CatalogEntryKind.LOCALE) && !entry.is(CatalogEntryKind.SETTING) : plain);
    }

    private boolean isInScope(CatalogObject subject) {
        TableName name = subject.is(CatalogObject.SCHEMA)
                ? TargetNameMapping.anyIn(subject.name().table())
                : subject.name();
        if (subject.is(CatalogObject.TABLE)) {
            return !selection.isShard(name);
        }
        return whole || subject.is(CatalogObject.ROLE) || (!name.schema().isEmpty() && selection.matches(name));
    }

    /** A program's text is kept as it was typed, so a bare name in it cannot be told from a column's or a variable's. */
    private static boolean namesRenamedTable(CatalogEntry entry, TargetNameMapping names, CatalogListing target) {
        boolean program = entry.is(CatalogEntryKind.ROUTINE)
                || entry.is(CatalogEntryKind.TRIGGER)
                || entry.is(CatalogEntryKind.EVENT);
        return program
                && SqlDefinitionText.names(entry.createSql(), target.product()).stream()
                        .anyMatch(word -> names.strays(word, entry.subject()));
    }

    static List<String> statements(String sql, CatalogObject subject, CatalogListing target) {
        String name = subject.equals(CatalogObject.DATABASE)
                ? target.database()
                : subject.name().table();
        String quoted = target.product().quote(name);
        return Stream.of(sql.split(CatalogEntry.NEXT, -1))
                .filter(statement -> !statement.isEmpty())
                .map(statement -> subject.name().schema().isEmpty()
                        ? statement
                                .replace(CatalogEntry.SUBJECT, quoted)
                                .replace(CatalogEntry.SUBJECT_PATTERN, quoted.replaceAll("[_%]", "\\\\$0"))
                        : statement)
                .toList();
    }
}
