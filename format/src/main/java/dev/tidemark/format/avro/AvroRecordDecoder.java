package dev.tidemark.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.format.json.JsonRecordParser;
import dev.tidemark.format.json.RowImage;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.io.Decoder;
import org.jspecify.annotations.Nullable;

/** Reads what an {@link AvroRecordEncoder} has written. One thread uses it at a time. */
final class AvroRecordDecoder {
    final AvroLayout layout;
    private final OutputTable table;
    private final TableSchema shown;
    private final Map<String, Integer> places = new HashMap<>();
    private final Tuple tuple = new Tuple();
    private final ByteBuilder after = new ByteBuilder(256);
    private final ByteBuilder before = new ByteBuilder(0);
    private final ByteBuilder key = new ByteBuilder(0);
    private final ByteBuilder oldKey = new ByteBuilder(0);
    private final ByteBuilder keyValues = new ByteBuilder(0);

    AvroRecordDecoder(OutputTable table) {
        this.table = table;
        this.shown = table.shown();
        this.layout = new AvroLayout(shown);
        shown.columns().forEach(column -> places.put(AvroSchemas.escape(column.name()), places.size()));
    }

    /** Adds the next record to a batch. */
    void read(Decoder in, ChangeBatch batch) throws IOException {
        boolean partial = readImage(in, after);
        var unused = readImage(in, before);
        readKey(in, key);
        readKey(in, oldKey);
        boolean truncates = isPresent(in) && in.readBoolean();
        byte[] shard = isPresent(in) ? in.readString().getBytes(UTF_8) : null;
        if (!isPresent(in)) {
            throw new IOException("it has a record without a stamp");
        }
        Stamp stamp = Stamp.parse(in.readString());
        if (isPresent(in)) {
            in.skipString();
        }
        RowBatch rows = batch.rows();
        TableSchema schema = table.schema();
        if (truncates && shard != null) {
            rows.addEviction(schema, shard);
        } else if (truncates) {
            rows.add(Operation.TRUNCATE, schema);
        } else if (after.size() == 0) {
            rows.add(Operation.DELETE, schema, pack(before.size() > 0 ? before : key, shard, rows), RowBatch.NONE);
        } else if (oldKey.size() > 0) {
            rows.add(Operation.REKEY, schema, pack(oldKey, shard, rows), pack(after, shard, rows));
        } else {
            Operation op = before.size() > 0 || partial ? Operation.UPDATE : Operation.INSERT;
            rows.add(op, schema, pack(before, shard, rows), pack(after, shard, rows));
        }
        batch.add(batch.size(), table, stamp.nanos(), stamp.count());
    }

    private static boolean isPresent(Decoder in) throws IOException {
        return in.readIndex() != 0;
    }

    private int pack(ByteBuilder row, byte @Nullable [] shard, RowBatch rows) {
        if (row.size() == 0) {
            return RowBatch.NONE;
        }
        int offset = rows.data().size();
        rows.data().add(row.array(), 0, row.size());
        if (table.sharding() == OutputShardRole.HIDDEN) {
            rows.data().addValue(shard);
        }
        return offset;
    }

    /** Leaves the row empty if there is none, and returns whether it lacks values. */
    private boolean readImage(Decoder in, ByteBuilder row) throws IOException {
        readValues(in, isPresent(in) ? layout.columns : List.of(), row);
        Map<Integer, @Nullable String> corrections = new HashMap<>();
        readCorrections(in, false, corrections);
        boolean partial = !corrections.isEmpty();
        readCorrections(in, true, corrections);
        if (!corrections.isEmpty()) {
            tuple.wrap(row.toArray(), 0, places.size());
            row.truncate(0);
            for (int column = 0; column < places.size(); column++) {
                String text = corrections.get(column);
                if (text != null) {
                    row.addValue(text.getBytes(UTF_8));
                } else if (corrections.containsKey(column)) {
                    row.addInt(Tuple.ABSENT);
                } else {
                    tuple.addValue(column, row);
                }
            }
        }
        return partial;
    }

    /** An array of absent columns, or a map of exact {@code texts}. Both are written in blocks. */
    private void readCorrections(Decoder in, boolean texts, Map<Integer, @Nullable String> into) throws IOException {
        for (long left = isPresent(in) ? in.readArrayStart() : 0;
                left > 0;
                left = left > 1 ? left - 1 : in.arrayNext()) {
            into.put(requireNonNull(places.get(in.readString())), texts ? in.readString() : null);
        }
    }

    private static void readValues(Decoder in, List<AvroColumn> columns, ByteBuilder row) throws IOException {
        row.truncate(0);
        for (AvroColumn column : columns) {
            column.read(in, row);
        }
    }

    /** As a row that lacks the other columns. */
    private void readKey(Decoder in, ByteBuilder row) throws IOException {
        row.truncate(0);
        if (!isPresent(in)) {
            return;
        }
        readValues(in, layout.keyColumns, keyValues);
        tuple.wrap(keyValues.array(), 0, layout.keyColumns.size());
        RowImage exact = isPresent(in) ? JsonRecordParser.key(in.readString(), shown) : null;
        for (int column = 0; column < places.size(); column++) {
            int place = shown.key().indexOf(column);
            if (place < 0) {
                row.addInt(Tuple.ABSENT);
            } else if (exact != null) {
                exact.addValue(column, row);
            } else {
                tuple.addValue(place, row);
            }
        }
    }
}
