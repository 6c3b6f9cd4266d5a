package dev.tidemark.sink;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import java.util.Locale;
import java.util.Set;

/** The forms of output that a sink can carry. */
public record Forms(Set<Option.Format> formats, Set<Option.Envelope> envelopes, boolean compresses) {
    public static final Forms PLAIN = new Forms(Set.of(Option.Format.JSON), Set.of(Option.Envelope.WRAPPED), false);

    public void require(Pipeline pipeline, String sink) {
        Option.Format format = pipeline.get(Option.FORMAT);
        if (!formats.contains(format)) {
            throw refusal(
                    sink,
                    Option.FORMAT,
                    pipeline,
                    format == Option.Format.CSV ? "a folder or a bucket" : "a feed of files");
        } else if (!envelopes.contains(pipeline.get(Option.ENVELOPE))) {
            throw refusal(sink, Option.ENVELOPE, pipeline, "Kafka");
        } else if (!compresses && pipeline.get(Option.COMPRESSION) != Option.Compression.NONE) {
            throw refusal(sink, Option.COMPRESSION, pipeline, "a feed of files or Kafka");
        } else if (format == Option.Format.CSV && pipeline.get(Option.INITIAL_SCAN) != Option.InitialScan.ONLY) {
            throw Failure.input(
                    "CSV cannot carry updates and deletes.",
                    "Set `initial_scan: only` to export the rows, or choose json or parquet.");
        }
    }

    private static Failure refusal(String sink, Option<?> option, Pipeline pipeline, String able) {
        return Failure.input(
                "The sink " + sink + " cannot carry `" + option.key() + ": "
                        + pipeline.get(option).toString().toLowerCase(Locale.ROOT) + "`.",
                "Leave that option out, or write to " + able + ".");
    }
}
