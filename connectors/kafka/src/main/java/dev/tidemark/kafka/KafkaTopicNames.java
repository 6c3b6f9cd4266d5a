package dev.tidemark.kafka;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;

/** The names of a pipeline's topics, and the list of those that it has written to. */
final class KafkaTopicNames {
    private static final int LONGEST = 249;
    /** A topic then has a week's changes as by Kafka's default, and also every older row, which a truncate must find. */
    private static final Map<String, String> KEEPING_ROWS = Map.of(
            "cleanup.policy",
            "compact",
            "min.compaction.lag.ms",
            Long.toString(Duration.ofDays(7).toMillis()));

    private static final Pattern ILLEGAL = Pattern.compile("[^A-Za-z0-9._-]");

    final String prefix;
    private final boolean debezium;
    private final String pipeline;
    private final Optional<Integer> partitions;
    private final Optional<Short> copies;

    /** Each topic's table. */
    record Known(@JsonProperty("tables") Map<String, TableName> tables) {}

    KafkaTopicNames(ServiceUri uri, PipelineConfig pipeline) {
        this.debezium = pipeline.get(PipelineOption.ENVELOPE) == PipelineOption.Envelope.DEBEZIUM;
        String given = uri.get("topic_prefix").orElse(debezium ? pipeline.get(PipelineOption.NAME) : "");
        this.prefix = debezium ? given.replaceFirst("\\.?$", ".") : given;
        this.pipeline = pipeline.get(PipelineOption.NAME);
        this.partitions = uri.get("partitions", text -> PipelineOption.count(text, 100_000));
        this.copies = uri.get("replication_factor", text -> (short) PipelineOption.count(text, 100));
    }

    private String legal(String name) {
        String topic = ILLEGAL.matcher(prefix + name)
                .replaceAll(found -> debezium
                        ? "_"
                        : String.format(Locale.ROOT, "_u%04x_", found.group().codePointAt(0)));
        return topic.length() <= LONGEST ? topic : topic.substring(0, LONGEST - 17) + "-" + ShortHash.of(topic, 16);
    }

    /** The usual name, and one for when that is taken. */
    private List<String> names(TableName table) {
        String name = !debezium && table.schema().equals("public") ? table.table() : table.toString();
        return List.of(legal(name), legal(name + "-" + ShortHash.of(table.schema() + "\0" + table.table(), 8)));
    }

    /** Of a topic or a transactional id that is the pipeline's own. */
    String own(String purpose) {
        return legal("tidemark-" + pipeline + "-" + purpose);
    }

    /** Where resolved stamps go, if consumers of the tables' topics would not understand them. */
    Optional<String> resolvedTopic() {
        return Optional.of(own("resolved")).filter(topic -> debezium);
    }

    /** All topics that get resolved stamps. */
    Set<String> ofStamps(StateStore state) {
        return debezium ? Set.of(own("resolved")) : ofTables(state);
    }

    Set<String> ofTables(StateStore state) {
        return known(state).read().map(Known::tables).orElse(Map.of()).keySet();
    }

    NewTopic plan(String topic) {
        return new NewTopic(topic, partitions, copies);
    }

    NewTopic plan(String topic, int count) {
        return new NewTopic(topic, Optional.of(count), copies);
    }

    private static StateDocument<Known> known(StateStore state) {
        return StateDocument.of(state, "topics", Known.class);
    }

    /** Lists a table's topic, and makes it, before its first record. With {@code keepsRows}, a new one discards none. */
    String open(TableName table, boolean keepsRows, KafkaClusterClient brokers, StateStore state) {
        StateDocument<Known> known = known(state);
        String topic = known.read()
                .flatMap(found -> listed(table, found))
                .or(() -> listed(table, known.update(found -> with(table, found.orElse(new Known(Map.of())), brokers))))
                .orElseThrow();
        brokers.create(plan(topic), keepsRows ? List.of(KEEPING_ROWS) : List.of(), false);
        return topic;
    }

    private Optional<String> listed(TableName table, Known known) {
        return names(table).stream()
                .filter(name -> table.equals(known.tables().get(name)))
                .findFirst();
    }

    private Known with(TableName table, Known known, KafkaClusterClient brokers) {
        if (listed(table, known).isPresent()) {
            return known;
        }
        List<String> taken = Stream.concat(known.tables().keySet().stream(), Stream.of(own("state"), own("resolved")))
                .map(name -> name.replace('.', '_'))
                .toList();
        String topic = names(table).stream()
                .filter(name -> !taken.contains(name.replace('.', '_')))
                .filter(name -> !brokers.collides(plan(name)))
                .findFirst()
                .orElseThrow(() -> Failure.fatal(
                        "The table " + table + " can have neither of the topics " + String.join(" and ", names(table))
                                + ".",
                        "Give it another name with `into`."));
        Map<String, TableName> tables = new TreeMap<>(known.tables());
        tables.put(topic, table);
        return new Known(tables);
    }
}
