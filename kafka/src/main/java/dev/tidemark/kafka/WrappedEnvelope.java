package dev.tidemark.kafka;

import dev.tidemark.feed.json.Encoders;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.ChangeBatch;
import java.util.Arrays;
import java.util.List;

/** A feed's record, under its key as an array. */
final class WrappedEnvelope implements Envelope {
    private final Encoders encoders;
    private final Bytes text = new Bytes(1024);

    WrappedEnvelope(Pipeline pipeline) {
        this.encoders = new Encoders(pipeline, "");
    }

    @Override
    public void encode(ChangeBatch batch, int change, Messages out) {
        RecordEncoder encoder = encoders.of(batch.table(change));
        text.truncate(0);
        byte[] key =
                encoder.addKey(batch.rows(), batch.row(change), text) ? Arrays.copyOf(text.array(), text.size()) : null;
        text.truncate(0);
        encoder.add(batch, change, text);
        // Without its line break.
        out.add(key, Arrays.copyOf(text.array(), text.size() - 1), List.of());
    }
}
