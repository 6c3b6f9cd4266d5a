package dev.tidemark.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.spill.ExternalGrouper;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The rows that a table's topic has given its consumers since the last truncate, found by reading it. Every method blocks. */
final class KafkaLiveRowScanner {
    private static final int MEMORY = 8 << 20;
    private static final List<Step> STEPS = List.of(Step.values());

    private final KafkaClusterClient brokers;
    private final MessageFormat format;
    private final String topic;
    private final StateDocument<Offsets> truncated;
    private final List<TopicPartition> partitions;
    private final List<Long> starts;
    private final Offsets ends;

    /** One for each partition. A topic that is made anew has another id. */
    record Offsets(
            @JsonProperty("topicId") String topicId,
            @JsonProperty("offsets") List<Long> offsets) {}

    /** A row, with the last message that wrote it. That of a keyless table has no key. */
    interface Reader {
        void accept(int partition, byte @Nullable [] key, ObjectNode message);
    }

    KafkaLiveRowScanner(KafkaClusterClient brokers, StateStore state, MessageFormat format, String topic) {
        this.format = format;
        this.brokers = brokers;
        this.topic = topic;
        TopicDescription described = brokers.describe(topic);
        this.partitions = IntStream.range(0, described.partitions().size())
                .mapToObj(number -> new TopicPartition(topic, number))
                .toList();
        this.ends = new Offsets(described.topicId().toString(), brokers.offsets(partitions, OffsetSpec.latest()));
        this.truncated = StateDocument.of(state, "truncated-" + topic, Offsets.class);
        Optional<Offsets> saved =
                truncated.read().filter(found -> found.topicId().equals(ends.topicId()));
        this.starts = new ArrayList<>(saved.map(Offsets::offsets).orElse(List.of()));
        starts.addAll(Collections.nCopies(Math.max(0, partitions.size() - starts.size()), 0L));
    }

    int partitions() {
        return partitions.size();
    }

    /** Whether the brokers have discarded messages, so that consumers may have rows that cannot be found. */
    boolean expired() {
        List<Long> earliest = brokers.offsets(partitions, OffsetSpec.earliest());
        return IntStream.range(0, partitions()).anyMatch(partition -> earliest.get(partition) > starts.get(partition));
    }

    /** Notes that a truncate has settled all these rows, so that the next one need not read them. */
    void markTruncated() {
        var unused = truncated.update(found -> ends);
    }

    void read(Reader reader) {
        try (KafkaConsumer<byte[], byte[]> consumer = brokers.consumer(true)) {
            for (int number = 0; number < partitions(); number++) {
                TopicPartition partition = partitions.get(number);
                consumer.assign(List.of(partition));
                consumer.seek(partition, starts.get(number));
                try (ExternalGrouper<Row> grouper = new ExternalGrouper<>(MEMORY)) {
                    brokers.readTo(consumer, partition, ends.offsets().get(number), message -> add(message, grouper));
                    grouper.fold(new Replay(this, number, reader));
                }
            }
        }
    }

    private enum Step {
        PUT,
        ADD,
        REMOVE
    }

    /** Rows without a key are counted by their values. */
    private void add(ConsumerRecord<byte[], byte[]> message, ExternalGrouper<Row> grouper) {
        byte[] key = message.key();
        byte[] value = message.value() == null ? new byte[0] : message.value();
        if (key != null && !isPlaceholder(key)) {
            add(grouper, key, Step.PUT, value);
            return;
        }
        JsonNode event = MessageEnvelope.payload(parse(value));
        if (event.hasNonNull("before")) {
            add(
                    grouper,
                    (shard(event) + " " + event.get("before") + event.path("exact_before")).getBytes(UTF_8),
                    Step.REMOVE,
                    new byte[0]);
        }
        if (event.hasNonNull("after")) {
            add(
                    grouper,
                    (shard(event) + " " + event.get("after") + event.path("exact")).getBytes(UTF_8),
                    Step.ADD,
                    value);
        }
    }

    private static void add(ExternalGrouper<Row> grouper, byte[] identity, Step step, byte[] value) {
        ByteBuilder key = new ByteBuilder(identity.length);
        key.add(identity);
        ByteBuilder entry = new ByteBuilder(value.length + 1);
        entry.add((byte) STEPS.indexOf(step));
        entry.add(value);
        grouper.add(key, entry);
    }

    private static final class Row {
        byte[] message = {};
        boolean keyed;
        long count;
    }

    private record Replay(KafkaLiveRowScanner rows, int partition, Reader reader)
            implements ExternalGrouper.Folding<Row> {

        @Override
        public Row start() {
            return new Row();
        }

        @Override
        public void add(Row row, ByteBuffer entry) {
            Step step = STEPS.get(entry.get());
            row.keyed = step == Step.PUT;
            row.message = step == Step.REMOVE ? row.message : ExternalGrouper.bytes(entry);
            row.count = switch (step) {
                case PUT -> 1;
                case ADD -> row.count + 1;
                // The deletes of the truncate before are about rows that are not read.
                case REMOVE -> Math.max(0, row.count - 1);
            };
        }

        @Override
        public void finish(byte[] key, Row row) {
            for (long left = row.count; left > 0; left--) {
                if (rows.parse(row.message) instanceof ObjectNode message
                        && MessageEnvelope.payload(message).hasNonNull("after")) {
                    reader.accept(partition, row.keyed ? key : null, message);
                }
            }
        }
    }

    private JsonNode parse(byte[] value) {
        try {
            return format.read(value);
        } catch (IOException e) {
            throw unreadable();
        }
    }

    private boolean isPlaceholder(byte[] key) {
        try {
            return format.isPlaceholder(key);
        } catch (IOException e) {
            throw unreadable();
        }
    }

    private Failure unreadable() {
        return Failure.fatal(
                "The topic " + topic
                        + " has a message that is not in the pipeline's format, so a truncate cannot delete its rows.",
                "Give the table a topic of its own with `into`, or skip the truncate with truncates=no in the URI.");
    }

    /** Whose row it is, in a merged table without a shard column. Otherwise empty. */
    static String shard(JsonNode event) {
        return (event.has("source") ? event.get("source") : event).path("shard").asText();
    }
}
