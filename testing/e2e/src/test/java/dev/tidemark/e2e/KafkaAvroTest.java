package dev.tidemark.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.testkit.FakeSchemaRegistry;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.TestServers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Avro on a real broker, with a stand-in for the registry. */
class KafkaAvroTest extends AnyEngineFixture {
    private final KafkaBroker broker = KafkaBroker.get();
    private FakeSchemaRegistry registry;
    private String prefix;

    KafkaAvroTest() {
        super(Engine.POSTGRES);
        flags("--keyless", "full");
    }

    @BeforeEach
    void prepareTopics() throws IOException {
        registry = closing(new FakeSchemaRegistry());
        prefix = "avro-" + db.name() + ".";
        to = "kafka://" + broker.address() + "?topic_prefix=" + prefix + "&partitions=3&schema_registry="
                + registry.address();
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, v text)",
                "INSERT INTO t SELECT n, 'a' FROM generate_series(1, 20) n",
                "CREATE TABLE bag (n int)",
                "INSERT INTO bag VALUES (1), (1), (2)");
    }

    private List<ConsumerRecord<String, String>> messages(String topic) {
        return broker
                .read(
                        Pattern.quote(prefix + topic),
                        (name, key) -> registry.decode(name + "-key", key),
                        (name, value) -> registry.decode(name + "-value", value))
                .values()
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private static JsonNode event(ConsumerRecord<String, String> message) {
        return FeedReplay.json(message.value() == null ? "{}" : message.value());
    }

    /** The last value of each key, which is all that compaction leaves. */
    private List<JsonNode> latest(String topic) {
        Map<String, JsonNode> rows = new HashMap<>();
        messages(topic)
                .forEach(message -> rows.put(message.key(), event(message).path("after")));
        return rows.values().stream().filter(JsonNode::isObject).toList();
    }

    private void changeAndTruncate(String keyed, String bag) {
        replicate();
        db.execute(
                "DELETE FROM t WHERE id = 20",
                "ALTER TABLE t ADD w int",
                "UPDATE t SET w = 1, id = 30 WHERE id = 1",
                "UPDATE bag SET n = 3 WHERE n = 2",
                "TRUNCATE t, bag",
                "INSERT INTO t SELECT n, 'b' FROM generate_series(15, 25) n",
                "INSERT INTO bag VALUES (1)");
        registry.outage.set(2);
        replicate();
        assertSameRows(latest(keyed), db.rows("t"));
        List<JsonNode> rows = new ArrayList<>();
        for (ConsumerRecord<String, String> message : messages(bag)) {
            assertThat(!event(message).hasNonNull("before")
                            || rows.remove(event(message).get("before")))
                    .isTrue();
            Stream.of(event(message).path("after")).filter(JsonNode::isObject).forEach(rows::add);
        }
        assertSameRows(rows, db.rows("bag"));
        assertThat(registry.versions(prefix + keyed + "-key")).hasSize(1);
        assertThat(registry.versions(prefix + keyed + "-value")).hasSize(2);
    }

    @Test
    void compactedTopicsGetEveryChangeAndAnIncompatibleSchemaStopsTheRunUntilItIsAllowed() throws Exception {
        broker.admin
                .createTopics(Stream.of("t", "bag")
                        .map(table ->
                                new NewTopic(prefix + table, 3, (short) 1).configs(Map.of("cleanup.policy", "compact")))
                        .toList())
                .all()
                .get();
        flags("--format", "avro");
        to += "&schema_registry_user=" + TestServers.USER + "&schema_registry_password=" + TestServers.SECRET;
        db.execute("CREATE TABLE empty (id int PRIMARY KEY)");
        changeAndTruncate("t", "bag");
        for (String topic : List.of("t", "bag", "empty")) {
            assertThat(messages(topic).stream()
                            .filter(message -> event(message).hasNonNull("resolved"))
                            .map(ConsumerRecord::partition))
                    .contains(0, 1, 2);
        }

        db.execute("ALTER TABLE t ALTER id TYPE bigint, ALTER w TYPE text", "UPDATE t SET w = 'x' WHERE id = 15");
        String subject = prefix + "t-value";
        start("run", "--until", "now")
                .fails(1, "rejects the new schema of the subject " + subject, "Incompatible", "/config/" + subject);
        registry.unchecked.add(subject);
        replicate();
        assertSameRows(latest("t"), db.rows("t"));
        assertThat(registry.versions(prefix + "t-key")).hasSize(2);
        assertThat(messages("t").stream()
                        .filter(message -> event(message).hasNonNull("key"))
                        .collect(groupingBy(ConsumerRecord::key, mapping(ConsumerRecord::partition, toSet())))
                        .values())
                .allMatch(partitions -> partitions.size() == 1);
    }

    @Test
    void debeziumsEnvelopeHasDeletesAndTombstonesAndItsStampsApart() {
        flags("--format", "avro", "--envelope", "debezium");
        to += "&schema_registry_token=" + TestServers.SECRET;
        changeAndTruncate("public.t", "public.bag");
        assertThat(messages("public.t").stream()
                        .filter(message -> event(message).path("op").asText().equals("d")))
                .hasSize(21);
        assertThat(messages("public.t").stream().filter(message -> message.value() == null))
                .hasSize(21);
        assertThat(messages("tidemark-default-resolved"))
                .isNotEmpty()
                .allMatch(message -> event(message).hasNonNull("resolved"));
    }

    @Test
    void aRegistryThatCannotBeUsedIsNamedWithoutItsSecretsAndTheFormatCannotChange() {
        String plain = to.substring(0, to.indexOf("&schema_registry"));
        Map<String, String> refused = Map.of(
                plain,
                "needs a schema registry",
                to + "&schema_registry_user=a&schema_registry_password=d3Jvbmc",
                "Check schema_registry_user",
                to.replace("=http://", "=http://a:d3Jvbmc/@"),
                "credentials as schema_registry_user",
                to + "/other&schema_registry_token=" + TestServers.SECRET,
                "gives no schema registry's answer");
        String usable = to + "&schema_registry_token=" + TestServers.SECRET;
        refused.forEach((uri, cause) -> {
            to = uri;
            var run = start("run", "--until", "now", "--format", "avro");
            run.fails(2, cause);
            assertThat(run.out() + run.err()).doesNotContain("d3Jvbmc");
        });
        to = plain;
        replicate();
        to = usable;
        start("run", "--until", "now", "--format", "avro").fails(2, "have the format json, which cannot change");
    }
}
