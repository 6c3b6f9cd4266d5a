package dev.tidemark.kafka;

import dev.tidemark.row.ChangeBatch;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes messages of changes. One thread uses it at a time. */
interface Envelope {
    void encode(ChangeBatch batch, int change, Messages out);

    /** Takes those of one change. */
    interface Messages {
        void add(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers);
    }
}
