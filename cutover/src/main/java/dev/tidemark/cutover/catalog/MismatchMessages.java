package dev.tidemark.cutover.catalog;

import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogEntryKind.Trait;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Puts the mismatches between one source and its target into words. */
record MismatchMessages(
        CatalogListing source,
        CatalogListing target,
        TargetNameMapping names,
        TableSelection selection,
        Predicate<String> lacksRole) {
    private static final int LONGEST_DEFINITION = 200;

    static CatalogMismatch unseen(String side, CatalogListing listing, CatalogEntryKind kind) {
        return new CatalogMismatch(
                List.of(CatalogMismatch.unseen(side, kind)),
                true,
                "The role %s may not see all %ss of the %s, so they cannot be compared."
                        .formatted(listing.self(), kind.words(), side),
                "On the " + side + ": " + listing.unseen().get(kind));
    }

    static CatalogMismatch extra(CatalogEntry entry, CatalogListing target) {
        return new CatalogMismatch(
                List.of(CatalogMismatch.name(entry, entry.subject(), true)),
                !entry.is(Trait.RESTRICTS) && !entry.is(CatalogEntryKind.COMMENT),
                "Only the target has " + title(entry, entry.subject()) + shown(": ", entry) + ".",
                entry.dropSql().isEmpty()
                        ? "Take it away there, unless it is meant to be."
                        : onTarget(entry.dropSql(), entry.subject(), target));
    }

    CatalogMismatch ownRole() {
        return new CatalogMismatch(
                List.of(roleName(source.self())),
                false,
                "The target lacks the role " + source.self() + ", as which Tidemark connects to the source.",
                "If the application uses it too, make it there and give it its rights.");
    }

    /** {@code other} is what the target has in its place. Shards go by their merged table's name, and so are named once. */
    CatalogMismatch lacking(CatalogEntry entry, CatalogObject there, Optional<CatalogEntry> other) {
        CatalogObject own = entry.subject();
        CatalogObject subject = own.is(CatalogObject.TABLE) && selection.isShard(own.name()) ? there : own;
        List<String> all = new ArrayList<>(List.of(CatalogMismatch.name(entry, subject, false)));
        if (!entry.role().isEmpty() && !entry.is(CatalogEntryKind.REVOCATION) && lacksRole.test(entry.role())) {
            all.add(roleName(entry.role()));
        }
        String cause = other.map(found -> "The target differs in " + title(entry, subject)
                        + shown(": the source has ", entry) + shown(", the target ", found))
                .orElse("The target lacks " + title(entry, subject) + shown(": ", entry));
        return new CatalogMismatch(all, !entry.is(CatalogEntryKind.COMMENT), cause + ".", remedy(entry, there, other));
    }

    private static String roleName(String role) {
        return CatalogMismatch.name(CatalogEntryKind.ROLE, new TableName("", role));
    }

    private String remedy(CatalogEntry entry, CatalogObject there, Optional<CatalogEntry> other) {
        boolean sameEngine = source.product().sharesEngineWith(target.product());
        if (entry.is(CatalogEntryKind.LOCALE)) {
            return "Make the target's database anew with the source's locale and encoding, and copy again.";
        } else if (entry.is(CatalogEntryKind.COLUMN)
                && selection.excludedColumns(entry.subject().name()).contains(entry.column())) {
            return "Take it out of `exclude_columns`.";
        } else if (target.product().triggersFireOnReplica()
                && (entry.is(CatalogEntryKind.TRIGGER) || entry.is(CatalogEntryKind.EVENT))) {
            return "It would act on replicated rows, so accept it, and make it on the target with --after-cutover.";
        } else if (!sameEngine) {
            return "Give the target its counterpart, which may need accepting too.";
        } else if (entry.createSql().isEmpty() || mayHoldSecret(entry)) {
            return "Make it on the target as the source has it.";
        }
        String first = other.map(CatalogEntry::dropSql).orElse("");
        String create = SqlDefinitionText.renamed(entry.createSql(), names::of, target.product());
        return onTarget(first + CatalogEntry.NEXT + create, there, target);
    }

    private static String onTarget(String statement, CatalogObject subject, CatalogListing target) {
        return "On the target: " + String.join("; ", CatalogMender.statements(statement, subject, target)) + ";";
    }

    /** Of a role, only its settings and its way to log in may. */
    private static boolean mayHoldSecret(CatalogEntry entry) {
        return entry.is(CatalogEntryKind.ROLE) ? !entry.name().matches("(?!LOGIN)[A-Z]+") : entry.is(Trait.SECRET);
    }

    /** An entry in words, as a part of its subject under some name. */
    static String title(CatalogEntry entry, CatalogObject subject) {
        String owner = (entry.column().isEmpty() ? "" : "the column " + entry.column() + " of ") + subject;
        String name = entry.name();
        return entry.isWhole()
                ? owner
                : switch (entry.kind()) {
                    case COLUMN -> owner;
                    case PRIVILEGE -> "the privileges of " + name + " on " + owner;
                    case REVOCATION -> "the revocation from " + name + " on " + owner;
                    case DEFAULT_PRIVILEGE -> "the default privileges " + name + " in " + owner;
                    case MEMBERSHIP -> "the membership of " + owner + " in " + name;
                    case ROLE -> "the attribute " + name + " of " + owner;
                    default -> ("the " + entry.kind().words() + " " + name).strip() + " of " + owner;
                };
    }

    private static String shown(String lead, CatalogEntry entry) {
        String text = entry.definition().replaceAll("\\s+", " ").strip();
        if (entry.is(Trait.SECRET) || text.isEmpty()) {
            return "";
        }
        return lead + (text.length() > LONGEST_DEFINITION ? text.substring(0, LONGEST_DEFINITION) + "…" : text);
    }
}
