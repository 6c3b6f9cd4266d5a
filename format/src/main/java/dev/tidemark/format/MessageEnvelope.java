package dev.tidemark.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes messages of changes. One thread uses it at a time. */
public interface MessageEnvelope {
    /** The remedy for an update that lacks values. */
    String WHOLE_ROWS =
            "Give the table REPLICA IDENTITY FULL. To pass the updates that are logged already, run once with the column in exclude_columns, and then `tidemark recopy` the table.";

    /** The part of a message that has {@code before} and {@code after}, in either envelope. */
    static JsonNode payload(JsonNode message) {
        return message.has("payload") ? message.get("payload") : message;
    }

    /** Before a table's first change, which need not be a record. */
    default void open(OutputTable table, String topic) {}

    void encode(ChangeBatch batch, int change, String topic, Messages out);

    /** What chooses the partition of the change that was just encoded, if its key does not. */
    default byte @Nullable [] partitionKey(ChangeBatch batch, int change) {
        return null;
    }

    /** Deletes the row that an earlier message has written, in that message's form. It may change the message. */
    void delete(byte @Nullable [] key, ObjectNode message, Stamp stamp, Messages out);

    /** Takes those of one change. */
    interface Messages {
        void add(byte @Nullable [] key, byte @Nullable [] value, Map<String, byte[]> headers);
    }
}
