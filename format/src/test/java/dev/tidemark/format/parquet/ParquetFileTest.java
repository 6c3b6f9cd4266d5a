package dev.tidemark.format.parquet;

import static dev.tidemark.format.Samples.json;
import static dev.tidemark.format.Samples.stored;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.Samples;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetFileTest {
    private static final Compressor ZSTD = new Compressor(PipelineOption.Compression.ZSTD);

    private static byte[] write(ChangeBatch batch, OutputFormatVersion version, boolean diff) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        DataFileWriter writer = ParquetDataFileWriter.ofChanges(batch.table(0), version, diff, ZSTD, file);
        writer.add(Samples.encode(new ParquetChangeBuffer(new JsonRecordEncoder.Views()), batch));
        writer.finish();
        return file.toByteArray();
    }

    private static List<String> read(byte[] file) throws IOException {
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        ParquetToJsonReader.read(stored(file), new Stamp(1773480380000000000L, 0), lines);
        return lines.toString(UTF_8).lines().toList();
    }

    private static ParquetFileReader open(byte[] file) throws IOException {
        return ParquetIoAdapters.open(stored(file));
    }

    /** As the library's own reader assembles it. */
    private static Group firstRow(byte[] file) throws IOException {
        try (ParquetFileReader reader = open(file)) {
            MessageType type = reader.getFileMetaData().getSchema();
            PageReadStore pages = reader.readNextRowGroup();
            RecordReader<Group> records =
                    new ColumnIOFactory().getColumnIO(type).getRecordReader(pages, new GroupRecordConverter(type));
            return records.read();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "V2,true,false,NONE",
        "V1,true,true,NONE",
        "V2,false,false,NONE",
        "V2,true,true,HIDDEN",
        "V1,false,true,HIDDEN",
        "V2,true,false,HIDDEN",
        "V2,true,false,COLUMN"
    })
    void changesOfEveryTypeReadBackAsTheirRecordsInJson(
            OutputFormatVersion version, boolean keyed, boolean diff, OutputShardRole sharding) throws IOException {
        ChangeBatch batch = Samples.changes(Samples.everyType(keyed, sharding), 200, new Random(2));
        assertThat(read(write(batch, version, diff))).isEqualTo(json(batch, diff));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            V2|smallint|-7|int32 id|-7|true
            V2|oid|4294967295|int64 id|4294967295|true
            V2|numeric(6,2)|-0.05|int64 id (DECIMAL(6,2))|-5|true
            V2|numeric(6,2)|1.5|int64 id (DECIMAL(6,2))|150|false
            V2|numeric(6,2)|NaN|int64 id (DECIMAL(6,2))||false
            V2|numeric|NaN|binary id (STRING)|NaN|true
            V2|real|1e+06|float id|1000000.0|true
            V2|date|1970-01-03|int32 id (DATE)|2|true
            V2|date|0001-12-31 BC|int32 id (DATE)|-719163|false
            V2|date|0000-00-00|int32 id (DATE)||false
            V2|date|-infinity|int32 id (DATE)|-2147483647|false
            V2|timestamp with time zone|1969-12-31 23:59:59.5+00|int64 id (TIMESTAMP(MICROS,true))|-500000|true
            V2|timestamp without time zone|294276-12-31 23:59:59|int64 id (TIMESTAMP(MICROS,false))||false
            V2|time without time zone|00:00:01.5|binary id (STRING)|00:00:01.5|true
            V1|time without time zone|00:00:01.5|int64 id (TIME(MICROS,false))|1500000|true
            V1|time without time zone|24:00:00|int64 id (TIME(MICROS,false))||false
            V2|bytea|\\x4142|binary id|AB|true
            """)
    void aValueIsStoredInItsTypeAndItsTextIsKeptOnlyWhereThatIsNotExact(
            OutputFormatVersion version, String type, String text, String field, String stored, boolean exact)
            throws IOException {
        OutputTable table = Samples.table(false, OutputShardRole.NONE, List.of(type));
        Group row = firstRow(write(Samples.inserts(table, new String[] {text}), version, false));
        assertThat(row.getType().getType(0)).hasToString("optional " + field);
        assertThat(row.getFieldRepetitionCount(0) == 0 ? null : row.getValueToString(0, 0))
                .isEqualTo(stored);
        assertThat(row.getFieldRepetitionCount("__tidemark__exact") == 0).isEqualTo(exact);
    }

    @Test
    void theLibraryAssemblesListsWithinStructsWithinLists() throws IOException {
        OutputTable table = Samples.table(false, OutputShardRole.NONE, List.of("pair[]"));
        Group row = firstRow(write(
                Samples.inserts(table, new String[] {"{\"(1.00,\\\"{a,NULL}\\\",)\",NULL,\"(,{},)\"}"}),
                OutputFormatVersion.LATEST,
                false));
        assertThat(row.getGroup(0, 0).toString().replaceAll("\\s+", " "))
                .isEqualTo("list element n: 100 tags list element: a list list list element tags ");
    }

    @Test
    void largeRowsEndTheirRowGroupsAndDoNotStayInMemory() throws IOException {
        OutputTable table = Samples.table(true, OutputShardRole.NONE, List.of("integer", "text"));
        Random random = new Random(3);
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        ParquetDataFileWriter writer = ParquetDataFileWriter.ofRows(table, OutputFormatVersion.LATEST, file);
        List<String> expected = new ArrayList<>();
        for (int id = 0; id < 12; id++) {
            byte[] noise = new byte[1 << 20];
            random.nextBytes(noise);
            ChangeBatch one = Samples.inserts(
                    table, new String[] {"" + id, Base64.getEncoder().encodeToString(noise)});
            writer.addRow(one.rows().after(0, new Tuple()));
            expected.addAll(json(one, false));
            assertThat(writer.held()).isLessThan(8 << 20);
        }
        writer.finish();
        try (ParquetFileReader reader = open(file.toByteArray())) {
            assertThat(reader.getRowGroups()).hasSizeGreaterThan(1);
        }
        assertThat(read(file.toByteArray()).equals(expected)).isTrue();
    }

    @Test
    void aFileThatIsCutShortIsRefused() {
        byte[] file = write(
                Samples.changes(Samples.everyType(true, OutputShardRole.NONE), 5, new Random(4)),
                OutputFormatVersion.LATEST,
                false);
        assertThatThrownBy(() -> read(Arrays.copyOf(file, file.length - 1))).isInstanceOf(IOException.class);
    }

    @Test
    void aMarkerHoldsItsStampAsADecimal() throws IOException {
        ByteBuilder marker = ParquetDataFileWriter.marker(Stamp.resolved(1773480380000000000L));
        byte[] unscaled = firstRow(Arrays.copyOf(marker.array(), marker.size()))
                .getBinary("__crdb__resolved", 0)
                .getBytes();
        assertThat(new BigDecimal(new BigInteger(unscaled), 10)).hasToString("1773480380000000000.2147483647");
    }
}
