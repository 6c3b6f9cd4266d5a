package dev.tidemark.kafka;

import dev.tidemark.format.MessageFormat;
import dev.tidemark.spi.row.Stamp;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;

/** Sends resolved stamps to every partition of some topics. A stamp follows the commits that it covers, so a reader has met those first (P2). */
final class ResolvedStampPublisher implements Consumer<Stamp> {

    private final KafkaClusterClient brokers;
    private final MessageFormat format;
    private final Supplier<Collection<String>> topics;
    private final KafkaProducer<byte[], byte[]> producer;
    /** Those that have refused a stamp without a key. That tells it without a request for each topic's settings. */
    private final Set<String> compacted = new HashSet<>();

    ResolvedStampPublisher(KafkaClusterClient brokers, MessageFormat format, Supplier<Collection<String>> topics) {
        this.format = format;
        this.brokers = brokers;
        this.topics = topics;
        this.producer = brokers.keptProducer(brokers.settings.records());
    }

    @Override
    public void accept(Stamp stamp) {

        for (Collection<String> due = topics.get(); !due.isEmpty(); compacted.addAll(due)) {
            due = send(stamp, due);
        }
    }

    /** Returns the topics that want a key. */
    private Set<String> send(Stamp stamp, Collection<String> names) {
        List<Map.Entry<String, Future<RecordMetadata>>> sent = new ArrayList<>();
        brokers.partitions(names)
                .forEach((topic, count) -> format.resolved(topic, stamp).ifPresent(message -> {
                    byte[] key = compacted.contains(topic) ? format.placeholderKey(topic, "resolved") : null;
                    for (int partition = 0; partition < count; partition++) {
                        var record = new ProducerRecord<>(topic, partition, key, message);
                        sent.add(Map.entry(topic, brokers.call(() -> producer.send(record))));
                    }
                }));
        brokers.run(producer::flush);
        Set<String> refused = new HashSet<>();
        for (var answer : sent) {
            if (compacted.contains(answer.getKey())) {
                var unused = brokers.call(answer.getValue()::get);
            } else if (brokers.unless(InvalidRecordException.class, answer.getValue()::get)
                    .isEmpty()) {
                refused.add(answer.getKey());
            }
        }
        return refused;
    }
}
