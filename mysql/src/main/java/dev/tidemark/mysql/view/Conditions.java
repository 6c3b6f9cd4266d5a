package dev.tidemark.mysql.view;

import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.copy.KeyRanges;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Range;
import dev.tidemark.view.Share;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What a row meets if it is in a range and a share. */
final class Conditions {
    private Conditions() {}

    /** {@code fields} are those of the schema's columns. */
    static String of(Schema table, List<Field> fields, Range range, @Nullable Share share) {
        List<Field> key = table.key().stream().map(fields::get).toList();
        String within = within(key, range);
        if (share == null) {
            return within;
        }
        String shard = share.shards().isEmpty()
                ? "FALSE"
                : Sql.name(share.column())
                        + share.shards().stream().map(Sql::text).collect(joining(", ", " IN (", ")"));
        TableName owners = share.owners();
        if (owners == null) {
            return within + " AND (" + shard + (share.whose() == Share.Whose.NOBODYS ? ") IS NOT TRUE" : ")");
        }
        String owner = "EXISTS (SELECT 1 FROM %s o WHERE %s AND %s"
                .formatted(
                        Sql.name(owners),
                        key.stream()
                                .map(field ->
                                        "o.%1$s = %2$s.%1$s".formatted(Sql.name(field.name()), Sql.name(table.name())))
                                .collect(joining(" AND ")),
                        within);
        return within
                + switch (share.whose()) {
                    case THEIRS -> " AND " + owner + " AND " + shard + ")";
                    case THEIRS_OR_NOBODYS -> " AND NOT " + owner + " AND NOT (" + shard + "))";
                    case NOBODYS -> " AND NOT " + owner + ")";
                };
    }

    private static String within(List<Field> key, Range range) {
        if (range.listed()) {
            return KeyRanges.among(key, range);
        }
        StringJoiner conditions = new StringJoiner(" AND ").setEmptyValue("TRUE");
        range.after().forEach(bound -> conditions.add(KeyRanges.compare(key.get(0), ">", bound)));
        range.through().forEach(bound -> conditions.add(KeyRanges.compare(key.get(0), "<=", bound)));
        return range.after().isEmpty() && !range.through().isEmpty()
                ? "(" + conditions + " OR " + Sql.name(key.get(0).name()) + " IS NULL)"
                : conditions.toString();
    }
}
