package dev.tidemark.format.debezium;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import org.jspecify.annotations.Nullable;

/** Turns Debezium's keys and events into bytes, as one of Kafka Connect's converters does. One thread uses it at a time. */
interface DebeziumConverter {
    /**
     * One change.
     *
     * @param kind its {@code op}
     * @param shard set in a merged table, unless a column tells it
     */
    record Event(
            char kind,
            @Nullable Tuple before,
            @Nullable Tuple after,
            @Nullable String shard,
            Stamp stamp) {}

    byte[] key(DebeziumTable table, Tuple row);

    /** A row stays in its partition when its key gets another type. Otherwise the delete before its new copy might overtake that. */
    byte @Nullable [] partitionKey(DebeziumTable table, Tuple row);

    byte[] value(DebeziumTable table, Event event);

    /** A message that was read, and has been changed since. */
    byte[] rewrite(ObjectNode message);
}
