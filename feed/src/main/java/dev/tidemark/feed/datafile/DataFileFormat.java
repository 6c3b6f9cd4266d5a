package dev.tidemark.feed.datafile;

import dev.tidemark.feed.layout.FeedFile;
import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.avro.AvroDataFileWriter;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.parquet.ParquetChangeBuffer;
import dev.tidemark.format.parquet.ParquetDataFileWriter;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Format;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import java.io.OutputStream;
import java.util.function.Supplier;

/** How a pipeline's data files are stored. */
public record DataFileFormat(Format format, Compressor compressor, boolean diff, OutputFormatVersion version) {
    /** Parquet is compressed unless the pipeline says otherwise. Only it depends on the version. */
    public static DataFileFormat of(PipelineConfig pipeline, Supplier<OutputFormatVersion> version) {
        Format format = pipeline.get(PipelineOption.FORMAT);
        boolean parquet = format == Format.PARQUET;
        PipelineConfig packed = parquet ? pipeline.defaulting(PipelineOption.COMPRESSION, "zstd") : pipeline;
        Compressor compressor = new Compressor(packed.get(PipelineOption.COMPRESSION));
        boolean diff = pipeline.get(PipelineOption.DIFF);
        return new DataFileFormat(format, compressor, diff, parquet ? version.get() : OutputFormatVersion.LATEST);
    }

    public static DataFileWriter lines(Compressor compressor, OutputStream out) {
        return lines -> compressor.compress(lines.array(), lines.size(), out);
    }

    public String extension() {
        return switch (format) {
            case PARQUET -> FeedFile.PARQUET;
            case AVRO -> FeedFile.AVRO;
            case JSON, CSV -> ".ndjson" + compressor.extension();
        };
    }

    /** Whether a writer keeps rows in memory until it has many. */
    public boolean holds() {
        return format == Format.PARQUET;
    }

    /** Makes the pieces that {@link #writer} takes. */
    public ChangeEncoder encoder(OutputTable table, JsonRecordEncoder.Views views) {
        return switch (format) {
            case PARQUET -> new ParquetChangeBuffer(views);
            case AVRO -> AvroDataFileWriter.encoder(table, diff, views);
            case JSON, CSV -> new JsonRecordEncoder(table, diff, "{", views);
        };
    }

    public DataFileWriter writer(OutputTable table, OutputStream out) {
        return switch (format) {
            case PARQUET -> ParquetDataFileWriter.ofChanges(table, version, diff, compressor, out);
            case AVRO -> new AvroDataFileWriter(table, diff, compressor, out);
            case JSON, CSV -> lines(compressor, out);
        };
    }

    public ByteBuilder marker(Stamp resolved) {
        return format == Format.PARQUET
                ? ParquetDataFileWriter.marker(resolved)
                : ByteBuilder.of(JsonRecordEncoder.resolved(resolved));
    }
}
