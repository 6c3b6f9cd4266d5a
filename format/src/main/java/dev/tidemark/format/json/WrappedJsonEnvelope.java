package dev.tidemark.format.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Stamp;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A feed's record, under its key as an array. */
public final class WrappedJsonEnvelope implements MessageEnvelope {
    private final RecordEncoderCache encoders;
    private final boolean diff;
    private final ByteBuilder text = new ByteBuilder(1024);

    public WrappedJsonEnvelope(PipelineConfig pipeline) {
        this.encoders = new RecordEncoderCache(pipeline, "");
        this.diff = pipeline.get(PipelineOption.DIFF);
    }

    @Override
    public void encode(ChangeBatch batch, int change, String topic, Messages out) {
        JsonRecordEncoder encoder = encoders.of(batch.table(change));
        text.truncate(0);
        byte[] key = encoder.addKey(batch.rows(), batch.row(change), text) ? text.toArray() : null;
        text.truncate(0);
        encoder.add(batch, change, text);
        // Without its line break.
        out.add(key, Arrays.copyOf(text.array(), text.size() - 1), Map.of());
    }

    @Override
    public void delete(byte @Nullable [] key, ObjectNode message, Stamp stamp, Messages out) {
        JsonNode raw = key == null ? null : message.rawValueNode(new RawValue(new String(key, UTF_8)));
        out.add(key, deletion(message, raw, diff, stamp).toString().getBytes(UTF_8), Map.of());
    }

    /** The record that deletes the row which another has written. */
    public static ObjectNode deletion(ObjectNode written, @Nullable JsonNode key, boolean diff, Stamp stamp) {
        ObjectNode record = written.objectNode().putNull("after");
        if (diff || key == null) {
            record.set("before", written.get("after"));
            Optional.ofNullable(written.get("exact")).ifPresent(exact -> record.set("exact_before", exact));
        }
        if (key != null) {
            record.set("key", key);
        }
        Optional.ofNullable(written.get("shard")).ifPresent(shard -> record.set("shard", shard));
        return record.put("updated", stamp.toString());
    }
}
