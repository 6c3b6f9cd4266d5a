package dev.tidemark.kafka;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import dev.tidemark.pipeline.ServerUri;
import dev.tidemark.sink.Forms;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.source.Witnesses;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.StateStore;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;

/** A topic for each table, and one for the state. */
final class KafkaSink implements Sink {
    private final PlainUri uri;
    private final Pipeline pipeline;
    private final Topics topics;
    private final Brokers brokers;
    private final StateTopic state;
    private final DebeziumOptions debezium;

    private KafkaSink(PlainUri uri, Pipeline pipeline) {
        this.uri = uri;
        this.pipeline = pipeline;
        this.topics = new Topics(uri, pipeline);
        this.brokers = new Brokers(new ClientProperties(uri, pipeline), uri.toString());
        this.state = new StateTopic(brokers, topics);
        this.debezium = DebeziumOptions.of(uri, pipeline, topics.prefix.replaceFirst("\\.$", ""));
    }

    static Sink of(PlainUri uri, Pipeline pipeline) {
        return new KafkaSink(uri, pipeline);
    }

    @Override
    public String address() {
        return "kafka://" + uri.host() + (topics.prefix.isEmpty() ? "" : "?topic_prefix=" + topics.prefix);
    }

    @Override
    public Forms forms() {
        return new Forms(Set.of(Option.Format.JSON), Set.of(Option.Envelope.values()), true);
    }

    @Override
    public List<Finding> inspect() {
        List<Finding> findings = new ArrayList<>();
        brokers.settings
                .unknown()
                .forEach(name -> findings.add(Finding.warning(
                        "Kafka's producer has no property " + name + ".",
                        "Check its spelling, unless a plug-in reads it.")));
        try {
            Integer partitions = brokers.partitions(List.of(state.name)).get(state.name);
            if (partitions == null) {
                state.create(true);
            } else if (partitions < StateTopic.PARTITIONS
                    || !brokers.cleanupPolicy(state.name).orElse("compact").equals("compact")) {
                findings.add(Finding.obstacle(
                        "The topic " + state.name + " cannot keep the pipeline's state.",
                        "Give it two partitions, and cleanup.policy=compact."));
            }
            try (KafkaProducer<byte[], byte[]> producer = transactional("check")) {
                brokers.run(producer::initTransactions);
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
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        KafkaProducer<byte[], byte[]> producer = transactional("lane-" + node);
        try {
            brokers.run(producer::initTransactions);
            Document.requireLatest(state, node, epoch);
            AtomicReference<Witnesses> sources = new AtomicReference<>();
            Envelope envelope = pipeline.get(Option.ENVELOPE) == Option.Envelope.DEBEZIUM
                    ? new DebeziumEnvelope(
                            debezium,
                            database(node),
                            OutputVersion.of(state),
                            new KeyDefinitions(state, () -> definitions(requireNonNull(sources.get()), node)))
                    : new WrappedEnvelope(pipeline);
            return new KafkaWriter(
                    new Transactions(
                            brokers,
                            producer,
                            envelope,
                            table -> topics.open(
                                    table.name(),
                                    debezium.truncates() == Truncates.DELETES
                                            && table.shown().keyed(),
                                    brokers,
                                    state),
                            topic -> new TopicContents(brokers, state, topic),
                            debezium.truncates(),
                            new LastStamps(state, node)),
                    sources::set,
                    pipeline.laneMemory() / 8,
                    tasks);
        } catch (Failure failure) {
            producer.close(Duration.ZERO);
            throw failure;
        }
    }

    private String source(int node) {
        return Document.pipeline(state).require().lanes().get(node - 1);
    }

    private List<Definition> definitions(Witnesses witnesses, int node) {
        return requireNonNull(witnesses.sources().get(source(node)))
                .definitions(Document.lane(state, node).require().bookmark())
                .map(Definitions::objects)
                .orElse(List.of());
    }

    /** The one that a lane's source names in its URI. */
    private String database(int node) {
        String source = requireNonNull(pipeline.sources().get(source(node)));
        return ServerUri.decode(ServerUri.withoutSecrets(source).replaceFirst("(?s)^[^/]*//[^/?]*/?([^?]*).*", "$1"));
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        OutputVersion.settle(state);
        topics.ofStamps().ifPresent(topic -> brokers.create(topics.plan(topic, 1), List.of(), false));
        return new Resolver(
                brokers,
                () -> topics.ofStamps()
                        .map(Set::of)
                        .or(() -> Topics.known(state)
                                .read()
                                .map(known -> known.tables().keySet()))
                        .orElse(Set.of()));
    }

    @Override
    public void close() {
        state.close();
        brokers.close();
    }
}
