package dev.tidemark.cutover.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogEntryKind.Trait;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.catalog.PortableCatalogTerms;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compares a target's live catalog with those of its sources. The target must have all that a source has. What only it has counts
 * where it is a part of something that a source has, or shows a source's table.
 */
public final class CatalogComparison {
    private static final Set<CatalogEntryKind> ACCOUNTS = Set.of(
            CatalogEntryKind.ROLE,
            CatalogEntryKind.MEMBERSHIP,
            CatalogEntryKind.PRIVILEGE,
            CatalogEntryKind.REVOCATION);

    private static final Pattern QUALIFIER = Pattern.compile("(?:\"(?:[^\"]|\"\")*+\"|[^\\s,\".]++)\\.");

    private final List<CatalogListing> sources;
    private final CatalogListing target;
    private final TableSelection selection;
    private final CatalogMender mender;
    private final boolean sameEngine;
    /** In lower case, the names that two columns of one table have but for their case. */
    private final Set<String> ambiguous = new HashSet<>();

    private final Map<Key, List<CatalogEntry>> present;

    /** The roles that Tidemark connects as. */
    private final List<String> selves;

    /** Those of them that own nothing. Their rights are no concern of the application. */
    private final Set<String> ownRoles;

    /** The sources' subjects that the target has, by their names there. */
    private final Set<CatalogObject> shared = new HashSet<>();

    private final Set<CatalogEntry> matched = new HashSet<>();
    private final List<CatalogMismatch> mismatches = new ArrayList<>();

    /** A source, with the tables of it that the target is to have. */
    public record SourceCatalog(LiveCatalog catalog, Set<TableName> tables) {}

    /** What is equal for two entries that may be the same. */
    private record Key(CatalogEntryKind kind, CatalogObject subject, String column, String name) {}

    private Key key(CatalogEntry entry, CatalogObject subject) {
        return new Key(entry.kind(), subject, column(entry), entry.is(Trait.ANONYMOUS) ? "" : entry.name());
    }

    /** Between engines, a column's name may differ in letter case. */
    private String column(CatalogEntry entry) {
        String lower = IdentifierRules.unquoted(entry.column());
        return sameEngine || ambiguous.contains(lower) ? entry.column() : lower;
    }

    CatalogComparison(List<CatalogListing> sources, CatalogListing target, CatalogMender mender) {
        this.mender = mender;
        this.sources = sources;
        this.target = target;
        this.selection = mender.selection();
        this.sameEngine = sources.get(0).product().sharesEngineWith(target.product());
        for (CatalogListing source : sameEngine ? List.<CatalogListing>of() : sources) {
            Set<List<Object>> met = new HashSet<>();
            source.entries().stream()
                    .filter(entry -> entry.is(CatalogEntryKind.COLUMN))
                    .filter(column -> !met.add(List.of(column.subject(), IdentifierRules.unquoted(column.column()))))
                    .forEach(column -> ambiguous.add(IdentifierRules.unquoted(column.column())));
        }
        this.present = target.entries().stream().collect(groupingBy(entry -> key(entry, plain(entry.subject()))));
        this.selves = Stream.concat(sources.stream(), Stream.of(target))
                .map(CatalogListing::self)
                .toList();
        this.ownRoles = new HashSet<>(selves);
        entries(sources)
                .filter(entry -> entry.is(CatalogEntryKind.OWNER))
                .forEach(owner -> ownRoles.remove(owner.role()));
        if (!sameEngine && !mender.owner().isEmpty()) {
            ownRoles.add(mender.owner());
        }
    }

    /** Reads the catalogs, and returns each mismatch once. */
    public static List<CatalogMismatch> of(List<SourceCatalog> catalogs, LiveCatalog target, CatalogMender mender) {
        TableSelection selection = mender.selection();
        DatabaseProduct product = target.product();
        List<CatalogMismatch> all = new ArrayList<>();
        Map<DatabaseProduct, List<SourceCatalog>> byProduct = catalogs.stream()
                .collect(groupingBy(source -> source.catalog().product(), LinkedHashMap::new, toList()));
        byProduct.forEach((peer, some) -> {
            List<CatalogListing> sources = some.parallelStream()
                    .map(source -> source.catalog().list(product, source.tables(), Set.of()))
                    .toList();
            Set<TableName> tables = new HashSet<>();
            some.forEach(source -> source.tables()
                    .forEach(table -> IdentifierRules.candidates(selection.into(table), !peer.sharesEngineWith(product))
                            .forEach(tables::add)));
            Set<String> roles = new HashSet<>();
            entries(sources).forEach(entry -> roles.add(entry.role()));
            sources.forEach(source -> roles.add(source.self()));
            all.addAll(new CatalogComparison(sources, target.list(peer, tables, roles), mender).run());
        });
        return all.stream().distinct().toList();
    }

