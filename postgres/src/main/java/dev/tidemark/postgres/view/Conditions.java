package dev.tidemark.postgres.view;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.copy.RangeQuery;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Range;
import dev.tidemark.view.Share;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a row of the table {@code t} meets if it is in a range and a share. Values go without a type, and so take their column's. */
final class Conditions {
    private Conditions() {}

    static String of(Schema table, Range range, @Nullable Share share) {
        List<String> key = table.key().stream()
                .map(column -> Sql.name(table.columns().get(column).name()))
                .toList();
        String within = within(key, range);
        if (share == null) {
            return within;
        }
        String shard = Sql.name(share.column())
                + share.shards().stream().map(Sql::text).collect(joining(", ", " = ANY (ARRAY[", "]::text[])"));
        TableName owners = share.owners();
        if (owners == null) {
            return within + " AND (" + shard + (share.whose() == Share.Whose.NOBODYS ? ") IS NOT TRUE" : ")");
        }
        String owner = "EXISTS (SELECT FROM %s o WHERE %s AND %s"
                .formatted(
                        Sql.name(owners),
                        key.stream()
                                .map(column -> "o." + column + " = t." + column)
                                .collect(joining(" AND ")),
                        range.part() == null ? within : "true");
        return within
                + switch (share.whose()) {
                    case THEIRS -> " AND " + owner + " AND " + shard + ")";
                    case THEIRS_OR_NOBODYS -> " AND NOT " + owner + " AND NOT " + shard + ")";
                    case NOBODYS -> " AND NOT " + owner + ")";
                };
    }

    private static String within(List<String> key, Range range) {
        if (range.listed()) {
            return RangeQuery.among(key, range, (place, value) -> Sql.text(value));
        }
        StringJoiner conditions = new StringJoiner(" AND ").setEmptyValue("true");
        Supplier<String> first = () -> range.part() == null ? key.get(0) : "ctid";
        range.after().forEach(bound -> conditions.add(first.get() + " > " + Sql.text(bound)));
        range.through().forEach(bound -> conditions.add(first.get() + " <= " + Sql.text(bound)));
        // A unique index that a user has made on a target may hold NULL.
        boolean lowest = range.part() == null
                && range.after().isEmpty()
                && !range.through().isEmpty();
        return lowest ? "(" + conditions + " OR " + first.get() + " IS NULL)" : conditions.toString();
    }
}
