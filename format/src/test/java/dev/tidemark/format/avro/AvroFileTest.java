package dev.tidemark.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.Samples;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.spi.config.PipelineOption.Compression;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.avro.Conversions;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AvroFileTest {
    /** A block for each batch. */
    private static byte[] write(boolean diff, Compression compression, ChangeBatch... batches) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        OutputTable table = batches[0].table(0);
        DataFileWriter writer = new AvroDataFileWriter(table, diff, new Compressor(compression), file);
        ChangeEncoder encoder = AvroDataFileWriter.encoder(table, diff, new JsonRecordEncoder.Views());
        Stream.of(batches).forEach(batch -> writer.add(Samples.encode(encoder, batch)));
        writer.finish();
        return file.toByteArray();
    }

    private static List<String> read(byte[] file) throws IOException {
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        AvroToJsonReader.read(Samples.stored(file), lines);
        return lines.toString(UTF_8).lines().toList();
    }

    /** As the library's own reader has them, with its conversions of logical types. */
    private static List<GenericRecord> records(byte[] file) throws IOException {
        GenericData model = new GenericData();
        Stream.of(
                        new Conversions.DecimalConversion(),
                        new Conversions.UUIDConversion(),
                        new TimeConversions.DateConversion(),
                        new TimeConversions.TimeMicrosConversion(),
                        new TimeConversions.TimestampMicrosConversion(),
                        new TimeConversions.LocalTimestampMicrosConversion())
                .forEach(model::addLogicalTypeConversion);
        try (var stream = new DataFileStream<GenericRecord>(
                new ByteArrayInputStream(file), new GenericDatumReader<>(null, null, model))) {
            List<GenericRecord> records = new ArrayList<>();
            stream.forEach(records::add);
            return records;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "NONE,true,false,NONE",
        "GZIP,true,true,NONE",
        "ZSTD,false,false,NONE",
        "NONE,true,true,HIDDEN",
        "GZIP,false,true,HIDDEN",
        "ZSTD,true,false,HIDDEN",
        "NONE,true,false,COLUMN"
    })
    void changesOfEveryTypeReadBackAsTheirRecordsInJson(
            Compression compression, boolean keyed, boolean diff, OutputShardRole sharding) throws IOException {
        OutputTable table = Samples.everyType(keyed, sharding);
        ChangeBatch[] batches = {Samples.changes(table, 150, new Random(2)), Samples.changes(table, 50, new Random(3))};
        byte[] file = write(diff, compression, batches);
        assertThat(read(file))
                .isEqualTo(Stream.of(batches)
                        .flatMap(batch -> Samples.json(batch, diff).stream())
                        .toList());
        assertThat(records(file)).hasSize(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"date", "numeric(6,2)", "real", "text[]", "pair", "time without time zone"})
    void aKeyReadsBackAlsoWhereItsTypeCannotHoldIt(String type) throws IOException {
        ChangeBatch batch =
                Samples.changes(Samples.table(true, OutputShardRole.NONE, List.of(type, "text")), 300, new Random(5));
        assertThat(read(write(false, Compression.NONE, batch))).isEqualTo(Samples.json(batch, false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            smallint|-7|Integer -7|true
            oid|4294967295|Long 4294967295|true
            numeric(6,2)|-1.28|BigDecimal -1.28|true
            numeric(6,2)|1.28|BigDecimal 1.28|true
            numeric(30,4)|-100000000000000000000.0000|BigDecimal -100000000000000000000.0000|true
            numeric(6,2)|NaN||false
            numeric|1.50|Utf8 1.50|true
            real|1e+06|Float 1000000.0|true
            double precision|0.1|Double 0.1|true
            date|1970-01-03|LocalDate 1970-01-03|true
            date|0000-00-00||false
            timestamp with time zone|1969-12-31 23:59:59.5+00|Instant 1969-12-31T23:59:59.500Z|true
            timestamp without time zone|2026-03-14 09:26:53.000001|LocalDateTime 2026-03-14T09:26:53.000001|true
            time without time zone|00:00:01.5|LocalTime 00:00:01.500|true
            time without time zone|24:00:00||false
            uuid|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|UUID a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|true
            """)
    void aValueHasItsLogicalTypeAndItsTextIsKeptOnlyWhereThatIsNotExact(
            String type, String text, String stored, boolean exact) throws IOException {
        OutputTable table = Samples.table(false, OutputShardRole.NONE, List.of(type));
        GenericRecord record = records(write(false, Compression.NONE, Samples.inserts(table, new String[] {text})))
                .get(0);
        Object value = ((GenericRecord) record.get("after")).get("id");
        assertThat(value == null ? null : value.getClass().getSimpleName() + " " + value)
                .isEqualTo(stored);
        assertThat(String.valueOf(record.get("exact"))).isEqualTo(exact ? "null" : "{id=" + text + "}");
    }

    @Test
    void everyNameBecomesOneThatAvroAllowsAndNoTwoTheSame() {
        assertThat(Stream.of("first_name", "a b", "a_u0020b", "1st", "😀").map(AvroSchemas::escape))
                .containsExactly("first_name", "a_u0020b", "a_u005fu0020b", "_u0031st", "_ud83d_ude00");
        List<String> parts = List.of("_", "u", "00", "5f", "_u", "_u005f", " ", "$", "\\", ".", "é", "😀", "\n");
        Random random = new Random(6);
        for (int turn = 0; turn < 5000; turn++) {
            String name = random.ints(1 + random.nextInt(6), 0, parts.size())
                    .mapToObj(parts::get)
                    .collect(joining());
            assertThat(AvroSchemas.escape(name)).matches("[A-Za-z_]\\w*");
            assertThat(AvroSchemas.unescape(AvroSchemas.escape(name))).isEqualTo(name);
        }
    }

    @Test
    void aFileThatIsCutShortAnywhereButBetweenBlocksIsRefused() {
        OutputTable table = Samples.table(true, OutputShardRole.NONE, List.of("integer"));
        ChangeBatch batch = Samples.inserts(table, new String[] {"1"});
        byte[] file = write(false, Compression.NONE, batch, batch);
        int between = write(false, Compression.NONE, batch).length;
        for (int length = 0; length < file.length; length++) {
            byte[] cut = Arrays.copyOf(file, length);
            if (length != between) {
                assertThatThrownBy(() -> read(cut), "at %d", length).isInstanceOf(IOException.class);
            }
        }
    }
}
