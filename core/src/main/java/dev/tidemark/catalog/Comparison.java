package dev.tidemark.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compares a target's live catalog with those of its sources. The target must have all that a source has. What only it has counts
 * where it is a part of something that a source has, or shows a source's table.
 */
public final class Comparison {
    private static final Set<Kind> ACCOUNTS = Set.of(Kind.ROLE, Kind.MEMBERSHIP, Kind.PRIVILEGE, Kind.REVOCATION);

    private final List<Listing> sources;
    private final Listing target;
    private final Selection selection;
    private final Map<Key, List<Entry>> present;

    /** The roles that Tidemark connects as, unless they own something. Their rights are no concern of the application. */
    private final Set<String> ownRoles;

    /** The sources' subjects that the target has, by their names there. */
    private final Set<Subject> shared = new HashSet<>();

    private final Set<Entry> matched = new HashSet<>();
    private final List<Mismatch> mismatches = new ArrayList<>();

    /** A source, with the tables of it that the target is to have. */
    public record Origin(LiveCatalog catalog, Set<TableName> tables) {}

    /** What is equal for two entries that may be the same. */
    private record Key(Kind kind, Subject subject, String column, String name) {
        static Key of(Entry entry, Subject subject) {
            return new Key(
                    entry.kind(), subject, entry.column(), entry.kind().is(Kind.Trait.ANONYMOUS) ? "" : entry.name());
        }
    }

    Comparison(List<Listing> sources, Listing target, Selection selection) {
        this.sources = sources;
        this.target = target;
        this.selection = selection;
        this.present = target.entries().stream().collect(groupingBy(entry -> Key.of(entry, plain(entry.subject()))));
        this.ownRoles = Stream.concat(sources.stream(), Stream.of(target))
                .map(Listing::self)
                .collect(toCollection(HashSet::new));
        entries(sources).filter(entry -> entry.kind() == Kind.OWNER).forEach(owner -> ownRoles.remove(owner.role()));
    }

    /** Reads the catalogs, and returns each mismatch once. */
    public static List<Mismatch> of(List<Origin> origins, LiveCatalog target, Selection selection) {
        Product product = target.product();
        List<Mismatch> all = new ArrayList<>();
        new TreeMap<>(origins.stream()
                        .collect(groupingBy(origin -> origin.catalog().product())))
                .forEach((peer, some) -> {
                    List<Listing> sources = some.parallelStream()
                            .map(origin -> origin.catalog().list(product, origin.tables(), Set.of()))
                            .toList();
                    Set<TableName> tables = some.stream()
                            .flatMap(origin -> origin.tables().stream())
                            .map(selection::into)
                            .collect(toSet());
                    Set<String> roles = Stream.concat(
                                    entries(sources).map(Entry::role),
                                    sources.stream().map(Listing::self))
                            .collect(toSet());
                    all.addAll(new Comparison(sources, target.list(peer, tables, roles), selection).run());
                });
        return all.stream().distinct().toList();
    }

    private static Stream<Entry> entries(List<Listing> listings) {
        return listings.stream().flatMap(listing -> listing.entries().stream());
    }

    /** With its arguments' types free of their schemas, which a pipeline may rename. */
    private static Subject plain(Subject subject) {
        return subject.arguments().isEmpty()
                ? subject
                : new Subject(
                        subject.sort(),
                        subject.name(),
                        subject.arguments().replaceAll("(?:\"(?:[^\"]|\"\")*+\"|[^\\s,\".]++)\\.", ""));
    }

    List<Mismatch> run() {
        sources.forEach(source ->
                source.unseen().forEach((kind, grant) -> mismatches.add(Wording.unseen("source", source, kind))));
        target.unseen().keySet().stream()
                .filter(kind -> kind.is(Kind.Trait.OPENS) || entries(sources).anyMatch(entry -> entry.kind() == kind))
                .forEach(kind -> mismatches.add(Wording.unseen("target", target, kind)));
        sources.forEach(this::findLacking);
        findExtra();
        return mismatches;
    }

    private static boolean sees(Listing listing, Kind kind) {
        return !listing.unseen().containsKey(ACCOUNTS.contains(kind) ? Kind.PRIVILEGE : kind);
    }

    /** Whoever connects to read a log needs that attribute, even if it owns the tables. */
    private boolean isOwn(Entry entry) {
        return ownRoles.contains(entry.role())
                || (entry.kind() == Kind.ROLE
                        && entry.name().equals("REPLICATION")
                        && Stream.concat(sources.stream(), Stream.of(target))
                                .anyMatch(listing -> listing.self().equals(entry.role())));
    }

    private List<Entry> candidates(Entry entry, Subject there) {
        return present.getOrDefault(Key.of(entry, plain(there)), List.of());
    }

    private boolean lacksRole(String role) {
        return sees(target, Kind.ROLE)
                && !present.containsKey(new Key(Kind.ROLE, Subject.of(Subject.ROLE, role), "", ""));
    }

