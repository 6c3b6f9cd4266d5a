package dev.tidemark.feed.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.format.json.ChangeRecord;
import dev.tidemark.format.json.RowImage;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes changes of records, in their own schema or in another of their table: a later one, or one with fewer columns. One thread uses it at a time. */
public final class RecordProjector {
    /** The last one from each schema. */
    private final Map<TableSchema, Projection> projections = new HashMap<>();

    private final RowBatch single = new RowBatch(256);

    /** {@code places} tells for each column where the record's schema has it, or is -1. */
    private record Projection(TableSchema to, List<Integer> places, boolean keepsKey) {}

    /** A schema without the columns that are excluded. */
    public static TableSchema selected(TableSchema schema, TableSelection selection) {
        Set<String> excluded = selection.excludedColumns(schema.name());
        return excluded.isEmpty() ? schema : schema.keeping(name -> !excluded.contains(name));
    }

    private Projection projection(TableSchema from, TableSchema to) {
        Projection known = projections.get(from);
        if (known == null || !known.to().equals(to)) {
            List<Integer> places = to.placesIn(from);
            List<Integer> key = to.key().stream().map(places::get).toList();
            known = new Projection(to, places, from.key().equals(key));
            projections.put(from, known);
        }
        return known;
    }

    /** Under another key, a table's rows are copied again, and its earlier records do not count. */
    public boolean keepsKey(TableSchema from, TableSchema to) {
        return projection(from, to).keepsKey();
    }

    /** A record as the only change of some rows, which are valid until the next call. */
    public RowBatch project(ChangeRecord record, TableSchema from, TableSchema to) {
        single.truncate(0);
        single.data().truncate(0);
        add(record, from, to, single);
        return single;
    }

    /** A keyed row is known by its key alone. In a merged table, both schemas have the shard's name as their last column. */
    public void add(ChangeRecord record, TableSchema from, TableSchema to, RowBatch rows) {
        String shard = record.shard();
        if (record.truncates() && shard != null) {
            rows.addEviction(to, shard.getBytes(UTF_8));
            return;
        } else if (record.truncates()) {
            rows.add(Operation.TRUNCATE, to);
            return;
        }
        RowImage after = record.after();
        RowImage key = record.oldKey() != null ? record.oldKey() : after == null ? record.key() : null;
        RowImage before = to.keyed() ? key : record.before();
        Operation write = before != null || record.unchanged() > 0 ? Operation.UPDATE : Operation.INSERT;
        Operation op = after == null ? Operation.DELETE : record.oldKey() != null ? Operation.REKEY : write;
        List<Integer> places = projection(from, to).places();
        int older = pack(before, places, to.keyed() ? Tuple.ABSENT : Tuple.NULL, shard, rows.data());
        rows.add(op, to, older, pack(after, places, Tuple.NULL, shard, rows.data()));
    }

    /** A column that the record's schema lacks is {@code missing}. */
    private static int pack(
            @Nullable RowImage image, List<Integer> places, int missing, @Nullable String shard, ByteBuilder out) {
        if (image == null) {
            return RowBatch.NONE;
        }
        int offset = out.size();
        for (int place : places) {
            if (place < 0) {
                out.addInt(missing);
            } else if (place < image.values().size()) {
                image.addValue(place, out);
            } else {
                out.addValue(requireNonNull(shard).getBytes(UTF_8));
            }
        }
        return offset;
    }
}
