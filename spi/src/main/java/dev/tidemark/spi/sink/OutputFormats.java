package dev.tidemark.spi.sink;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.failure.Failure;
import java.util.Locale;
import java.util.Set;

/** The forms of output that a sink can carry. */
public record OutputFormats(
        Set<PipelineOption.Format> formats, Set<PipelineOption.Envelope> envelopes, boolean compresses) {
    public static final OutputFormats PLAIN =
            new OutputFormats(Set.of(PipelineOption.Format.JSON), Set.of(PipelineOption.Envelope.WRAPPED), false);

    public void require(PipelineConfig pipeline, String sink) {
        PipelineOption.Format format = pipeline.get(PipelineOption.FORMAT);
        if (!formats.contains(format)) {
            throw refusal(
                    sink,
                    PipelineOption.FORMAT,
                    pipeline,
                    switch (format) {
                        case CSV -> "a folder or a bucket";
                        case AVRO -> "a feed of files or Kafka";
                        case JSON, PARQUET -> "a feed of files";
                    });
        } else if (!envelopes.contains(pipeline.get(PipelineOption.ENVELOPE))) {
            throw refusal(sink, PipelineOption.ENVELOPE, pipeline, "Kafka");
        } else if (!compresses && pipeline.get(PipelineOption.COMPRESSION) != PipelineOption.Compression.NONE) {
            throw refusal(sink, PipelineOption.COMPRESSION, pipeline, "a feed of files or Kafka");
        } else if (format == PipelineOption.Format.CSV
                && pipeline.get(PipelineOption.INITIAL_SCAN) != PipelineOption.InitialScan.ONLY) {
            throw Failure.input(
                    "CSV cannot carry updates and deletes.",
                    "Set `initial_scan: only` to export the rows, or choose json, parquet or avro.");
        }
    }

    private static Failure refusal(String sink, PipelineOption<?> option, PipelineConfig pipeline, String able) {
        return Failure.input(
                "The sink " + sink + " cannot carry `" + option.key() + ": "
                        + pipeline.get(option).toString().toLowerCase(Locale.ROOT) + "`.",
                "Leave that option out, or write to " + able + ".");
    }
}
