package dev.tidemark.feed.pack;

import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.parquet.ParquetLines;
import dev.tidemark.feed.parquet.ParquetPacker;
import dev.tidemark.feed.store.Blob;
import dev.tidemark.feed.store.Scratch;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Table;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;

/** How a pipeline's data files are stored. */
public record Packing(boolean parquet, Compressor compressor, boolean diff, OutputVersion version) {
    /** Parquet is compressed unless the pipeline says otherwise. Only it depends on the version. */
    public static Packing of(Pipeline pipeline, Supplier<OutputVersion> version) {
        boolean parquet = pipeline.get(Option.FORMAT) == Option.Format.PARQUET;
        return new Packing(
                parquet,
                new Compressor(
                        (parquet ? pipeline.defaulting(Option.COMPRESSION, "zstd") : pipeline).get(Option.COMPRESSION)),
                pipeline.get(Option.DIFF),
                parquet ? version.get() : OutputVersion.LATEST);
    }

    public static Packer plain(DraftStream out) {
        return lines -> out.write(lines.array(), 0, lines.size());
    }

    public String extension() {
        return parquet ? FeedFile.PARQUET : ".ndjson" + compressor.extension();
    }

    public Packer packer(Table table, DraftStream out) {
        return parquet
                ? new ParquetPacker(table, version, diff, compressor, out)
                : lines -> compressor.compress(lines.array(), lines.size(), out);
    }

    public Bytes marker(Stamp resolved) {
        return parquet ? ParquetPacker.marker(resolved) : Bytes.of(RecordEncoder.resolved(resolved));
    }

    /** The lines of a stored file, which is itself if it is plain. */
    public static Blob unpack(FeedFile.Data file, Blob stored) throws IOException {
        if (file.path().endsWith(".ndjson")) {
            return stored;
        }
        Scratch lines = new Scratch();
        try {
            if (file.isParquet()) {
                ParquetLines.read(stored, file.stamp(), lines);
            } else {
                try (InputStream in = Compressor.of(file.path()).expand(stored.stream())) {
                    in.transferTo(lines);
                }
            }
            return lines;
        } catch (IOException | RuntimeException e) {
            lines.close();
            throw e;
        }
    }
}
