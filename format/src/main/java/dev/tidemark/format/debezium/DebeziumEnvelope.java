package dev.tidemark.format.debezium;

import static dev.tidemark.format.debezium.DebeziumTable.NO_SCHEMA;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.avro.AvroMessageFormat;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Debezium's change events. */
public final class DebeziumEnvelope implements MessageEnvelope {
    private final BiFunction<OutputTable, String, DebeziumTable> describe;
    private final DebeziumOptions options;
    private final DebeziumConverter converter;

    /** Also for the keys in headers, whatever the format is. */
    private final DebeziumJsonConverter json;

    private final Map<TableName, DebeziumTable> tables = new HashMap<>();
    private final Tuple tuple = new Tuple();
    private final Tuple older = new Tuple();

    public DebeziumEnvelope(
            DebeziumOptions options,
            MessageFormat format,
            String database,
            OutputFormatVersion version,
            DebeziumKeyMetadata keys) {
        this.describe = (table, topic) -> new DebeziumTable(table, topic, options, database, version, keys);
        this.options = options;
        this.json = new DebeziumJsonConverter(version);
        this.converter = format instanceof AvroMessageFormat avro ? new DebeziumAvroConverter(avro) : json;
    }

    @Override
    public void encode(ChangeBatch batch, int change, String topic, Messages out) {
        OutputTable output = batch.table(change);
        DebeziumTable table = tables.get(output.name());
        if (table == null || !table.rowSchema.equals(output.schema())) {
            table = describe.apply(output, topic);
            tables.put(output.name(), table);
        }
        RowBatch rows = batch.rows();
        int row = batch.row(change);
        Operation op = rows.op(row);
        if (!rows.isRow(row)) {
            out.add(null, value(table, batch, change, 't'), Map.of());
            return;
        }
        byte[] key = table.schema.keyed() ? converter.key(table, rows.latest(row, tuple)) : null;
        Map<String, byte[]> headers = Map.of();
        if (op == Operation.REKEY) {
            headers = Map.of("__debezium.oldkey", json.key(table, NO_SCHEMA, rows.before(row, tuple)));
        } else if (op == Operation.DELETE
                && change + 1 < batch.size()
                && rows.op(batch.row(change + 1)) == Operation.REKEY) {
            headers = Map.of("__debezium.newkey", json.key(table, NO_SCHEMA, rows.after(batch.row(change + 1), tuple)));
        }
        char created = batch.copied() && output.loose() ? 'r' : 'c';
        char kind = op == Operation.DELETE ? 'd' : op == Operation.UPDATE ? 'u' : created;
        out.add(key, value(table, batch, change, kind), headers);
        if (op == Operation.DELETE && options.tombstones()) {
            out.add(key, null, headers);
        }
    }

    @Override
    public byte @Nullable [] partitionKey(ChangeBatch batch, int change) {
        DebeziumTable table = requireNonNull(tables.get(batch.table(change).name()));
        return converter.partitionKey(table, batch.rows().latest(batch.row(change), tuple));
    }

    @Override
    public void delete(byte @Nullable [] key, ObjectNode message, Stamp stamp, Messages out) {
        ObjectNode event = (ObjectNode) MessageEnvelope.payload(message);
        event.set("before", event.get("after"));
        times(event.putNull("after").put("op", "d"), System.currentTimeMillis() * 1_000_000);
        times(event.withObject("/source").put("snapshot", "false").put("stamp", stamp.toString()), stamp.nanos());
        out.add(key, converter.rewrite(message), Map.of());
        if (key != null && options.tombstones()) {
            out.add(key, null, Map.of());
        }
    }

    private static void times(ObjectNode block, long nanos) {
        block.put("ts_ms", nanos / 1_000_000).put("ts_us", nanos / 1000).put("ts_ns", nanos);
    }

    private byte[] value(DebeziumTable table, ChangeBatch batch, int change, char kind) {
        RowBatch rows = batch.rows();
        int row = batch.row(change);
        boolean named = table.namesShard && (rows.hasAfter(row) || rows.hasBefore(row));
        String shard = named ? rows.latest(row, tuple).text(table.fields.size()) : null;
        Tuple before = (kind == 'u' || kind == 'd') && rows.hasBefore(row) ? rows.before(row, older) : null;
        Tuple after = rows.hasAfter(row) ? rows.after(row, tuple) : null;
        return converter.value(table, new DebeziumConverter.Event(kind, before, after, shard, batch.stamp(change)));
    }
}