    private static Stream<CatalogEntry> entries(List<CatalogListing> listings) {
        return listings.stream().flatMap(listing -> listing.entries().stream());
    }

    /** With its arguments' types free of their schemas, which a pipeline may rename. */
    private static CatalogObject plain(CatalogObject subject) {
        return new CatalogObject(
                subject.type(),
                subject.name(),
                QUALIFIER.matcher(subject.arguments()).replaceAll(""));
    }

    List<CatalogMismatch> run() {
        sources.forEach(source -> source.unseen()
                .forEach((kind, grant) -> mismatches.add(MismatchMessages.unseen("source", source, kind))));
        target.unseen().keySet().stream()
                .filter(kind -> kind.is(Trait.OPENS) || entries(sources).anyMatch(entry -> entry.is(kind)))
                .forEach(kind -> mismatches.add(MismatchMessages.unseen("target", target, kind)));
        sources.forEach(this::findLacking);
        findExtra();
        return mismatches;
    }

    private static boolean sees(CatalogListing listing, CatalogEntryKind kind) {
        return !listing.unseen().containsKey(ACCOUNTS.contains(kind) ? CatalogEntryKind.PRIVILEGE : kind);
    }

    /** Whoever connects to read a log needs that attribute, even if it owns the tables. */
    private boolean isOwn(CatalogEntry entry) {
        return ownRoles.contains(entry.role())
                || (entry.is(CatalogEntryKind.ROLE)
                        && entry.name().equals("REPLICATION")
                        && selves.contains(entry.role()));
    }

    private boolean lacksRole(String role) {
        Key key = new Key(CatalogEntryKind.ROLE, CatalogObject.of(CatalogObject.ROLE, role), "", "");
        return sees(target, CatalogEntryKind.ROLE) && !present.containsKey(key);
    }

    private void findLacking(CatalogListing source) {
        TargetNameMapping names = new TargetNameMapping(source, selection, sameEngine ? Set.of() : target.tables());
        MismatchMessages messages = new MismatchMessages(source, target, names, selection, this::lacksRole);

        if (ownRoles.contains(source.self()) && sameEngine && lacksRole(source.self())) {
            mismatches.add(messages.ownRole());
        }
        // What belongs to a missing subject or column is not named beside it, unless a cutover makes that.
        Set<List<Object>> missing = new HashSet<>();
        // Another engine may have these under other names, and so their keys cannot be recognised.
        Set<String> missingColumns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        List<CatalogEntry> entries = Stream.concat(source.entries().stream(), columnOrders(source, names))
                .filter(entry -> !isOwn(entry))
                .sorted(Comparator.comparing((CatalogEntry entry) -> !entry.isWhole())
                        .thenComparing(entry -> !entry.is(CatalogEntryKind.COLUMN))
                        .thenComparing(CatalogEntry::kind))
                .toList();
        for (CatalogEntry entry : entries) {
            for (CatalogObject there : names.of(entry.subject())) {
                if (missing.contains(List.of(there, "")) || missing.contains(List.of(there, entry.column()))) {
                    continue;
                }
                List<CatalogEntry> candidates = present.getOrDefault(key(entry, plain(there)), List.of());
                Optional<CatalogEntry> other = candidates.stream()
                        .filter(found -> !entry.is(Trait.ANONYMOUS))
                        .findFirst();
                Supplier<CatalogMismatch> mismatch = () -> messages.lacking(entry, there, other)
                        .with(
                                sameEngine ? mender.lacking(entry, there, other, names, target) : null,
                                mender.isExpected(entry, sameEngine)
                                        && !concernsMissingRole(entry, other)
                                        && (sameEngine || !namesAny(entry, source, missingColumns)));
                if (!candidates.isEmpty() || !(entry.isWhole() || entry.is(CatalogEntryKind.COLUMN))) {
                    shared.add(plain(there));
                } else if (!mismatch.get().awaitsCutover()) {
                    missing.add(List.of(there, entry.column()));
                    missingColumns.add(entry.column());
                }
                List<CatalogEntry> equal = candidates.stream()
                        .filter(found -> isSame(entry, found, names))
                        .toList();
                matched.addAll(equal.isEmpty() ? other.stream().toList() : equal);
                if (equal.isEmpty() && sees(target, entry.kind()) && (other.isPresent() || isNeeded(entry))) {
                    mismatches.add(mismatch.get());
                }
            }
        }
    }

    private boolean isSame(CatalogEntry entry, CatalogEntry found, TargetNameMapping names) {
        String there = definition(found, entry);
        return sameEngine
                ? SqlDefinitionText.same(entry.definition(), there, names::of, target.product())
                : (entry.is(CatalogEntryKind.DEFAULT)
                                && PortableCatalogTerms.areCounterparts(entry.definition(), there))
                        || SqlDefinitionText.sameInAnotherEngine(entry.definition(), there, names::of);
    }

