package dev.tidemark.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.json.JsonStringWriter;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** As Kafka Connect's JSON converter writes. */
final class DebeziumJsonConverter implements DebeziumConverter {
    private static final byte[] BEFORE = "{\"before\":".getBytes(UTF_8);
    private static final byte[] AFTER = ",\"after\":".getBytes(UTF_8);
    private static final byte[] OP = "},\"transaction\":null,\"op\":\"".getBytes(UTF_8);

    private final OutputFormatVersion version;
    private final ByteBuilder text = new ByteBuilder(1024);
    private final TimeFields committed = new TimeFields();
    private final TimeFields sent = new TimeFields();

    DebeziumJsonConverter(OutputFormatVersion version) {
        this.version = version;
    }

    @Override
    public byte[] key(DebeziumTable table, Tuple row) {
        return key(table, table.keyOpening, row);
    }

    @Override
    public byte @Nullable [] partitionKey(DebeziumTable table, Tuple row) {
        return table.retyped ? key(table, table.firstKeyOpening, row) : null;
    }

    byte[] key(DebeziumTable table, byte[] opening, Tuple row) {
        text.truncate(0);
        text.add(opening);
        addRow(table.keyFields, row, false);
        byte[] key = finish(opening);
        return version == OutputFormatVersion.V1 ? key : DebeziumKeySchema.respelled(key);
    }

    @Override
    public byte[] value(DebeziumTable table, Event event) {
        text.truncate(0);
        text.add(table.valueOpening);
        text.add(BEFORE);
        addRow(table.fields, event.before(), false);
        text.add(AFTER);
        addRow(table.fields, event.after(), true);
        text.add(table.source);
        if (event.shard() != null) {
            text.add(",\"shard\":" + JsonStringWriter.quote(event.shard()));
        }
        text.add(",\"snapshot\":\"" + (event.kind() == 'r') + "\",\"stamp\":\"" + event.stamp() + "\"");
        text.add(committed.of(event.stamp().nanos()));
        text.add(OP);
        text.add(event.kind());
        text.add('"');
        text.add(sent.of(System.currentTimeMillis() * 1_000_000));
        text.add('}');
        return finish(table.valueOpening);
    }

    @Override
    public byte[] rewrite(ObjectNode message) {
        return message.toString().getBytes(UTF_8);
    }

    private byte[] finish(byte[] opening) {
        if (opening.length > 0) {
            text.add('}');
        }
        return text.toArray();
    }

    private void addRow(List<DebeziumTable.Field> fields, @Nullable Tuple row, boolean unchanged) {
        if (row == null) {
            text.add(DebeziumTable.NULL);
            return;
        }
        for (int place = 0; place < fields.size(); place++) {
            text.add(place == 0 ? '{' : ',');
            text.add(fields.get(place).label);
            fields.get(place).addJson(row, unchanged, text);
        }
        text.add('}');
    }

    /** A time's three fields. Many events in a row have the same. */
    private static final class TimeFields {
        private long nanos = -1;
        private byte[] text = {};

        byte[] of(long time) {
            if (time != nanos) {
                nanos = time;
                String fields =
                        ",\"ts_ms\":" + nanos / 1_000_000 + ",\"ts_us\":" + nanos / 1000 + ",\"ts_ns\":" + nanos;
                text = fields.getBytes(UTF_8);
            }
            return text;
        }
    }
}
