package dev.tidemark.feed.parquet;

import static java.util.Objects.requireNonNull;

import dev.tidemark.feed.json.ChangeRecord;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.json.RecordParser;
import dev.tidemark.feed.json.SchemaFile;
import dev.tidemark.feed.pack.Compressor;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.feed.pack.Packer;
import dev.tidemark.pipeline.Option;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Sharding;
import dev.tidemark.row.Table;
import dev.tidemark.row.ValueType;
import dev.tidemark.stamp.Stamp;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Writes one file of a table: its changes, or for a compaction just its rows. The library's buffers are made at the first. */
public final class ParquetPacker implements Packer {
    private static final long ROW_GROUP = 8 << 20;
    private static final int PAGE = 256 << 10;

    private final Table table;
    private final OutputVersion version;
    private final List<String> own;
    private final boolean diff;
    private final Compressor compressor;
    private final Ports.Output port;
    private final Schema shown;
    private @Nullable ParquetLayout layout;
    private @Nullable ParquetWriter<Group> writer;

    public ParquetPacker(Table table, OutputVersion version, boolean diff, Compressor compressor, OutputStream out) {
        this(
                table,
                version,
                diff || !table.shown().keyed()
                        ? List.of(
                                ParquetLayout.EVENT,
                                ParquetLayout.UPDATED,
                                ParquetLayout.BEFORE,
                                ParquetLayout.UNCHANGED,
                                ParquetLayout.OLD_KEY,
                                ParquetLayout.EXACT,
                                ParquetLayout.EXACT_BEFORE)
                        : List.of(
                                ParquetLayout.EVENT,
                                ParquetLayout.UPDATED,
                                ParquetLayout.UNCHANGED,
                                ParquetLayout.OLD_KEY,
                                ParquetLayout.EXACT),
                table.sharding() != Sharding.NONE,
                diff,
                compressor,
                out);
    }

    private ParquetPacker(
            Table table,
            OutputVersion version,
            List<String> own,
            boolean namesShard,
            boolean diff,
            Compressor compressor,
            OutputStream out) {
        this.table = table;
        this.version = version;
        this.shown = table.shown();
        this.own = namesShard
                ? Stream.concat(own.stream(), Stream.of(ParquetLayout.SHARD)).toList()
                : own;
        this.diff = diff;
        this.compressor = compressor;
        this.port = new Ports.Output(out);
    }

    public static ParquetPacker ofRows(Table table, OutputVersion version, OutputStream out) {
        return new ParquetPacker(
                table,
                version,
                List.of(ParquetLayout.EXACT),
                table.sharding() == Sharding.HIDDEN,
                false,
                new Compressor(Option.Compression.ZSTD),
                out);
    }

    private static ParquetWriter<Group> writer(
            Ports.Output out, MessageType type, Map<String, String> notes, Compressor compressor) throws IOException {
        return ExampleParquetWriter.builder(out)
                .withConf(new PlainParquetConfiguration())
                .withType(type)
                .withExtraMetaData(notes)
                .withCodecFactory(Ports.CODECS)
                .withCompressionCodec(Ports.codec(compressor))
                .withRowGroupSize(ROW_GROUP)
                .withPageSize(PAGE)
                .withDictionaryPageSize(PAGE)
                .withMinRowCountForPageSizeCheck(1)
                .withMaxRowCountForPageSizeCheck(100)
                .withStatisticsTruncateLength(64)
                .build();
    }

    private ParquetWriter<Group> writer() throws IOException {
        if (writer == null) {
            layout = new ParquetLayout(shown, version, own);
            writer = writer(
                    port,
                    layout.type,
                    Map.of(
                            ParquetLayout.SCHEMA,
                            SchemaFile.of(table),
                            ParquetLines.DIFF,
                            Boolean.toString(diff),
                            ParquetLines.VERSION,
                            version.name()),
                    compressor);
        }
        return writer;
    }

    @Override
    public void add(Bytes lines) {
        byte[] data = lines.array();
        for (int from = 0, end = 0; end < lines.size(); from = end) {
            do {
                end++;
            } while (data[end - 1] != '\n');
            add(
                    RecordParser.record(data, from, end, shown),
                    RecordEncoder.stampAtEnd(data, from, end).orElseThrow());
        }
    }

    public void add(ChangeRecord record, Stamp stamp) {
        try {
            ParquetWriter<Group> file = writer();
            file.write(requireNonNull(layout).row(record, stamp));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long held() {
        return writer == null ? 0 : Math.max(0, writer.getDataSize() - port.getPos());
    }

    @Override
    public void finish() {
        try {
            writer().close();
            writer = null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A marker, as CockroachDB writes it beside Parquet files. */
    public static Bytes marker(Stamp resolved) {
        Cell cell = Cell.of(ValueType.Scalar.DECIMAL, "numeric(29,10)", OutputVersion.LATEST);
        MessageType type = new MessageType("row", cell.type().apply("__crdb__resolved"));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (ParquetWriter<Group> file =
                writer(new Ports.Output(out), type, Map.of(), new Compressor(Option.Compression.NONE))) {
            Group row = new SimpleGroup(type);
            Cell.set(row, 0, cell.parse().apply(resolved.toString()));
            file.write(row);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Bytes marker = new Bytes(out.size());
        marker.add(out.toByteArray());
        return marker;
    }
}
