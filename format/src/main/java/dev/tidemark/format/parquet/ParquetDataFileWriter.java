package dev.tidemark.format.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.json.SchemaFile;
import dev.tidemark.format.parquet.ParquetFeedLayout.Metadata;
import dev.tidemark.spi.config.PipelineOption.Compression;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.ColumnType;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes one file of a table: its changes, or for a compaction just its rows. Its pieces come from a {@link ParquetChangeBuffer}. */
public final class ParquetDataFileWriter implements DataFileWriter {
    private final OutputTable table;
    private final OutputFormatVersion version;
    private final boolean diff;
    private final Function<ParquetFeedLayout, ParquetChangeWriter> opener;
    private final Set<Metadata> included = EnumSet.of(Metadata.EXACT);

    /** Set from the first row until the file is finished, since many files may be waiting for either. */
    private @Nullable ParquetChangeWriter open;

    private ParquetDataFileWriter(
            OutputTable table, OutputFormatVersion version, boolean diff, Compressor compressor, OutputStream out) {
        this.table = table;
        this.version = version;
        this.diff = diff;
        this.opener = layout -> new ParquetChangeWriter(table, layout, compressor, out);
    }

    public static ParquetDataFileWriter ofChanges(
            OutputTable table, OutputFormatVersion version, boolean diff, Compressor compressor, OutputStream out) {
        return new ParquetDataFileWriter(table, version, diff, compressor, out)
                .with(true, Metadata.EVENT, Metadata.UPDATED, Metadata.UNCHANGED, Metadata.OLD_KEY)
                .with(diff || !table.shown().keyed(), Metadata.BEFORE, Metadata.EXACT_BEFORE)
                .with(table.sharding() != OutputShardRole.NONE, Metadata.SHARD);
    }

    public static ParquetDataFileWriter ofRows(OutputTable table, OutputFormatVersion version, OutputStream out) {
        return new ParquetDataFileWriter(table, version, false, new Compressor(Compression.ZSTD), out)
                .with(table.sharding() == OutputShardRole.HIDDEN, Metadata.SHARD);
    }

    private ParquetDataFileWriter with(boolean needed, Metadata... columns) {
        included.addAll(needed ? List.of(columns) : List.of());
        return this;
    }

    private ParquetChangeWriter open() {
        if (open == null) {
            open = opener.apply(ParquetFeedLayout.of(table.shown(), version, included::contains));
        }
        return open;
    }

    @Override
    public void add(ByteBuilder piece) {
        ParquetChangeBuffer.unpack(piece, table.schema().columns().size(), open()::add);
    }

    public void addRow(Tuple row) {
        open().add(Operation.INSERT, null, row, 0, 0);
    }

    @Override
    public long held() {
        return open == null ? 0 : open.file.held();
    }

    @Override
    public void finish() {
        open().file
                .finish(Map.of(
                        ParquetFeedLayout.SCHEMA, SchemaFile.of(table),
                        ParquetFeedLayout.DIFF, Boolean.toString(diff),
                        ParquetFeedLayout.VERSION, version.name()));
        open = null;
    }

    /** A marker, as CockroachDB writes it beside Parquet files. */
    public static ByteBuilder marker(Stamp resolved) {
        ParquetColumn column =
                ParquetColumn.of("__crdb__resolved", new ColumnType.Decimal(29, 10, false), OutputFormatVersion.LATEST);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ParquetFileBuilder file = ParquetFileBuilder.of(List.of(column), new Compressor(Compression.NONE), out);
        byte[] text = resolved.toString().getBytes(UTF_8);
        file.beginRow();
        var unused = column.write(text, 0, text.length);
        file.endRow(text.length);
        file.finish(Map.of());
        ByteBuilder marker = new ByteBuilder(out.size());
        marker.add(out.toByteArray());
        return marker;
    }
}
