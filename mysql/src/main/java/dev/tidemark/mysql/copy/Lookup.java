package dev.tidemark.mysql.copy;

import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.source.Source;
import java.util.Set;
import java.util.List;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.source.Range;
import static java.util.stream.Collectors.toSet;
/** See {@link Source#holds}. A locking read waits for a transaction that is logged and not yet visible. */
public final class Lookup {
    private Lookup() {}

    public static Set<List<String>> of(Sql sql, Relation table, List<List<String>> keys) {
        if (table.key().size() != keys.get(0).size()) {
            return Set.of();
        }
        KeyRanges ranges = new KeyRanges(table);
        return keys.stream()
                .filter(key -> !sql.query("SELECT 1 FROM " + Sql.name(table.name()) + ranges.clauses(Range.ofKey(key)) + " LOCK IN SHARE MODE").isEmpty())
                .collect(toSet());
    }
}
