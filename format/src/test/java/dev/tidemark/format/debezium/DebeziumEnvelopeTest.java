package dev.tidemark.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.Samples;
import dev.tidemark.format.json.JsonMessageFormat;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.state.MemoryStateStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DebeziumEnvelopeTest {
    private static final DebeziumOptions OPTIONS = new DebeziumOptions(
            "shop", false, DebeziumOptions.Decimals.PRECISE, true, PipelineOption.Rule.STOP, PipelineOption.Rule.STOP);

    private static String describe(Column column, String value) {
        DebeziumType type = DebeziumType.of(column, OPTIONS);
        String name = type.schema().path("name").asText();
        return type.schema().path("type").asText() + name.replaceFirst(".*\\.", ":") + " "
                + type.value().apply(value);
    }

    /** Its declaration tells nothing. */
    private static Column mysql(ColumnType type) {
        return new Column("id", type, "?", 1, "mysql");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            boolean|t|boolean true
            smallint|-3|int16 -3
            oid|4294967295|int64 4294967295
            real|NaN|float "NaN"
            numeric(6,2)|1.28|bytes:Decimal "AIA="
            numeric|1.50|struct:VariableScaleDecimal {"scale":1,"value":"Dw=="}
            money|$0.05|bytes:Decimal "BQ=="
            bytea|\\x00ff|bytes "AP8="
            bit(1)|1|boolean true
            bit(10)|1000000011|bytes:Bits "AwI="
            date|1969-12-31|int32:Date -1
            date|infinity|int32:Date 2147483647
            time(3) without time zone|00:00:01.5|int32:Time 1500
            time without time zone|00:00:01.5|int64:MicroTime 1500000
            time with time zone|01:00:00+05:30|string:ZonedTime "19:30:00Z"
            timestamp(3) without time zone|1969-12-31 23:59:59.999|int64:Timestamp -1
            timestamp without time zone|1970-01-01 00:00:01.5|int64:MicroTimestamp 1500000
            timestamp(2) with time zone|2026-03-14 09:26:53.5+00|string:ZonedTimestamp "2026-03-14T09:26:53.50Z"
            interval|1 day -00:00:01|int64:MicroDuration 86399000000
            xml|<a/>|string:Xml "<a/>"
            integer[]|{1,NULL}|array [1,null]
            """)
    void aValueHasTheFormOfItsType(String type, String value, String expected) {
        assertThat(describe(PortableTypes.column("id", type, 1), value)).isEqualTo(expected);
    }

    @Test
    void theModelDecidesAndNotTheNameOfTheType() {
        assertThat(describe(mysql(new ColumnType.Int(8, false)), "1")).isEqualTo("int8 1");
        assertThat(describe(mysql(new ColumnType.Int(24, true)), "1")).isEqualTo("int32 1");
        assertThat(describe(mysql(new ColumnType.Int(32, true)), "1")).isEqualTo("int64 1");
        assertThat(describe(mysql(ColumnType.Simple.YEAR), "2026")).isEqualTo("int32:Year 2026");
        assertThat(describe(mysql(new ColumnType.Duration(0)), "-100:00:00"))
                .isEqualTo("int64:MicroTime -360000000000");
        assertThat(describe(PortableTypes.column("id", "interval_kind", 1), "daily"))
                .isEqualTo("string \"daily\"");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            integer|nextval('s'::regclass)|0
            smallint|'-7'::integer|-7
            double precision|random()|0.0
            boolean|true|true
            date|CURRENT_DATE|0
            text|'x'::text|"x"
            bytea|'\\x61'::bytea|~~
            """)
    void aKeyHasTheDefaultThatDebeziumGivesIt(String type, String expression, String expected) {
        DebeziumKeyMetadata.Key key = new DebeziumKeyMetadata.Key(Map.of("id", expression), Map.of());
        DebeziumType inKey = DebeziumKeySchema.type(PortableTypes.column("id", type, 1), OPTIONS, key);
        assertThat(inKey.schema().path("default")).hasToString(expected);
    }

    @Test
    void aKeyListsTheLabelsOfASet() {
        Column set = mysql(new ColumnType.Enumeration(List.of("a", "b,c"), true));
        JsonNode schema = DebeziumKeySchema.type(set, OPTIONS, DebeziumKeyMetadata.Key.PLAIN)
                .schema();
        assertThat(schema.path("name").asText()).isEqualTo("io.debezium.data.EnumSet");
        assertThat(schema.at("/parameters/allowed").asText()).isEqualTo("a,b\\,c");
    }

    /** Each message's key, its headers' values, and its value up to the source block. */
    private static List<String> messages(ChangeBatch batch) {
        DebeziumKeyMetadata keys = new DebeziumKeyMetadata(new MemoryStateStore(), List::of);
        MessageEnvelope envelope =
                new DebeziumEnvelope(OPTIONS, new JsonMessageFormat(), "db", OutputFormatVersion.LATEST, keys);
        List<String> messages = new ArrayList<>();
        for (int change = 0; change < batch.size(); change++) {
            envelope.encode(
                    batch,
                    change,
                    "t",
                    (key, value, headers) -> messages.add(new String(key, UTF_8)
                            + headers.values().stream()
                                    .map(header -> new String(header, UTF_8))
                                    .toList()
                            + (value == null ? null : new String(value, UTF_8).replaceFirst(",\"source\".*", ""))));
        }
        return messages;
    }

    @Test
    void aKeyChangeIsADeleteATombstoneAndACreateThatNameEachOther() {
        OutputTable table = Samples.table(true, OutputShardRole.NONE, List.of("integer"));
        RowBatch rows = new RowBatch(0);
        rows.addUpdate(table.schema(), Samples.pack(rows.data(), "1"), Samples.pack(rows.data(), "2"));
        assertThat(messages(Samples.stamped(table, rows)))
                .containsExactly(
                        "{\"id\":1}[{\"id\":2}]{\"before\":{\"id\":1},\"after\":null",
                        "{\"id\":1}[{\"id\":2}]null",
                        "{\"id\":2}[{\"id\":1}]{\"before\":null,\"after\":{\"id\":2}");
    }

    @Test
    void aValueWithoutAFormIsRefusedByItsRow() {
        OutputTable table = Samples.table(true, OutputShardRole.NONE, List.of("integer", "date"));
        assertThatThrownBy(() -> messages(Samples.inserts(table, new String[] {"7", "0000-00-00"})))
                .hasMessageContaining("no form for the value of c 2 in key (id)=(7)");
    }
}
