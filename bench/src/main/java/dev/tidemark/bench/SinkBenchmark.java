package dev.tidemark.bench;

import static dev.tidemark.bench.BenchmarkResults.TIDEMARK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.UnaryOperator.identity;

import dev.tidemark.testkit.FakeSchemaRegistry;
import dev.tidemark.testkit.FaultyProxy;
import dev.tidemark.testkit.ServerProcess;
import dev.tidemark.testkit.TestServers;
import dev.tidemark.testkit.Unchecked;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A backlog into a slow bucket against a local folder, into Kafka against Debezium, and there as Avro against JSON. */
final class SinkBenchmark {

    private static final Duration ROUND_TRIP = Duration.ofMillis(50);

    private final BenchmarkEnvironment env;
    private final BenchmarkResults results;
    private final PostgresBacklog backlog;

    SinkBenchmark(BenchmarkEnvironment env) {
        this.env = env;
        this.results = new BenchmarkResults(env.label());
        this.backlog = new PostgresBacklog(env, Workload.BACKLOG_BIG);
    }

    void run() throws IOException {
        if (env.label().equals("s3")) {
            try (ServerProcess server = TestServers.s3();
                    FaultyProxy proxy = new FaultyProxy(server::port)) {
                S3Client client = S3Client.builder()
                        .endpointOverride(URI.create("http://127.0.0.1:" + server.port()))
                        .forcePathStyle(true)
                        .region(Region.US_EAST_1)
                        .credentialsProvider(() -> AwsBasicCredentials.create(TestServers.USER, TestServers.SECRET))
                        .build();
                var unused = client.createBucket(request -> request.bucket("bench"));
                proxy.delay(ROUND_TRIP);
                toBucket(server.port(), proxy.port());
            }
        } else {
            try (ServerProcess broker = TestServers.kafka(Map.of())) {
                String address = "127.0.0.1:" + broker.port();
                if (env.label().equals("kafka")) {
                    toKafka(address);
                } else {
                    asAvro(address);
                }
            }
        }
        backlog.database.drop();
        results.print(env.records());
    }

    private void toBucket(int port, int slowPort) throws IOException {
        for (int round = 0; round < env.rounds(); round++) {
            var unused = backlog.tidemark(TestServers.s3Uri("bench/" + round, slowPort));
            unused = backlog.tidemark(backlog.feed(round));
        }
        ExpectedRows expected = backlog.write();
        for (int round = 0; round < env.rounds(); round++) {
            results.add(TIDEMARK, backlog.tidemark(TestServers.s3Uri("bench/" + round, slowPort)));
            results.add("into a folder", backlog.tidemark(backlog.feed(round)));
            var unused = env.expect(0, env.launcher(), "read", TestServers.s3Uri("bench/" + round, port));
            expected.checkRecords(env.log());
            expected.checkFeed(backlog.feed(round));
        }
    }

    private void toKafka(String broker) throws IOException {
        BenchmarkResults enveloped = new BenchmarkResults(env.label() + ", in Debezium's envelope");
        IntFunction<String> sink = round -> "kafka://" + broker + "?topic_prefix=ours" + round + ".";
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker))) {
            for (int round = 0; round < env.rounds(); round++) {
                var unused = backlog.tidemark(sink.apply(round));
                unused = inEnvelope(sink.apply(round));
                backlog.reserve(PostgresBacklog.DEBEZIUM, round);
                NewTopic topic = new NewTopic("peer" + round + ".public.t", 1, (short) 1);
                Unchecked.run(() -> admin.createTopics(List.of(topic)).all().get());
            }
        }
        ExpectedRows expected = backlog.write();
        for (int round = 0; round < env.rounds(); round++) {
            results.add(TIDEMARK, backlog.tidemark(sink.apply(round)));
            expected.checkRecords(drain(broker, "ours" + round + ".t", identity()));
            ProcessMeasurement peer =
                    backlog.debezium(round, "topic.prefix=peer" + round, DebeziumPeer.BROKER + "=" + broker);
            results.add(PostgresBacklog.DEBEZIUM, peer);
            enveloped.add(PostgresBacklog.DEBEZIUM, peer);
            expected.checkDebezium(drain(broker, "peer" + round + ".public.t", identity()));
            enveloped.add(TIDEMARK, inEnvelope(sink.apply(round)));
            expected.checkDebezium(drain(broker, "same" + round + ".public.t", identity()));
        }
        enveloped.print(env.records());
    }

    private void asAvro(String broker) throws IOException {
        BenchmarkResults enveloped = new BenchmarkResults(env.label() + ", in Debezium's envelope");
        try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
            Function<List<String>, ProcessMeasurement> run = pipeline -> env.catchUp(
                    backlog.database.uri(),
                    "kafka://" + broker + "?topic_prefix=" + String.join("-", pipeline) + "."
                            + (pipeline.contains("avro")
                                    ? "&schema_registry=" + registry.address() + "&schema_registry_token="
                                            + TestServers.SECRET
                                    : ""),
                    "--initial-scan",
                    "no",
                    "--envelope",
                    pipeline.get(0),
                    "--format",
                    pipeline.get(1));
            List<List<String>> pipelines = IntStream.range(0, env.rounds())
                    .boxed()
                    .flatMap(round -> Stream.of("wrapped", "debezium")
                            .flatMap(envelope -> Stream.of("avro", "json")
                                    .map(format -> List.of(envelope, format, round.toString()))))
                    .toList();
            pipelines.forEach(pipeline -> {
                var unused = run.apply(pipeline);
            });
            ExpectedRows expected = backlog.write();
            for (List<String> pipeline : pipelines) {
                boolean wrapped = pipeline.contains("wrapped");
                boolean avro = pipeline.contains("avro");
                (wrapped ? results : enveloped).add(avro ? TIDEMARK : "as JSON", run.apply(pipeline));
                String topic = String.join("-", pipeline) + (wrapped ? ".t" : ".public.t");
                Path records = drain(
                        broker,
                        topic,
                        value -> avro
                                ? String.valueOf(registry.decode(topic + "-value", value))
                                        .getBytes(UTF_8)
                                : value);
                if (!wrapped) {
                    expected.checkDebezium(records);
                } else if (avro) {
                    expected.checkAvro(records);
                } else {
                    expected.checkRecords(records);
                }
            }
        }
        enveloped.print(env.records());
    }

    private ProcessMeasurement inEnvelope(String sink) {
        String same = sink.replace("ours", "same");
        return env.catchUp(backlog.database.uri(), same, "--initial-scan", "no", "--envelope", "debezium");
    }

    /** Writes a topic's committed changes to a file. */
    private Path drain(String broker, String topic, UnaryOperator<byte[]> asJson) throws IOException {
        Path file = env.debeziumOutput();
        List<TopicPartition> only = List.of(new TopicPartition(topic, 0));
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", broker, "isolation.level", "read_committed", "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            consumer.assign(only);
            for (long end = Collections.max(consumer.endOffsets(only).values());
                    consumer.position(only.get(0)) < end; ) {
                for (ConsumerRecord<byte[], byte[]> message : consumer.poll(Duration.ofMillis(100))) {
                    if (message.key() != null && message.value() != null) {
                        out.write(asJson.apply(message.value()));
                        out.write('\n');
                    }
                }
            }
        }
        return file;
    }
}
