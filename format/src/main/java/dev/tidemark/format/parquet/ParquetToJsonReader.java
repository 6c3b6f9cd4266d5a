package dev.tidemark.format.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.RandomAccessBytes;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.JsonRecordParser;
import dev.tidemark.format.json.RowImage;
import dev.tidemark.format.json.SchemaFile;
import dev.tidemark.format.parquet.ParquetFeedLayout.Metadata;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import java.io.IOException;
import java.io.OutputStream;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Reads one of Tidemark's Parquet files as the lines that a feed in JSON has for the same changes. */
public final class ParquetToJsonReader {
    private static final int BATCH_BYTES = 64 << 10;

    private final OutputTable table;
    private final TableSchema shown;
    private final ParquetFeedLayout layout;
    private final JsonRecordEncoder encoder;
    private final ByteBuilder lines = new ByteBuilder(256);

    /** Of the current row, unless it is null or not in the file. */
    private final Map<Metadata, @Nullable String> texts = new EnumMap<>(Metadata.class);

    private ParquetToJsonReader(FileMetaData footer) throws IOException {
        Map<String, String> notes = footer.getKeyValueMetaData();
        table = SchemaFile.read(notes.getOrDefault(ParquetFeedLayout.SCHEMA, "").getBytes(UTF_8), "0-")
                .orElseThrow(() -> new IOException("Tidemark has not written it"))
                .table();
        shown = table.shown();
        OutputFormatVersion version = OutputFormatVersion.valueOf(
                notes.getOrDefault(ParquetFeedLayout.VERSION, OutputFormatVersion.V1.name()));
        layout = ParquetFeedLayout.of(shown, version, kind -> footer.getSchema().containsField(kind.column));
        List<Type> expected = layout.all().stream().map(ParquetColumn::type).toList();
        if (!expected.equals(footer.getSchema().getFields())) {
            throw new IOException("it does not have the columns of its schema");
        }
        encoder = new JsonRecordEncoder(
                table, Boolean.parseBoolean(notes.get(ParquetFeedLayout.DIFF)), "{", new JsonRecordEncoder.Views());
    }

    /** Rows without a stamp of their own get the given one. */
    public static void read(RandomAccessBytes file, Stamp stamp, OutputStream out) throws IOException {

        try (ParquetFileReader reader = ParquetIoAdapters.open(file)) {
            ParquetToJsonReader rows = new ParquetToJsonReader(reader.getFileMetaData());
            for (PageReadStore pages = reader.readNextRowGroup(); pages != null; pages = reader.readNextRowGroup()) {
                rows.readGroup(reader.getFileMetaData().getSchema().getColumns().iterator(), pages, stamp, out);
            }
        } catch (Failure failure) {
            throw failure;
        } catch (RuntimeException e) {
            // The library has no one exception for a damaged file.
            throw new IOException("it is not whole Parquet", e);
        }
    }

    private void readGroup(Iterator<ColumnDescriptor> described, PageReadStore pages, Stamp stamp, OutputStream out)
            throws IOException {
        layout.all().stream().flatMap(column -> column.leaves().stream()).forEachOrdered(leaf -> {
            ColumnDescriptor next = described.next();
            leaf.reader = new ColumnReaderImpl(next, pages.getPageReader(next), new PrimitiveConverter() {}, null);
        });
        for (long left = pages.getRowCount(); left > 0; ) {
            ChangeBatch batch = new ChangeBatch(new RowBatch(BATCH_BYTES / 4), false);
            lines.truncate(0);
            for (; left > 0 && lines.size() < BATCH_BYTES; left--) {
                readChange(batch.rows());
                Stamp own = has(Metadata.UPDATED) ? Stamp.parse(text(Metadata.UPDATED)) : stamp;
                batch.add(batch.size(), table, own.nanos(), own.count());
                encoder.add(batch, batch.size() - 1, lines);
            }
            out.write(lines.array(), 0, lines.size());
        }
    }

    private String text(Metadata kind) {
        return Objects.toString(texts.get(kind), "");
    }

    private boolean has(Metadata kind) {
        return !text(kind).isEmpty();
    }

    private void readChange(RowBatch rows) {
        layout.metadata().forEach((kind, column) -> texts.put(kind, column.read()));
        int row = readRow(rows.data());
        String event = text(Metadata.EVENT);
        TableSchema schema = table.schema();
        int before = RowBatch.NONE;
        if (has(Metadata.BEFORE)) {
            RowImage image = JsonRecordParser.image(text(Metadata.BEFORE), shown, false);
            before = pack(image.with(exact(Metadata.EXACT_BEFORE)), rows.data());
        }
        if (event.equals("t") && has(Metadata.SHARD)) {
            rows.addEviction(schema, text(Metadata.SHARD).getBytes(UTF_8));
        } else if (event.equals("t")) {
            rows.add(Operation.TRUNCATE, schema);
        } else if (has(Metadata.OLD_KEY)) {
            int oldKey = pack(JsonRecordParser.key(text(Metadata.OLD_KEY), shown), rows.data());
            rows.add(Operation.REKEY, schema, oldKey, row);
        } else if (event.equals("d")) {
            rows.add(Operation.DELETE, schema, before == RowBatch.NONE ? row : before, RowBatch.NONE);
        } else {
            rows.add(event.equals("u") ? Operation.UPDATE : Operation.INSERT, schema, before, row);
        }
    }

    private @Nullable RowImage exact(Metadata kind) {
        return has(kind) ? JsonRecordParser.image(text(kind), shown, true) : null;
    }

    /** Packs the values of the table's columns, and returns where they start. */
    private int readRow(ByteBuilder out) {
        RowImage exact = exact(Metadata.EXACT);
        List<@Nullable String> unchanged =
                has(Metadata.UNCHANGED) ? ArrayElementParser.elements(text(Metadata.UNCHANGED), ',') : List.of();
        int offset = out.size();
        for (int column = 0; column < layout.values().size(); column++) {
            int at = out.size();
            out.addInt(Tuple.NULL);
            boolean present = layout.values().get(column).read(out);
            if (exact != null && exact.has(column)) {
                out.truncate(at);
                exact.addValue(column, out);
            } else if (present) {
                out.setInt(at, out.size() - at - Integer.BYTES);
            } else if (unchanged.contains(shown.columns().get(column).name())) {
                out.setInt(at, Tuple.ABSENT);
            }
        }
        return endTuple(offset, out);
    }

    private int pack(RowImage image, ByteBuilder out) {
        int offset = out.size();
        for (int column = 0; column < layout.values().size(); column++) {
            image.addValue(column, out);
        }
        return endTuple(offset, out);
    }

    private int endTuple(int offset, ByteBuilder out) {
        if (table.sharding() == OutputShardRole.HIDDEN) {
            out.addValue(text(Metadata.SHARD).getBytes(UTF_8));
        }
        return offset;
    }
}
