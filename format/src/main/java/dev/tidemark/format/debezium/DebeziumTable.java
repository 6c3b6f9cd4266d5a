package dev.tidemark.format.debezium;

import static dev.tidemark.format.debezium.DebeziumType.field;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.json.JsonStringWriter;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parts that all of Debezium's events for one table at one schema share. An opening is the text before a payload. */
final class DebeziumTable {
    static final byte[] NO_SCHEMA = {};
    static final byte[] NULL = "null".getBytes(UTF_8);
    private static final List<String> TIMES = List.of("ts_ms", "ts_us", "ts_ns");

    final String topic;
    final TableSchema rowSchema;
    final TableSchema schema;
    final boolean namesShard;
    final List<Field> fields;
    final List<Field> keyFields;
    final ObjectNode keySchema;
    final byte[] keyOpening;
    final byte[] valueOpening;

    /** With the first schema that the key's columns had. They are {@code retyped} if they have another now. */
    final byte[] firstKeyOpening;

    final boolean retyped;

    /** The fields that all events have in the block that tells where they come from, and the text that begins it. */
    final ObjectNode origin;

    final byte[] source;
    private final String prefix;

    /** A column in a row or a key. */
    final class Field {
        final int column;
        final String name;
        final byte[] label;
        final DebeziumType type;

        private Field(int column, Function<Column, DebeziumType> types) {
            this.column = column;
            this.name = schema.columns().get(column).name();
            this.label = JsonStringWriter.fieldName(name);
            this.type = types.apply(schema.columns().get(column));
        }

        boolean isOptional() {
            return !schema.key().contains(column);
        }

        /** A value that the log has left out is {@code unchanged}, or else unknown. */
        void addJson(Tuple row, boolean unchanged, ByteBuilder out) {
            int from = row.start(column);
            int length = row.length(column);
            try {
                if (length >= 0) {
                    type.value().add(row.data(), from, from + length, out);
                } else {
                    out.add(
                            length == Tuple.ABSENT && unchanged
                                    ? type.unchanged().getBytes(UTF_8)
                                    : NULL);
                }
            } catch (DebeziumType.UnsupportedValue e) {
                throw unsupported(row, String.valueOf(e.getMessage()));
            }
        }

        Failure unsupported(Tuple row, String remedy) {
            return Failure.fatal(
                    "Debezium's envelope has no form for the value of " + name + " in " + row.identify(schema) + " of "
                            + schema.name() + ".",
                    remedy + " Nothing is lost.");
        }

        private ObjectNode describe() {
            return type.schema().deepCopy().put("optional", isOptional()).put("field", name);
        }
    }

    DebeziumTable(
            OutputTable table,
            String topic,
            DebeziumOptions options,
            String database,
            OutputFormatVersion version,
            DebeziumKeyMetadata keys) {
        this.topic = topic;
        rowSchema = table.schema();
        schema = table.shown();
        namesShard = table.sharding() == OutputShardRole.HIDDEN;
        fields = IntStream.range(0, schema.columns().size())
                .mapToObj(place -> new Field(place, column -> DebeziumType.of(column, options)))
                .toList();
        boolean exactKeys = version != OutputFormatVersion.V1;
        DebeziumKeyMetadata.Key key = options.schemas() && exactKeys ? keys.of(table) : DebeziumKeyMetadata.Key.PLAIN;
        Function<Column, DebeziumType> inKey = column -> DebeziumKeySchema.type(column, options, key);
        keyFields = schema.key().stream()
                .map(place -> exactKeys ? new Field(place, inKey) : fields.get(place))
                .toList();

        origin = source(table.name(), options.name(), database);
        String fixed = origin.toString();
        source = (",\"source\":" + fixed.substring(0, fixed.length() - 1)).getBytes(UTF_8);

        prefix = String.join(
                ".", options.name(), table.name().schema(), table.name().table());
        Stream<ObjectNode> described = keyFields.stream().map(Field::describe);
        keySchema = struct(prefix + ".Key", exactKeys ? described.map(DebeziumKeySchema::ordered) : described, false);
        String opening = opening(keySchema);
        keyOpening = options.schemas() ? opening.getBytes(UTF_8) : NO_SCHEMA;
        firstKeyOpening = options.schemas() && schema.keyed()
                ? keys.firstOpening(table, opening).getBytes(UTF_8)
                : keyOpening;
        retyped = !Arrays.equals(firstKeyOpening, keyOpening);
        valueOpening = options.schemas() ? opening(envelope(false)).getBytes(UTF_8) : NO_SCHEMA;
    }

    private ObjectNode source(TableName table, String name, String database) {
        boolean mysql = schema.columns().stream().anyMatch(DebeziumType::isMysql);
        ObjectNode block = JsonNodeFactory.instance.objectNode().put("version", "tidemark");
        block.put("connector", mysql ? "mysql" : "postgresql").put("name", name);
        block.put("db", mysql ? table.schema() : database).putNull("sequence");
        return (mysql ? block : block.put("schema", table.schema())).put("table", table.table());
    }

    private static String opening(ObjectNode described) {
        return "{\"schema\":" + described + ",\"payload\":";
    }

    private static ObjectNode struct(String name, Stream<ObjectNode> fields, boolean optional) {
        ObjectNode struct = JsonNodeFactory.instance.objectNode().put("type", "struct");
        fields.forEach(struct.putArray("fields")::add);
        return struct.put("optional", optional).put("name", name);
    }

    /** Its last fields are the three of a time. */
    private static ObjectNode timed(String name, Stream<ObjectNode> fields, boolean optionalTime) {
        return struct(
                name, Stream.concat(fields, TIMES.stream().map(time -> field(time, "int64", optionalTime))), false);
    }

    ObjectNode envelope(boolean optionalSourceTime) {
        ObjectNode row = struct(prefix + ".Value", fields.stream().map(Field::describe), true);
        Stream<String> texts = Stream.concat(
                origin.propertyStream().map(Map.Entry::getKey),
                namesShard ? Stream.of("shard", "snapshot", "stamp") : Stream.of("snapshot", "stamp"));
        String connector = "io.debezium.connector." + origin.path("connector").asText() + ".Source";
        Stream<ObjectNode> parts = Stream.of(
                row.deepCopy().put("field", "before"),
                row.put("field", "after"),
                timed(connector, texts.map(text -> field(text, "string", true)), optionalSourceTime)
                        .put("field", "source"),
                struct("event.block", Stream.of(field("id", "string", false)), true)
                        .put("field", "transaction"),
                field("op", "string", false));
        return timed(prefix + ".Envelope", parts, true);
    }
}
