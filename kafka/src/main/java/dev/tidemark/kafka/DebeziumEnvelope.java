package dev.tidemark.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.kafka.DebeziumTable.KeyForm;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.stamp.Stamp;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Debezium's change events, as Kafka Connect's JSON converter writes them. */
final class DebeziumEnvelope implements Envelope {
    private final DebeziumOptions options;
    private final String database;
    private final OutputVersion version;
    private final KeyDefinitions keys;
    private final Map<TableName, DebeziumTable> tables = new HashMap<>();
    private final Tuple tuple = new Tuple();
    private final Bytes text = new Bytes(1024);

    DebeziumEnvelope(DebeziumOptions options, String database, OutputVersion version, KeyDefinitions keys) {
        this.version = version;
        this.keys = keys;
        this.options = options;
        this.database = database;
    }

    @Override
    public void encode(ChangeBatch batch, int change, Messages out) {
        Table table = batch.table(change);
        DebeziumTable form = tables.compute(
                table.name(),
                (name, known) -> known != null && known.fits(table)
                        ? known
                        : new DebeziumTable(table, options, database, version, keys));
        Rows rows = batch.rows();
        int row = batch.row(change);
        Op op = rows.op(row);
        if (!rows.isRow(row)) {
            out.add(null, value(form, batch, change, 't'), List.of());
            return;
        }
        byte[] key =
                key(form, rows.hasAfter(row) ? rows.after(row, tuple) : rows.before(row, tuple), KeyForm.DESCRIBED);
        List<Header> headers = List.of();
        if (op == Op.REKEY) {
            headers = List.of(new RecordHeader("__debezium.oldkey", key(form, rows.before(row, tuple), KeyForm.BARE)));
        } else if (op == Op.DELETE && change + 1 < batch.size() && rows.op(batch.row(change + 1)) == Op.REKEY) {
            headers = List.of(new RecordHeader(
                    "__debezium.newkey", key(form, rows.after(batch.row(change + 1), tuple), KeyForm.BARE)));
        }
        char kind = op == Op.DELETE ? 'd' : op == Op.UPDATE ? 'u' : batch.copied() && table.loose() ? 'r' : 'c';
        out.add(key, value(form, batch, change, kind), headers);
        if (op == Op.DELETE && options.tombstones()) {
            out.add(key, null, headers);
        }
    }

    /** A row stays in its partition when its key gets another type. Otherwise the delete before its new copy might overtake that. */
    @Override
    public byte @Nullable [] partitionKey(ChangeBatch batch, int change) {
        DebeziumTable form = requireNonNull(tables.get(batch.table(change).name()));
        Rows rows = batch.rows();
        int row = batch.row(change);
        return form.isRetyped()
                ? key(form, rows.hasAfter(row) ? rows.after(row, tuple) : rows.before(row, tuple), KeyForm.FIRST)
                : null;
    }

    @Override
    public void delete(byte @Nullable [] key, ObjectNode message, Stamp stamp, Messages out) {
        ObjectNode event = (ObjectNode) TopicContents.event(message);
        event.set("before", event.get("after"));
        times(event.putNull("after").put("op", "d"), System.currentTimeMillis() * 1_000_000);
        times(event.withObject("/source").put("snapshot", "false").put("stamp", stamp.toString()), stamp.nanos());
        out.add(key, message.toString().getBytes(UTF_8), List.of());
        if (key != null && options.tombstones()) {
            out.add(key, null, List.of());
        }
    }

    private static void times(ObjectNode block, long nanos) {
        block.put("ts_ms", nanos / 1_000_000).put("ts_us", nanos / 1000).put("ts_ns", nanos);
    }

    private byte @Nullable [] key(DebeziumTable form, Tuple row, KeyForm keyForm) {
        text.truncate(0);
        if (!form.addKey(row, keyForm, text)) {
            return null;
        }
        return version == OutputVersion.V1
                ? Arrays.copyOf(text.array(), text.size())
                : DebeziumKey.respelled(text.array(), text.size());
    }

    private byte[] value(DebeziumTable form, ChangeBatch batch, int change, char kind) {
        Rows rows = batch.rows();
        int row = batch.row(change);
        text.truncate(0);
        form.open(text);
        form.addRow(
                "{\"before\":",
                kind == 'u' || kind == 'd' ? (rows.hasBefore(row) ? rows.before(row, tuple) : null) : null,
                false,
                text);
        form.addRow(",\"after\":", rows.hasAfter(row) ? rows.after(row, tuple) : null, true, text);
        form.close(
                rows.hasAfter(row) ? tuple : rows.hasBefore(row) ? rows.before(row, tuple) : null,
                new Stamp(batch.nanos(change), batch.count(change)),
                kind,
                System.currentTimeMillis() * 1_000_000,
                text);
        return Arrays.copyOf(text.array(), text.size());
    }
}
