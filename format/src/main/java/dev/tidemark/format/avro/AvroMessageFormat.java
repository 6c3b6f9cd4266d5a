package dev.tidemark.format.avro;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** Messages in Confluent's wire format: a zero byte, the id of a schema, and a value. A topic's subjects are its name and {@code -key} or {@code -value}. */
public final class AvroMessageFormat implements MessageFormat {
    private static final int HEADER = 1 + Integer.BYTES;

    /** Where a message that was read has the id of its schema. No field has such a name. */
    private static final String SCHEMA_ID = "";

    private final SchemaRegistry registry;
    private final StateStore state;
    private final boolean stampsApart;
    private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
    private final Map<String, SchemaRegistry.Version> subjects = new ConcurrentHashMap<>();

    /**
     * The ids of a table's schemas. A keyless one has zeros for its key.
     *
     * @param firstKey that of the topic's first key
     */
    public record Ids(int key, int firstKey, int value) {
        /** What chooses a key's partition, if its own bytes do not. Otherwise a row would move when its key's schema changes. */
        public byte @Nullable [] partitionKey(byte[] sent) {
            return key == firstKey
                    ? null
                    : ByteBuffer.wrap(sent.clone()).putInt(1, firstKey).array();
        }
    }

    /** Resolved stamps are {@code stampsApart} if they have a topic of their own. */
    public AvroMessageFormat(SchemaRegistry registry, StateStore state, boolean stampsApart) {
        this.registry = registry;
        this.state = state;
        this.stampsApart = stampsApart;
    }

    public static void begin(int id, ByteBuilder message) {
        message.truncate(0);
        message.add((byte) 0);
        message.addInt(id);
    }

    /** The key's comes first, so that whoever finds a topic's value finds its key. */
    public Ids register(String topic, TableSchema table, Schema key, Schema value) {
        if (!table.keyed()) {
            return new Ids(0, 0, registry.register(topic + "-value", value));
        }
        int id = registry.latest(topic + "-key")
                .filter(latest -> describes(latest.schema(), key, table))
                .map(SchemaRegistry.Version::id)
                .orElseGet(() -> registry.register(topic + "-key", key));
        StateDocument<Integer> saved = StateDocument.of(state, "first-key-" + topic, Integer.class);
        int first = saved.read().orElseGet(() -> saved.update(found -> found.orElse(id)));
        return new Ids(id, first, registry.register(topic + "-value", value));
    }

    /**
     * Compaction compares the bytes of keys, which begin with an id. So a key keeps its schema when a column is only renamed, and
     * takes over that of another producer.
     */
    private static boolean describes(Schema old, Schema key, TableSchema table) {
        List<String> columns = table.columns().stream()
                .map(column -> AvroSchemas.escape(column.name()))
                .toList();
        return types(old).equals(types(key))
                && old.getFields().stream()
                        .allMatch(field -> field.name()
                                        .equals(key.getFields().get(field.pos()).name())
                                || !columns.contains(field.name()));
    }

    /** All that gives a value its bytes and their meaning. */
    private static String types(Schema schema) {
        return schema.getType()
                + switch (schema.getType()) {
                    case RECORD ->
                        schema.getFields().stream()
                                .map(field -> types(field.schema()))
                                .toList()
                                .toString();
                    case UNION ->
                        schema.getTypes().stream()
                                .map(AvroMessageFormat::types)
                                .toList()
                                .toString();
                    case ARRAY -> types(schema.getElementType());
                    case STRING -> String.valueOf(schema.getProp("logicalType"));
                    default ->
                        Stream.of("logicalType", "precision", "scale", "connect.name")
                                .map(schema::getObjectProp)
                                .toList()
                                .toString();
                };
    }

    private Schema schema(int id) {
        return schemas.computeIfAbsent(id, registry::schema);
    }

    @Override
    public JsonNode read(byte[] message) throws IOException {
        if (message.length == 0) {
            return MissingNode.getInstance();
        } else if (message.length < HEADER || message[0] != 0) {
            throw new IOException("no id of a schema");
        }
        int id = ByteBuilder.intAt(message, 1);
        Schema schema = schema(id);
        try {
            JsonNode value = AvroJson.read(
                    schema, DecoderFactory.get().binaryDecoder(message, HEADER, message.length - HEADER, null));
            return value instanceof ObjectNode record ? record.put(SCHEMA_ID, id) : value;
        } catch (RuntimeException e) {
            // The library has no one exception for a damaged value.
            throw new IOException(e);
        }
    }

    /** In the schema of a message that was read. */
    public byte[] write(ObjectNode record, ObjectNode read) {
        int id = read.path(SCHEMA_ID).asInt();
        return write(record, new SchemaRegistry.Version(id, schema(id)));
    }

    private static byte[] write(ObjectNode record, SchemaRegistry.Version version) {
        ByteBuilder message = new ByteBuilder(64);
        begin(version.id(), message);
        try {
            AvroJson.write(version.schema(), record, message);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return message.toArray();
    }

    @Override
    public byte[] placeholderKey(String topic, String name) {
        return only(AvroLayout.KEY_TEXT, name, topic + "-key", "Key");
    }

    @Override
    public boolean isPlaceholder(byte[] key) throws IOException {
        return read(key).get(AvroLayout.KEY_TEXT) instanceof TextNode text
                && !text.asText().startsWith("[");
    }

    @Override
    public String show(byte[] key) {
        try {
            return ((ObjectNode) read(key)).without(SCHEMA_ID).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A table's topic waits for the table's schema, which has a field for the stamp. */
    @Override
    public Optional<byte[]> resolved(String topic, Stamp stamp) {
        String subject = topic + "-value";
        boolean ready = stampsApart
                || subjects.containsKey(subject)
                || registry.latest(subject).isPresent();
        return ready ? Optional.of(only(AvroLayout.RESOLVED, stamp.toString(), subject, "Envelope")) : Optional.empty();
    }

    /** A record with one field set, in the subject's own schema if that has the field. */
    private byte[] only(String field, String text, String subject, String name) {
        SchemaRegistry.Version version = subjects.computeIfAbsent(
                subject,
                absent -> registry.latest(subject)
                        .filter(latest -> latest.schema().getType() == Schema.Type.RECORD
                                && latest.schema().getField(field) != null)
                        .orElseGet(() -> {
                            Schema own = AvroSchemas.record(
                                    "tidemark." + name, Stream.of(AvroSchemas.optional(field, AvroSchemas.STRING)));
                            return new SchemaRegistry.Version(registry.register(subject, own), own);
                        }));
        return write(JsonNodeFactory.instance.objectNode().put(field, text), version);
    }
}
