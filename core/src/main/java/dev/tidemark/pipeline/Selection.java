package dev.tidemark.pipeline;

import dev.tidemark.failure.Failure;
import dev.tidemark.row.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which tables and columns a pipeline carries.
 *
 * @param explicit false if the user chose no tables, and so all
 */
public record Selection(
        List<TablePattern> patterns, List<Exclusion> exclusions, List<Renaming> renamings, boolean explicit) {
    public static final Selection EVERYTHING =
            new Selection(List.of(new TablePattern("*.*")), List.of(), List.of(), false);

    /** Columns to leave out of the tables that match. */
    public record Exclusion(TablePattern tables, List<String> columns) {}

    /** Other tables, with the same exclusions and renamings. */
    public Selection choosing(List<String> tables) {
        if (tables.isEmpty()) {
            throw Failure.input("The list of tables is empty.", "Name some tables, or leave the list out for all.");
        }
        return new Selection(tables.stream().map(TablePattern::new).toList(), exclusions, renamings, true);
    }

    public boolean matches(TableName table) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(table));
    }

    /** Whether the user asked for this very table, not through a wildcard. */
    public boolean names(TableName table) {
        return patterns.stream().anyMatch(pattern -> !pattern.wildcard() && pattern.matches(table));
    }

    /** A table's name in the output. The first renaming that matches counts. */
    public TableName into(TableName table) {
        for (Renaming renaming : renamings) {
            if (renaming.tables().matches(table)) {
                return renaming.of(table);
            }
        }
        return table;
    }

    public Set<String> excludedColumns(TableName table) {
        return exclusions.stream()
                .filter(exclusion -> exclusion.tables().matches(table))
                .flatMap(exclusion -> exclusion.columns().stream())
                .collect(Collectors.toSet());
    }

    /** The patterns as they were written. */
    public List<String> texts() {
        return patterns.stream().map(TablePattern::toString).toList();
    }
}
