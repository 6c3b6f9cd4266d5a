package dev.tidemark.format.parquet;

import static java.util.Objects.requireNonNull;

import dev.tidemark.format.Compressor;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Gathers the values that some columns are given into row groups, and those into a file. The library's buffers are made at a group's first row. */
public final class ParquetFileBuilder {
    private static final long ROW_GROUP = 8 << 20;
    private static final int PAGE = 256 << 10;

    /** Stamps are all distinct, so no dictionary is tried for them. */
    private final ParquetProperties properties = ParquetProperties.builder()
            .withPageSize(PAGE)
            .withDictionaryPageSize(PAGE)
            .withMinRowCountForPageSizeCheck(1)
            .withMaxRowCountForPageSizeCheck(100)
            .withStatisticsTruncateLength(64)
            .withSizeStatisticsEnabled(false)
            .withDictionaryEncoding(ParquetFeedLayout.Metadata.UPDATED.column, false)
            .build();

    private final MessageType type;
    private final Consumer<@Nullable ColumnWriteStore> attach;
    private final ParquetIoAdapters.Codec codec;

    private final ParquetFileWriter file;
    private @Nullable RowGroup group;
    private long rows;

    /** The bytes of the rows that have come since the group was last measured. */
    private long unmeasured;

    private record RowGroup(ColumnChunkPageWriteStore pages, ColumnWriteStore columns) {}

    static ParquetFileBuilder of(List<ParquetColumn> columns, Compressor compressor, OutputStream out) {
        MessageType type =
                new MessageType("row", columns.stream().map(ParquetColumn::type).toList());
        List<ParquetLeafColumn> leaves =
                columns.stream().flatMap(column -> column.leaves().stream()).toList();
        Consumer<@Nullable ColumnWriteStore> attach = store -> {
            Iterator<ColumnDescriptor> described = type.getColumns().iterator();
            leaves.forEach(leaf -> leaf.writer = store == null ? null : store.getColumnWriter(described.next()));
        };
        return new ParquetFileBuilder(type, attach, compressor, out);
    }

    /** The columns are told to {@code attach} to each row group, and to null when it has ended. */
    public ParquetFileBuilder(
            MessageType type, Consumer<@Nullable ColumnWriteStore> attach, Compressor compressor, OutputStream out) {
        this.type = type;
        this.attach = attach;
        this.codec = new ParquetIoAdapters.Codec(compressor);

        OutputFile output = new ParquetIoAdapters.Output(out);
        try {
            this.file =
                    new ParquetFileWriter(output, type, ParquetFileWriter.Mode.CREATE, ROW_GROUP, 0, null, properties);
            file.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** After this, each column is given one value. */
    public void beginRow() {
        if (group == null) {
            ColumnChunkPageWriteStore pages = new ColumnChunkPageWriteStore(
                    codec, type, properties.getAllocator(), properties.getColumnIndexTruncateLength());
            group = new RowGroup(pages, properties.newColumnWriteStore(type, pages));
            attach.accept(group.columns());
        }
    }

    /** Ends a row of about so many bytes. */
    public void endRow(int bytes) {
        requireNonNull(group).columns().endRecord();
        rows++;
        unmeasured += bytes;
        if (unmeasured >= PAGE) {
            unmeasured = 0;
            if (held() >= ROW_GROUP) {
                endGroup();
            }
        }
    }

    /** How many bytes it has yet to write. */
    public long held() {
        return group == null ? 0 : group.columns().getBufferedSize();
    }

    private void endGroup() {
        if (group != null) {
            try (ColumnWriteStore columns = group.columns();
                    ColumnChunkPageWriteStore pages = group.pages()) {
                file.startBlock(rows);
                columns.flush();
                pages.flushToFileWriter(file);
                file.endBlock();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            attach.accept(null);
            group = null;
            rows = 0;
        }
    }

    public ParquetMetadata finish(Map<String, String> footer) {
        endGroup();
        try {
            file.end(footer);
            return file.getFooter();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
