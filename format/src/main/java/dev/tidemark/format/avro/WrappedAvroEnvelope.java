package dev.tidemark.format.avro;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.WrappedJsonEnvelope;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A feed's record, under its key as a record. */
public final class WrappedAvroEnvelope implements MessageEnvelope {
    private final AvroMessageFormat format;
    private final boolean diff;
    private final Map<TableName, Registered> tables = new HashMap<>();
    private final JsonRecordEncoder.Views views = new JsonRecordEncoder.Views();
    private final ByteBuilder message = new ByteBuilder(1024);
    private byte @Nullable [] partitionKey;

    private record Registered(
            TableSchema schema, boolean keyed, AvroRecordEncoder encoder, AvroMessageFormat.Ids ids) {}

    public WrappedAvroEnvelope(AvroMessageFormat format, boolean diff) {
        this.format = format;
        this.diff = diff;
    }

    @Override
    public void open(OutputTable table, String topic) {
        var unused = register(table, topic);
    }

    private Registered register(OutputTable table, String topic) {
        Registered known = tables.get(table.name());
        if (known == null || !known.schema.equals(table.schema())) {
            TableSchema shown = table.shown();
            AvroRecordEncoder encoder = new AvroRecordEncoder(table, diff, views);
            known = new Registered(
                    table.schema(),
                    shown.keyed(),
                    encoder,
                    format.register(topic, shown, encoder.layout.key, encoder.layout.record));
            tables.put(table.name(), known);
        }
        return known;
    }

    @Override
    public void encode(ChangeBatch batch, int change, String topic, Messages out) {
        Registered table = register(batch.table(change), topic);
        byte[] key = null;
        if (table.keyed && batch.rows().isRow(batch.row(change))) {
            AvroMessageFormat.begin(table.ids.key(), message);
            table.encoder.addKey(batch.rows().latest(batch.row(change), views.after()), message);
            key = message.toArray();
            partitionKey = table.ids.partitionKey(key);
        }
        AvroMessageFormat.begin(table.ids.value(), message);
        table.encoder.add(batch, change, message);
        out.add(key, message.toArray(), Map.of());
    }

    @Override
    public byte @Nullable [] partitionKey(ChangeBatch batch, int change) {
        return partitionKey;
    }

    @Override
    public void delete(byte @Nullable [] key, ObjectNode written, Stamp stamp, Messages out) {
        out.add(
                key,
                format.write(WrappedJsonEnvelope.deletion(written, written.get("key"), diff, stamp), written),
                Map.of());
    }
}
