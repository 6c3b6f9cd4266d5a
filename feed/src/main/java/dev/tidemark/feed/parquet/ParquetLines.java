package dev.tidemark.feed.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.json.SchemaFile;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.feed.store.Blob;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Table;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Reads one of Tidemark's Parquet files as the lines of JSON that it was made from. */
public final class ParquetLines {
    /** Where a file's footer says whether its pipeline has {@code diff}. */
    static final String DIFF = "tidemark.diff";

    /** Where it has its {@link OutputVersion}. A file without one has the first. */
    static final String VERSION = "tidemark.output";

    private final ParquetLayout layout;
    private final Table table;
    private final RecordEncoder encoder;
    private final Rows rows = new Rows(256);
    private final Bytes line = new Bytes(256);

    private ParquetLines(FileMetaData footer) throws IOException {
        Map<String, String> notes = footer.getKeyValueMetaData();
        table = SchemaFile.read(notes.getOrDefault(ParquetLayout.SCHEMA, "").getBytes(UTF_8), "0-")
                .orElseThrow(() -> new IOException("Tidemark has not written it"))
                .table();
        List<String> names =
                footer.getSchema().getFields().stream().map(Type::getName).toList();
        layout = new ParquetLayout(
                table.shown(),
                OutputVersion.valueOf(notes.getOrDefault(VERSION, OutputVersion.V1.name())),
                names.subList(table.shown().columns().size(), names.size()));
        encoder = new RecordEncoder(table, Boolean.parseBoolean(notes.get(DIFF)), "{", new RecordEncoder.Views());
    }

    /** Rows without a stamp of their own get the given one. */
    public static void read(Blob file, Stamp stamp, OutputStream out) throws IOException {
        ParquetReadOptions options = ParquetReadOptions.builder(new PlainParquetConfiguration())
                .withCodecFactory(Ports.CODECS)
                .build();
        try (ParquetFileReader reader = new ParquetFileReader(new Ports.Input(file), options)) {
            ParquetLines lines = new ParquetLines(reader.getFileMetaData());
            MessageType type = reader.getFileMetaData().getSchema();
            for (PageReadStore pages = reader.readNextRowGroup(); pages != null; pages = reader.readNextRowGroup()) {
                RecordReader<Group> records =
                        new ColumnIOFactory().getColumnIO(type).getRecordReader(pages, new GroupRecordConverter(type));
                for (long left = pages.getRowCount(); left > 0; left--) {
                    lines.write(records.read(), stamp, out);
                }
            }
        } catch (Failure failure) {
            throw failure;
        } catch (RuntimeException e) {
            // The library has no one exception for a damaged file.
            throw new IOException("it is not whole Parquet", e);
        }
    }

    private void write(Group row, Stamp otherwise, OutputStream out) throws IOException {
        String updated = layout.get(row, ParquetLayout.UPDATED);
        Stamp stamp = updated == null ? otherwise : Stamp.parse(updated);
        rows.truncate(0);
        rows.data().truncate(0);
        line.truncate(0);
        layout.record(row).in(table.schema(), table.schema()).addWhole(rows, table.schema());
        ChangeBatch batch = new ChangeBatch(rows, false);
        batch.add(0, table, stamp.nanos(), stamp.count());
        encoder.add(batch, 0, line);
        out.write(line.array(), 0, line.size());
    }
}