    private void findLacking(Listing source) {
        Names names = new Names(source, selection);
        Wording wording = new Wording(source, target, names, selection, this::lacksRole);
        if (ownRoles.contains(source.self())
                && source.product().sharesEngineWith(target.product())
                && lacksRole(source.self())) {
            mismatches.add(wording.ownRole());
        }
        // What belongs to a missing subject or column is not named beside it.
        Set<List<Object>> missing = new HashSet<>();
        List<Entry> entries = Stream.concat(source.entries().stream(), columnOrders(source, names))
                .filter(entry -> !isOwn(entry))
                .sorted(Comparator.comparing((Entry entry) -> !entry.isWhole())
                        .thenComparing(entry -> entry.kind() != Kind.COLUMN)
                        .thenComparing(Entry::kind))
                .toList();
        for (Entry entry : entries) {
            for (Subject there : names.of(entry.subject())) {
                if (missing.contains(List.of(there, "")) || missing.contains(List.of(there, entry.column()))) {
                    continue;
                }
                List<Entry> candidates = candidates(entry, there);
                if (candidates.isEmpty() && (entry.isWhole() || entry.kind() == Kind.COLUMN)) {
                    missing.add(List.of(there, entry.column()));
                } else {
                    shared.add(plain(there));
                }
                List<Entry> equal = candidates.stream()
                        .filter(found -> SqlText.same(entry.definition(), definition(found, entry), names::of))
                        .toList();
                Optional<Entry> other = candidates.stream()
                        .filter(found -> !entry.kind().is(Kind.Trait.ANONYMOUS))
                        .findFirst();
                matched.addAll(equal.isEmpty() ? other.stream().toList() : equal);
                if (equal.isEmpty() && sees(target, entry.kind()) && (other.isPresent() || isNeeded(entry))) {
                    mismatches.add(wording.lacking(entry, there, other));
                }
            }
        }
    }

    /** A merged table's key starts with its shard column. */
    private String definition(Entry found, Entry wanted) {
        String column = wanted.kind() == Kind.KEY
                ? selection.shardColumn(wanted.subject().name()).orElse("")
                : "";
        return column.isEmpty()
                ? found.definition()
                : found.definition().replaceFirst("\\([\"`]?" + Pattern.quote(column) + "[\"`]?, ", "(");
    }

    /** A schema matters by itself only if all of it is to come. */
    private boolean isNeeded(Entry entry) {
        return entry.needed()
                && (entry.kind() != Kind.SCHEMA
                        || selection.matches(Names.anyIn(entry.subject().name().table())));
    }

    /** Statements without a list of columns depend on their order. This gives an entry for each table where it differs. */
    private Stream<Entry> columnOrders(Listing source, Names names) {
        Map<Subject, List<String>> there = columns(target);
        return columns(source).entrySet().stream()
                .filter(table -> !source.parents().containsKey(table.getKey().name())
                        && !selection.isShard(table.getKey().name()))
                .filter(table -> {
                    List<String> found =
                            there.getOrDefault(names.of(table.getKey()).get(0), List.of());
                    return !found.stream()
                            .filter(table.getValue()::contains)
                            .toList()
                            .equals(table.getValue().stream()
                                    .filter(found::contains)
                                    .toList());
                })
                .map(table -> Entry.of(Kind.COLUMN_ORDER, table.getKey(), "", String.join(", ", table.getValue())));
    }

    private static Map<Subject, List<String>> columns(Listing listing) {
        return listing.entries().stream()
                .filter(entry -> entry.kind() == Kind.COLUMN)
                .collect(groupingBy(Entry::subject, LinkedHashMap::new, mapping(Entry::column, toList())));
    }

    private void findExtra() {
        Set<String> tables = shared.stream()
                .filter(subject -> subject.is(Subject.TABLE))
                .map(subject -> subject.name().table())
                .collect(toSet());
        // These read a table with their owner's rights, for whoever may use them.
        Set<Subject> windows = target.entries().stream()
                .filter(entry -> entry.kind() == Kind.VIEW
                        || (entry.kind() == Kind.ROUTINE && entry.definition().contains("SECURITY DEFINER")))
                .filter(entry -> !shared.contains(plain(entry.subject()))
                        && SqlText.names(entry.definition()).stream().anyMatch(tables::contains))
                .map(Entry::subject)
                .collect(toSet());
        for (Entry entry : target.entries()) {
            boolean counts = entry.subject().equals(Subject.DATABASE)
                    || entry.subject().equals(Subject.SERVER)
                    || shared.contains(plain(entry.subject()))
                    || (entry.kind() == Kind.MEMBERSHIP && shared.contains(Subject.of(Subject.ROLE, entry.name())))
                    || (windows.contains(entry.subject())
                            && (entry.kind() == Kind.PRIVILEGE || entry.kind() == Kind.ROUTINE));
            if (counts
                    && !matched.contains(entry)
                    && !isOwn(entry)
                    && !isOfExtraColumn(entry)
                    && (entry.kind().is(Kind.Trait.OPENS)
                            || entry.kind().is(Kind.Trait.RESTRICTS)
                            || entry.kind() == Kind.ROUTINE)
                    && sources.stream().allMatch(source -> sees(source, entry.kind()))) {
                mismatches.add(Wording.extra(entry, target));
            }
        }
    }

    /** The application does not know of such a column. */
    private boolean isOfExtraColumn(Entry entry) {
        return present.getOrDefault(new Key(Kind.COLUMN, entry.subject(), entry.column(), ""), List.of()).stream()
                .anyMatch(column -> !matched.contains(column));
    }
}
