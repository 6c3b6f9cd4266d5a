package dev.tidemark.spi.config;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tables and columns a pipeline carries.
 *
 * @param explicit false if the user chose no tables, and so all
 * @param homes the schemas that sources' URIs name
 * @param naming which names the sink can have
 * @param splitsPartitions whether partitions that have keys which their table lacks are tables of their own
 * @param tracker knows the earlier names of what is hidden; null until the runtime has attached one, and if nothing is hidden
 */
public record TableSelection(
        List<TablePattern> patterns,
        PrivacyRules privacy,
        List<TableRenameRule> renamings,
        List<MergeRule> mergings,
        boolean explicit,
        Set<String> homes,
        IdentifierRules naming,
        boolean splitsPartitions,
        @JsonIgnore @Nullable PrivacyTracker tracker) {
    private static final TablePattern ALL = new TablePattern("*.*");
    public static final TableSelection EVERYTHING = new TableSelection(
            List.of(ALL), PrivacyRules.NONE, List.of(), List.of(), false, Set.of(), IdentifierRules.ANY, false, null);

    /** The same, where a pattern without a schema also means the given ones. */
    public TableSelection at(Set<String> schemas) {
        UnaryOperator<TablePattern> widen = pattern -> new TablePattern(pattern.toString(), schemas);
        return new TableSelection(
                patterns.stream().map(widen).toList(),
                privacy.withPatterns(widen),
                renamings.stream()
                        .map(old -> new TableRenameRule(widen.apply(old.tables()), old.schema(), old.table()))
                        .toList(),
                mergings.stream()
                        .map(old -> new MergeRule(widen.apply(old.tables()), old.when(), old.shardColumn()))
                        .toList(),
                explicit,
                schemas,
                naming,
                splitsPartitions,
                null);
    }

    /** The same, with the tables of a home written to {@code public} unless they are renamed. */
    public TableSelection homesInPublic() {
        return renaming(
                renamings.stream(), homes.stream().sorted().map(home -> TableName.quote(home) + ".*"), "public");
    }

    /** The same, with every table written to one schema. */
    public TableSelection allIn(String schema) {
        return renaming(
                renamings.stream().map(old -> new TableRenameRule(old.tables(), schema, old.table())),
                Stream.of("*.*"),
                schema);
    }

    private TableSelection renaming(Stream<TableRenameRule> first, Stream<String> rest, String schema) {
        Stream<TableRenameRule> moves =
                rest.map(pattern -> new TableRenameRule(new TablePattern(pattern), schema, "{table}"));
        return new TableSelection(
                patterns,
                privacy,
                Stream.concat(first, moves).toList(),
                mergings,
                explicit,
                homes,
                naming,
                splitsPartitions,
                tracker);
    }

    /** The same for a sink that cannot have every name. */
    public TableSelection with(IdentifierRules other) {
        return new TableSelection(
                patterns, privacy, renamings, mergings, explicit, homes, other, splitsPartitions, tracker);
    }

    /** The same for a sink that puts partitions together again. */
    public TableSelection splittingPartitions() {
        return new TableSelection(patterns, privacy, renamings, mergings, explicit, homes, naming, true, tracker);
    }

    TableSelection with(PrivacyRules other) {
        return new TableSelection(
                patterns, other, renamings, mergings, explicit, homes, naming, splitsPartitions, null);
    }

    public TableSelection trackedBy(@Nullable PrivacyTracker other) {
        return new TableSelection(
                patterns, privacy, renamings, mergings, explicit, homes, naming, splitsPartitions, other);
    }

    /** The same, with a shard column for each rule that names none. */
    public TableSelection withShardColumn(String column) {
        return merging(rule -> rule.shardColumn().isEmpty() ? new MergeRule(rule.tables(), rule.when(), column) : rule);
    }

    private TableSelection merging(UnaryOperator<MergeRule> change) {
        return new TableSelection(
                patterns,
                privacy,
                renamings,
                mergings.stream().map(change).toList(),
                explicit,
                homes,
                naming,
                splitsPartitions,
                tracker);
    }

    /** Reads a pattern as this selection's own are read. */
    public TablePattern pattern(String text) {
        return new TablePattern(text, homes);
    }

    /** Other tables, with the same exclusions and renamings. */
    public TableSelection choosing(List<String> tables) {
        if (tables.isEmpty()) {
            throw Failure.input("The list of tables is empty.", "Name some tables, or leave the list out for all.");
        }
        List<TablePattern> chosen = tables.stream().map(TablePattern::new).toList();
        return new TableSelection(chosen, privacy, renamings, mergings, true, Set.of(), naming, splitsPartitions, null);
    }

    /** The same without some columns, in whatever table. */
    public TableSelection excluding(List<String> columns) {
        List<PrivacyRules.Exclusion> all = new ArrayList<>(privacy.exclusions());
        all.add(new PrivacyRules.Exclusion(ALL, columns));
        return columns.isEmpty() ? this : with(new PrivacyRules(privacy.tables(), all, privacy.rowFilters()));
    }

    public boolean matches(TableName table) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(table)) && !excludes(table);
    }

    /** Whether {@code exclude_tables} leaves a table out, under its name or an earlier one. */
    public boolean excludes(TableName table) {
        return privacy.tables().stream().anyMatch(pattern -> pattern.matches(table))
                || (tracker != null && tracker.wasExcluded(table) && !names(table));
    }

    /** Whether the user asked for this very table, not through a wildcard. */
    public boolean names(TableName table) {
        return patterns.stream().anyMatch(pattern -> !pattern.wildcard() && pattern.matches(table));
    }

    /** A table's name in the output. The first renaming that matches counts. */
    public TableName into(TableName table) {
        for (TableRenameRule renaming : renamings) {
            if (renaming.tables().matches(table)) {
                return naming.table(renaming.of(table));
            }
        }
        return naming.table(table);
    }

    /** The name of an object that is no table. It moves only with a whole schema. */
    public TableName moved(TableName object) {
        return renamings.stream()
                .filter(rule -> rule.table().equals("{table}") && rule.tables().matches(object))
                .findFirst()
                .map(rule -> rule.of(object))
                .orElse(object);
    }

    /** The same for several sources, each of which may have a table that a rule names. */
    TableSelection shared() {
        return merging(MergeRule::shared);
    }

    /** The same for tables that have their names and columns of the output already. */
    public TableSelection verbatim() {
        return new TableSelection(
                patterns, PrivacyRules.NONE, List.of(), List.of(), true, homes, naming, splitsPartitions, null);
    }

    public boolean merges() {
        return mergings.stream().anyMatch(MergeRule::merges);
    }

    public boolean merges(TablePattern pattern) {
        return mergings.stream()
                .anyMatch(rule -> rule.merges() && rule.tables().toString().equals(pattern.toString()));
    }

    /** Present for a shard, and empty text if its merged table has no such column. */
    public Optional<String> shardColumn(TableName table) {
        return mergings.stream()
                .filter(rule -> rule.tables().matches(table))
                .findFirst()
                .filter(MergeRule::merges)
                .map(MergeRule::shardColumn);
    }

    public boolean isShard(TableName table) {
        return shardColumn(table).isPresent();
    }

    public Set<String> excludedColumns(TableName table) {
        return tracker == null ? privacy.excludedColumns(Set.of(table)) : tracker.excludedColumns(table);
    }

    /** Why a table cannot be carried by a key, if a column of that is to stay hidden. */
    public Optional<PreflightFinding> hiddenKey(TableName table, List<String> key) {
        Optional<String> hidden =
                key.stream().filter(excludedColumns(table)::contains).findFirst();
        return hidden.map(
                column -> PreflightFinding.obstacle(
                        "The table " + table + " has " + column + " in its key, so that column cannot be excluded.",
                        "Take it out of exclude_columns, or the column that it is generated from out of its rule; or leave the table out with `exclude_tables`."));
    }

    public List<FilterRule> rowFilters(TableName table) {
        return tracker == null ? privacy.rowFilters(Set.of(table)) : tracker.rowFilters(table);
    }

    /** Changes with a table's filters and masks, and is empty if it has none. A source ends the table's incarnation with it. */
    public String filterSignature(TableName table) {
        return tracker == null ? "" : tracker.filterSignature(table);
    }

    /** Whether the log must give a table's rows as they were, since its filter looks at more than the key. */
    public boolean needsOldRows(TableName table, List<String> key) {
        return FilterRule.where(rowFilters(table))
                .names()
                .anyMatch(name -> key.stream().noneMatch(name::means));
    }

    /** The patterns as they were written, and after a {@code !} each that is excluded. */
    public List<String> texts() {
        return Stream.concat(
                        patterns.stream().map(TablePattern::toString),
                        privacy.tables().stream().map(pattern -> "!" + pattern))
                .toList();
    }
}
