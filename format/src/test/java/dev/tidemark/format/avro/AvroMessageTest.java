package dev.tidemark.format.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.Samples;
import dev.tidemark.format.debezium.DebeziumEnvelope;
import dev.tidemark.format.debezium.DebeziumKeyMetadata;
import dev.tidemark.format.debezium.DebeziumOptions;
import dev.tidemark.format.json.JsonMessageFormat;
import dev.tidemark.spi.config.PipelineOption.Rule;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.SchemaVersion;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.state.MemoryStateStore;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AvroMessageTest {
    private static final DebeziumOptions OPTIONS =
            new DebeziumOptions("my-shop", false, DebeziumOptions.Decimals.PRECISE, true, Rule.NULL, Rule.NULL);

    private final List<Schema> schemas = new ArrayList<>();
    private final Map<String, SchemaRegistry.Version> latest = new HashMap<>();
    private final SchemaRegistry registry = new SchemaRegistry() {
        @Override
        public int register(String subject, Schema schema) {
            schemas.add(new Schema.Parser().parse(schema.toString()));
            latest.put(subject, new Version(schemas.size(), schema(schemas.size())));
            return schemas.size();
        }

        @Override
        public Optional<Version> latest(String subject) {
            return Optional.ofNullable(latest.get(subject));
        }

        @Override
        public Schema schema(int id) {
            return schemas.get(id - 1);
        }
    };
    private final AvroMessageFormat avro = new AvroMessageFormat(registry, new MemoryStateStore(), false);

    private static MessageEnvelope debezium(MessageFormat format) {
        return new DebeziumEnvelope(
                OPTIONS,
                format,
                "db",
                OutputFormatVersion.LATEST,
                new DebeziumKeyMetadata(new MemoryStateStore(), List::of));
    }

    /** The key and the value of each message. */
    private static List<byte[]> parts(MessageEnvelope envelope, ChangeBatch batch, int change) {
        List<byte[]> parts = new ArrayList<>();
        envelope.encode(
                batch,
                change,
                "t",
                (key, value, headers) ->
                        Stream.of(key, value).filter(Objects::nonNull).forEach(parts::add));
        return parts;
    }

    /** Java spells the least float and some doubles with other digits than the shortest. */
    private static Object number(String text) {
        BigDecimal exact = new BigDecimal(text).stripTrailingZeros();
        if (exact.scale() <= 0 && exact.abs().doubleValue() < 1e19) {
            return exact;
        }
        return exact.floatValue() == Float.MIN_VALUE ? Float.MIN_VALUE : exact.doubleValue();
    }

    /** Each value that is set, by its path. The time of sending is left out. */
    private static Map<String, Object> leaves(String path, JsonNode node) {
        Map<String, Object> leaves = new TreeMap<>();
        node.properties().forEach(field -> leaves.putAll(leaves(path + "/" + field.getKey(), field.getValue())));
        for (int place = 0; node.isArray() && place < node.size(); place++) {
            leaves.putAll(leaves(path + "/" + place, node.get(place)));
        }
        if (node.isValueNode() && !node.isNull() && !path.matches("/|/ts_.s")) {
            boolean finite = node.isNumber() && Double.isFinite(node.asDouble());
            leaves.put(path, finite ? number(node.asText()) : node.asText());
        }
        return leaves;
    }

    @ParameterizedTest
    @CsvSource({"true,NONE", "false,NONE", "true,HIDDEN"})
    void debeziumsEventsHoldWhatTheyDoInJsonOrAreRefusedAlike(boolean keyed, OutputShardRole sharding)
            throws IOException {
        MessageFormat json = new JsonMessageFormat();
        int compared = 0;
        for (Column column :
                Samples.everyType(keyed, OutputShardRole.NONE).schema().columns()) {
            OutputTable table =
                    Samples.table(keyed, sharding, List.of("integer", column.declared(), column.declared()));
            ChangeBatch batch = Samples.changes(table, 30, new Random(7));
            MessageEnvelope inJson = debezium(json);
            MessageEnvelope inAvro = debezium(avro);
            for (int place = 0; place < batch.size(); place++) {
                int change = place;
                Throwable refusal = catchThrowable(() -> parts(inJson, batch, change));
                if (refusal != null) {
                    assertThatThrownBy(() -> parts(inAvro, batch, change))
                            .isInstanceOf(Failure.class)
                            .hasMessage(refusal.getMessage());
                    continue;
                }
                Iterator<byte[]> actual = parts(inAvro, batch, change).iterator();
                for (byte[] expected : parts(inJson, batch, change)) {
                    byte[] message = actual.next();
                    ObjectNode read = (ObjectNode) avro.read(message);
                    assertThat(leaves("", read)).isEqualTo(leaves("", json.read(expected)));
                    assertThat(avro.write(read, read)).isEqualTo(message);
                    compared++;
                }
            }
        }
        assertThat(compared).isGreaterThan(900);
    }

    @Test
    void aNumberBeyondDebeziumsLongIsRefusedByItsRow() {
        ChangeBatch batch = Samples.inserts(
                keyedBy("id", new ColumnType.Int(64, true), "v"), new String[] {"18446744073709551615", "a"});
        assertThatThrownBy(() -> parts(debezium(avro), batch, 0))
                .hasMessageContaining("no form for the value of id in key (id)=(18446744073709551615)");
    }

    @Test
    void aRecordIsWrittenAgainAsItWasRead() throws IOException {
        ChangeBatch batch = Samples.changes(Samples.everyType(true, OutputShardRole.HIDDEN), 100, new Random(8));
        MessageEnvelope envelope = new WrappedAvroEnvelope(avro, true);
        for (int change = 0; change < batch.size(); change++) {
            for (byte[] message : parts(envelope, batch, change)) {
                ObjectNode read = (ObjectNode) avro.read(message);
                assertThat(leaves("", avro.read(avro.write(read, read))))
                        .isNotEmpty()
                        .isEqualTo(leaves("", read));
            }
        }
    }

    private static OutputTable keyedBy(String key, ColumnType type, String other) {
        TableName name = new TableName("public", "t");
        List<Column> columns = List.of(new Column(key, type, "?", 1, "mysql"), PortableTypes.column(other, "text", 2));
        TableSchema schema = new TableSchema(name, "1", null, columns, List.of(0));
        return new OutputTable(name, SchemaVersion.of(1, new Stamp(1, 0), schema), schema, false, OutputShardRole.NONE);
    }

    @Test
    void aKeyKeepsItsBytesThroughARenameAndItsPartitionThroughOtherChanges() {
        MessageEnvelope envelope = new WrappedAvroEnvelope(avro, false);
        ColumnType small = new ColumnType.Int(32, false);
        Function<OutputTable, byte[]> key = table -> parts(envelope, Samples.inserts(table, new String[] {"7", "a"}), 0)
                .get(0);
        byte[] first = key.apply(keyedBy("id", small, "v"));
        assertThat(key.apply(keyedBy("renamed", small, "v"))).isEqualTo(first);
        assertThat(envelope.partitionKey(null, 0)).isNull();
        for (OutputTable changed :
                List.of(keyedBy("other", small, "id"), keyedBy("other", new ColumnType.Int(64, false), "id"))) {
            assertThat(key.apply(changed)).isNotEqualTo(first);
            assertThat(envelope.partitionKey(null, 0)).isEqualTo(first);
        }
    }

    @Test
    void keysThatTheirTypeCannotHoldDifferAndAreNoPlaceholders() throws IOException {
        OutputTable table = Samples.table(true, OutputShardRole.NONE, List.of("date"));
        ChangeBatch batch = Samples.inserts(table, new String[] {"0000-00-00"}, new String[] {"2026-02-30"});
        MessageEnvelope envelope = new WrappedAvroEnvelope(avro, false);
        byte[] key = parts(envelope, batch, 0).get(0);
        assertThat(key).isNotEqualTo(parts(envelope, batch, 1).get(0));
        assertThat(avro.isPlaceholder(key)).isFalse();
        assertThat(avro.isPlaceholder(avro.placeholderKey("t", "resolved"))).isTrue();
        assertThat(schemas).hasSize(2);
    }
}
