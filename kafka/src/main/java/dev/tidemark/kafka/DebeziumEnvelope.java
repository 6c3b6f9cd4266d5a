package dev.tidemark.kafka;

import dev.tidemark.failure.Failure;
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
    private final Map<TableName, DebeziumTable> tables = new HashMap<>();
    private final Tuple tuple = new Tuple();
    private final Bytes text = new Bytes(1024);

    DebeziumEnvelope(DebeziumOptions options, String database) {
        this.options = options;
        this.database = database;
    }

    @Override
    public void encode(ChangeBatch batch, int change, Messages out) {
        Table table = batch.table(change);
        DebeziumTable form = tables.compute(
                table.name(),
                (name, known) ->
                        known != null && known.fits(table) ? known : new DebeziumTable(table, options, database));
        Rows rows = batch.rows();
        int row = batch.row(change);
        Op op = rows.op(row);
        if (!rows.isRow(row)) {
            if (op == Op.EVICT && options.truncates()) {
                throw Failure.fatal(
                        "The rows of a shard of " + table.name()
                                + " are to be removed, and Debezium's envelope has no event for that.",
                        "Use the wrapped envelope, or go on without such events with truncates=no in the URI.");
            } else if (options.truncates()) {
                out.add(null, value(form, batch, change, 't'), List.of());
            }
            return;
        }
        byte[] key =
                key(form, rows.hasAfter(row) ? rows.after(row, tuple) : rows.before(row, tuple), options.schemas());
        List<Header> headers = List.of();
        if (op == Op.REKEY) {
            headers = List.of(new RecordHeader("__debezium.oldkey", key(form, rows.before(row, tuple), false)));
        } else if (op == Op.DELETE && change + 1 < batch.size() && rows.op(batch.row(change + 1)) == Op.REKEY) {
            headers = List.of(new RecordHeader(
                    "__debezium.newkey", key(form, rows.after(batch.row(change + 1), tuple), false)));
        }
        char kind = op == Op.DELETE ? 'd' : op == Op.UPDATE ? 'u' : batch.copied() && table.loose() ? 'r' : 'c';
        out.add(key, value(form, batch, change, kind), headers);
        if (op == Op.DELETE && options.tombstones()) {
            out.add(key, null, headers);
        }
    }

    private byte @Nullable [] key(DebeziumTable form, Tuple row, boolean described) {
        text.truncate(0);
        return form.addKey(row, described, text) ? Arrays.copyOf(text.array(), text.size()) : null;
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
                new Stamp(batch.nanos(change), batch.count(change)),
                kind,
                System.currentTimeMillis() * 1_000_000,
                text);
        return Arrays.copyOf(text.array(), text.size());
    }
}