    private static boolean namesAny(CatalogEntry entry, CatalogListing source, Set<String> names) {
        return SqlDefinitionText.names(entry.definition(), source.product()).stream()
                .anyMatch(names::contains);
    }

    /** The pipeline makes the roles that it may, and otherwise keeps their objects for itself. */
    private boolean concernsMissingRole(CatalogEntry entry, Optional<CatalogEntry> other) {
        return (!entry.role().isEmpty() && lacksRole(entry.role()))
                || (entry.is(CatalogEntryKind.OWNER)
                        && other.filter(owner -> !owner.role().equals(target.self()))
                                .isEmpty());
    }

    /** A merged table's key starts with its shard column. */
    private String definition(CatalogEntry found, CatalogEntry wanted) {
        String column = selection.shardColumn(wanted.subject().name()).orElse("");
        return column.isEmpty() || !wanted.is(CatalogEntryKind.KEY)
                ? found.definition()
                : found.definition().replaceFirst("\\([\"`]?" + Pattern.quote(column) + "[\"`]?, ", "(");
    }

    /** A schema matters by itself only if all of it is to come. */
    private boolean isNeeded(CatalogEntry entry) {
        TableName contents = TargetNameMapping.anyIn(entry.subject().name().table());
        return entry.needed() && (!entry.is(CatalogEntryKind.SCHEMA) || selection.matches(contents));
    }

    /** Statements without a list of columns depend on their order. This gives an entry for each table where it differs. */
    private Stream<CatalogEntry> columnOrders(CatalogListing source, TargetNameMapping names) {
        Map<CatalogObject, List<String>> there = columns(target);
        List<CatalogEntry> differing = new ArrayList<>();
        columns(source).forEach((table, wanted) -> {
            if (!source.parents().containsKey(table.name()) && !selection.isShard(table.name())) {
                List<String> found = there.getOrDefault(names.of(table).get(0), List.of());
                List<String> common = found.stream().filter(wanted::contains).toList();
                if (!common.equals(wanted.stream().filter(found::contains).toList())) {
                    differing.add(CatalogEntry.of(CatalogEntryKind.COLUMN_ORDER, table, "", String.join(", ", wanted)));
                }
            }
        });
        return differing.stream();
    }

    private Map<CatalogObject, List<String>> columns(CatalogListing listing) {
        return listing.entries().stream()
                .filter(entry -> entry.is(CatalogEntryKind.COLUMN))
                .collect(groupingBy(CatalogEntry::subject, LinkedHashMap::new, mapping(this::column, toList())));
    }

    private void findExtra() {
        Set<String> tables = shared.stream()
                .filter(subject -> subject.is(CatalogObject.TABLE))
                .map(subject -> subject.name().table())
                .collect(toSet());
        // These read a table with their owner's rights, for whoever may use them.
        Set<CatalogObject> exposing = target.entries().stream()
                .filter(entry -> entry.is(CatalogEntryKind.VIEW)
                        || (entry.is(CatalogEntryKind.ROUTINE)
                                && entry.definition().contains("SECURITY DEFINER")))
                .filter(entry -> !shared.contains(plain(entry.subject()))
                        && SqlDefinitionText.names(entry.definition(), target.product()).stream()
                                .anyMatch(tables::contains))
                .map(CatalogEntry::subject)
                .collect(toSet());
        for (CatalogEntry entry : target.entries()) {
            boolean counts = entry.subject().equals(CatalogObject.DATABASE)
                    || entry.subject().equals(CatalogObject.SERVER)
                    || shared.contains(plain(entry.subject()))
                    || (entry.is(CatalogEntryKind.MEMBERSHIP)
                            && shared.contains(CatalogObject.of(CatalogObject.ROLE, entry.name())))
                    || (exposing.contains(entry.subject())
                            && (entry.is(CatalogEntryKind.PRIVILEGE) || entry.is(CatalogEntryKind.ROUTINE)));
            boolean matters = counts
                    && !isOfExtraColumn(entry)
                    && (entry.is(Trait.OPENS) || entry.is(Trait.RESTRICTS) || entry.is(CatalogEntryKind.ROUTINE));
            if ((matters || mender.isRemovable(entry))
                    && !matched.contains(entry)
                    && !isOwn(entry)
                    && sources.stream().allMatch(source -> sees(source, entry.kind()))) {
                mismatches.add(MismatchMessages.extra(entry, target)
                        .with(
                                mender.extra(entry, target),
                                sameEngine
                                        && !selection.merges()
                                        && !entry.subject().is(CatalogObject.ROLE)
                                        && !entry.subject().equals(CatalogObject.SERVER)));
            }
        }
    }

    /** The application does not know of such a column. */
    private boolean isOfExtraColumn(CatalogEntry entry) {
        Key column = new Key(CatalogEntryKind.COLUMN, entry.subject(), column(entry), "");
        return !matched.containsAll(present.getOrDefault(column, List.of()));
    }
}
