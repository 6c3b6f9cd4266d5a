package dev.tidemark.catalog;

import dev.tidemark.pipeline.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Puts the mismatches between one source and its target into words. */
record Wording(Listing source, Listing target, Names names, Selection selection, Predicate<String> lacksRole) {
    private static final int LONGEST_DEFINITION = 200;

    static Mismatch unseen(String side, Listing listing, Kind kind) {
        return new Mismatch(
                List.of(Mismatch.unseen(side, kind)),
                true,
                "The role %s may not see all %ss of the %s, so they cannot be compared."
                        .formatted(listing.self(), kind.words(), side),
                "On the " + side + ": " + listing.unseen().get(kind));
    }

    static Mismatch extra(Entry entry, Listing target) {
        return new Mismatch(
                List.of(Mismatch.name(entry, entry.subject(), true)),
                !entry.kind().is(Kind.Trait.RESTRICTS),
                "Only the target has " + entry.title(entry.subject()) + shown(": ", entry) + ".",
                entry.unmake().isEmpty()
                        ? "Take it away there, unless it is meant to be."
                        : onTarget(entry.unmake(), entry.subject(), target));
    }

    Mismatch ownRole() {
        return new Mismatch(
                List.of(roleName(source.self())),
                false,
                "The target lacks the role " + source.self() + ", as which Tidemark connects to the source.",
                "If the application uses it too, make it there and give it its rights.");
    }

    /** {@code other} is what the target has in its place. Shards go by their merged table's name, and so are named once. */
    Mismatch lacking(Entry entry, Subject there, Optional<Entry> other) {
        boolean merged = entry.subject().is(Subject.TABLE)
                && selection.isShard(entry.subject().name());
        Subject subject = merged ? there : entry.subject();
        List<String> all = new ArrayList<>(List.of(Mismatch.name(entry, subject, false)));
        if (!entry.role().isEmpty() && entry.kind() != Kind.REVOCATION && lacksRole.test(entry.role())) {
            all.add(roleName(entry.role()));
        }
        String cause = other.map(found -> "The target differs in " + entry.title(subject)
                        + shown(": the source has ", entry) + shown(", the target ", found))
                .orElse("The target lacks " + entry.title(subject) + shown(": ", entry));
        return new Mismatch(all, true, cause + ".", remedy(entry, there, other));
    }

    private static String roleName(String role) {
        return Mismatch.name(Kind.ROLE, Subject.of(Subject.ROLE, role).name());
    }

    private String remedy(Entry entry, Subject there, Optional<Entry> other) {
        boolean sameEngine = source.product().sharesEngineWith(target.product());
        if (entry.kind() == Kind.LOCALE) {
            return "Make the target's database anew with the source's locale and encoding, and copy again.";
        } else if (entry.kind() == Kind.COLUMN
                && selection.excludedColumns(entry.subject().name()).contains(entry.column())) {
            return "Take it out of `exclude_columns`.";
        } else if (target.product() != Product.POSTGRESQL
                && (entry.kind() == Kind.TRIGGER || entry.kind() == Kind.EVENT)) {
            return "It would act on replicated rows, so accept it, and make it on the target with --after-cutover.";
        } else if (!sameEngine) {
            return "Give the target its counterpart, which may need accepting too.";
        } else if (entry.make().isEmpty()) {
            return "Make it on the target as the source has it.";
        }
        String first = other.map(Entry::unmake).orElse("");
        return onTarget(
                (first.isEmpty() ? "" : first + "; ") + SqlText.renamed(entry.make(), names::of, target.product()),
                there,
                target);
    }

    private static String onTarget(String statement, Subject subject, Listing target) {
        String name = subject.equals(Subject.DATABASE)
                ? target.database()
                : subject.name().table();
        return "On the target: "
                + statement.replace(Entry.SUBJECT, target.product().quote(name)) + ";";
    }

    private static String shown(String lead, Entry entry) {
        String text = entry.definition().replaceAll("\\s+", " ").strip();
        if (entry.kind().is(Kind.Trait.SECRET) || text.isEmpty()) {
            return "";
        }
        return lead + (text.length() > LONGEST_DEFINITION ? text.substring(0, LONGEST_DEFINITION) + "…" : text);
    }
}
