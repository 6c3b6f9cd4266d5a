package dev.tidemark.kafka;

import static java.util.Objects.requireNonNull;

import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.avro.AvroMessageFormat;
import dev.tidemark.format.avro.SchemaRegistry;
import dev.tidemark.format.avro.WrappedAvroEnvelope;
import dev.tidemark.format.debezium.DebeziumEnvelope;
import dev.tidemark.format.debezium.DebeziumKeyMetadata;
import dev.tidemark.format.debezium.DebeziumOptions;
import dev.tidemark.format.json.JsonMessageFormat;
import dev.tidemark.format.json.WrappedJsonEnvelope;
import dev.tidemark.spi.config.DatabaseUri;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Format;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.sink.LaneContext;
import dev.tidemark.spi.sink.OutputFormats;
import dev.tidemark.spi.sink.RecordSink;
import dev.tidemark.spi.sink.RecordWriter;
import dev.tidemark.spi.state.PipelineNodeEpochs;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;

/** A topic for each table, and one for the state. */
final class KafkaSink implements RecordSink {
    private final ServiceUri uri;
    private final PipelineConfig pipeline;
    private final KafkaTopicNames topics;
    private final KafkaClusterClient brokers;
    private final KafkaStateStore state;
    private final DebeziumOptions debezium;
    private final KafkaTruncateWriter truncates;
    private final Optional<SchemaRegistry> registry;
    private final MessageFormat format;

    KafkaSink(ServiceUri uri, PipelineConfig pipeline) {
        this.uri = uri;
        this.pipeline = pipeline;
        this.topics = new KafkaTopicNames(uri, pipeline);
        this.brokers = new KafkaClusterClient(new KafkaClientProperties(uri, pipeline), uri.toString());
        this.state = new KafkaStateStore(brokers, topics);
        this.debezium = DebeziumOptions.of(uri, pipeline, topics.prefix.replaceFirst("\\.$", ""));
        this.truncates = KafkaTruncateWriter.of(uri, pipeline);
        this.registry = registry(uri, pipeline);
        this.format = registry.<MessageFormat>map(schemas -> new AvroMessageFormat(
                        schemas, state, topics.resolvedTopic().isPresent()))
                .orElseGet(JsonMessageFormat::new);
    }

    private static Optional<SchemaRegistry> registry(ServiceUri uri, PipelineConfig pipeline) {
        if (pipeline.get(PipelineOption.FORMAT) == Format.AVRO) {
            return Optional.of(new HttpSchemaRegistry(uri));
        } else if (uri.get(HttpSchemaRegistry.ADDRESS).isPresent()) {
            throw Failure.input(
                    "The parameter " + HttpSchemaRegistry.ADDRESS + " is for Avro.",
                    "Set `format: avro`, or leave it out.");
        }
        return Optional.empty();
    }

    @Override
    public String address() {
        return "kafka://" + uri.host() + (topics.prefix.isEmpty() ? "" : "?topic_prefix=" + topics.prefix);
    }

    @Override
    public OutputFormats formats() {
        return new OutputFormats(Set.of(Format.JSON, Format.AVRO), Set.of(PipelineOption.Envelope.values()), true);
    }

    @Override
    public List<PreflightFinding> inspect() {
        List<PreflightFinding> findings = new ArrayList<>();
        for (String name : brokers.settings.unknown()) {
            findings.add(PreflightFinding.warning(
                    "Kafka's producer has no property " + name + ".",
                    "Check its spelling, unless a plug-in reads it."));
        }
        try {
            Integer partitions = brokers.partitions(List.of(state.name)).get(state.name);
            if (partitions == null) {
                state.create(true);
            } else if (partitions < KafkaStateStore.PARTITIONS
                    || !brokers.cleanupPolicy(state.name).orElse("compact").equals("compact")) {
                findings.add(PreflightFinding.obstacle(
                        "The topic " + state.name + " cannot keep the pipeline's state.",
                        "Give it two partitions, and cleanup.policy=compact."));
            }
            try (KafkaProducer<byte[], byte[]> producer = transactional("check")) {
                brokers.run(producer::initTransactions);
            }
            registry.ifPresent(schemas -> schemas.latest(state.name + "-value"));
            if (partitions != null) {
                requireSameFormat();
            }
        } catch (Failure failure) {
            findings.add(failure.asObstacle());
        }
        return findings;
    }

    private KafkaProducer<byte[], byte[]> transactional(String purpose) {
        Map<String, Object> properties = brokers.settings.records();
        properties.put("transactional.id", topics.own(purpose));
        return brokers.producer(properties);
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.of(state);
    }

    /** Taking the transactional id ends the transaction of an earlier epoch, and refuses its later ones (P7). */
    @Override
    public RecordWriter writer(LaneContext lane) {
        requireSameFormat();
        if (registry.isPresent()) {
            var unused = savedFormat().update(found -> Format.AVRO);
        }
        int node = lane.node();
        KafkaProducer<byte[], byte[]> producer = transactional("lane-" + node);
        try {
            brokers.run(producer::initTransactions);
            PipelineNodeEpochs.requireLatest(state, node, lane.epoch());

            return new KafkaTransactionalWriter(
                    brokers, topics, state, producer, format, envelope(lane), truncates, node);
        } catch (Failure failure) {
            producer.close(Duration.ZERO);
            throw failure;
        }
    }

    /** Keys in another format would go to other partitions, and overtake the changes before them. A pipeline that has saved none has JSON. */
    private void requireSameFormat() {
        Format wanted = pipeline.get(PipelineOption.FORMAT);
        boolean begun = !topics.ofTables(state).isEmpty();
        Format first = savedFormat().read().orElse(begun ? Format.JSON : wanted);
        if (first != wanted) {
            String name = first.name().toLowerCase(Locale.ROOT);
            throw Failure.input(
                    "The pipeline's topics have the format " + name + ", which cannot change.",
                    "Set `format: " + name + "`, or start a new pipeline with another name and topic_prefix.");
        }
    }

    private StateDocument<Format> savedFormat() {
        return StateDocument.of(state, "format", Format.class);
    }

    private MessageEnvelope envelope(LaneContext lane) {
        if (pipeline.get(PipelineOption.ENVELOPE) != PipelineOption.Envelope.DEBEZIUM) {
            return format instanceof AvroMessageFormat avro
                    ? new WrappedAvroEnvelope(avro, pipeline.get(PipelineOption.DIFF))
                    : new WrappedJsonEnvelope(pipeline);
        }
        String source =
                DatabaseUri.withoutSecrets(requireNonNull(pipeline.sources().get(lane.source())));
        String database = DatabaseUri.decode(source.replaceFirst("(?s)^[^/]*//[^/?]*/?([^?]*).*", "$1"));
        DebeziumKeyMetadata keys = new DebeziumKeyMetadata(state, lane.sourceSchema());
        return new DebeziumEnvelope(debezium, format, database, OutputFormatVersion.of(state), keys);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        OutputFormatVersion.settle(state);
        topics.resolvedTopic().ifPresent(topic -> brokers.create(topics.plan(topic, 1), List.of(), false));
        return new ResolvedStampPublisher(brokers, format, () -> topics.ofStamps(state));
    }

    @Override
    public void close() {
        state.close();
        brokers.close();
    }
}
