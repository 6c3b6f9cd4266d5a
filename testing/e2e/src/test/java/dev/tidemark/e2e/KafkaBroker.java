package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.testkit.FaultyProxy;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.OutputReplay;
import dev.tidemark.testkit.ServerProcess;
import dev.tidemark.testkit.StreamReplay;
import dev.tidemark.testkit.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The Kafka broker that tests share. Beside its plain listener it has one behind a proxy, and one with SASL and TLS. */
final class KafkaBroker {
    private static KafkaBroker shared;

    final FaultyProxy proxy;
    final int securePort = ServerProcess.freePort();
    final String certificate;
    final Admin admin;
    private final ServerProcess server;

    private KafkaBroker() throws Exception {
        int hidden = ServerProcess.freePort();
        Path keys = CommandFixture.untilExit(new ServerProcess()).folder();
        certificate = Base64.getEncoder().encodeToString(Files.readAllBytes(Certificates.make(keys, keys)));
        proxy = CommandFixture.untilExit(new FaultyProxy(() -> hidden));
        server = CommandFixture.untilExit(TestServers.kafka(Map.of(
                "listeners",
                "PROXIED://127.0.0.1:" + hidden + ",SECURE://127.0.0.1:" + securePort,
                "advertised.listeners",
                "PROXIED://127.0.0.1:" + proxy.port() + ",SECURE://127.0.0.1:" + securePort,
                "listener.security.protocol.map",
                "PROXIED:PLAINTEXT,SECURE:SASL_SSL",
                "ssl.keystore.location",
                keys.resolve("server.p12").toString(),
                "ssl.keystore.password",
                "unused",
                "create.topic.policy.class.name",
                StrictTopicPolicy.class.getName(),
                "sasl.enabled.mechanisms",
                "PLAIN",
                "listener.name.secure.plain.sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required user_" + TestServers.USER + "=\""
                        + TestServers.SECRET + "\";")));
        admin = Admin.create(Map.of("bootstrap.servers", address()));
    }

    static synchronized KafkaBroker get() {
        try {
            shared = shared == null ? new KafkaBroker() : shared;
            return shared;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    String address() {
        return "127.0.0.1:" + server.port();
    }

    /** The committed messages of each partition of the topics whose names match. */
    Map<TopicPartition, List<ConsumerRecord<String, String>>> read(String topics) {
        return read(topics, new StringDeserializer(), new StringDeserializer());
    }

    Map<TopicPartition, List<ConsumerRecord<String, String>>> read(
            String topics, Deserializer<String> keys, Deserializer<String> values) {
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        address(),
                        "isolation.level",
                        "read_committed",
                        "auto.offset.reset",
                        "earliest",
                        "fetch.max.wait.ms",
                        0,
                        "max.poll.records",
                        100_000),
                keys,
                values)) {
            Map<TopicPartition, List<ConsumerRecord<String, String>>> messages = new HashMap<>();
            consumer.listTopics().values().stream()
                    .flatMap(List::stream)
                    .filter(partition -> partition.topic().matches(topics))
                    .forEach(partition -> messages.put(
                            new TopicPartition(partition.topic(), partition.partition()), new ArrayList<>()));
            consumer.assign(messages.keySet());
            Map<TopicPartition, Long> ends = consumer.endOffsets(messages.keySet());
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(20))
                        .forEach(message -> messages.get(new TopicPartition(message.topic(), message.partition()))
                                .add(message));
            }
            return messages;
        }
    }

    Collection<List<ConsumerRecord<String, String>>> partitions(String prefix) {
        return read(Pattern.quote(prefix) + "(?!tidemark-).*").values();
    }

    Stamp lastMarker(String prefix) {
        return partitions(prefix).stream()
                .map(partition -> partition.stream()
                        .map(message -> FeedReplay.json(message.value()).path("resolved"))
                        .filter(JsonNode::isTextual)
                        .map(stamp -> Stamp.parse(stamp.asText()))
                        .reduce(Stamp.ZERO, (one, later) -> later))
                .min(Comparator.naturalOrder())
                .orElse(Stamp.ZERO);
    }

    /** Each change is there once, under its key. */
    OutputReplay consume(String prefix, Consumer<OutputReplay> atMarker) {
        List<List<StreamReplay.Message>> streams = new ArrayList<>();
        for (List<ConsumerRecord<String, String>> partition : partitions(prefix)) {
            streams.add(partition.stream()
                    .map(message -> {
                        JsonNode value = FeedReplay.json(message.value());
                        assertThat(Objects.toString(message.key(), ""))
                                .isEqualTo(value.path("key").toString());
                        return new StreamReplay.Message(message.topic().substring(prefix.length()), value);
                    })
                    .toList());
            assertThat(partition.stream()
                            .map(ConsumerRecord::value)
                            .filter(value -> !value.startsWith("{\"resolved\""))
                            .toList())
                    .doesNotHaveDuplicates();
        }
        return new StreamReplay(streams, atMarker);
    }
}
