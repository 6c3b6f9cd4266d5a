package dev.tidemark.format.debezium;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.Failure;
import java.util.List;

/**
 * The counterparts of a Debezium connector's settings.
 *
 * @param name its {@code topic.prefix}
 */
public record DebeziumOptions(
        String name,
        boolean schemas,
        Decimals decimals,
        boolean tombstones,

        PipelineOption.Rule zeroDates,
        PipelineOption.Rule nonFinite) {
    public enum Decimals {
        PRECISE,
        DOUBLE,
        STRING
    }

    public static DebeziumOptions of(ServiceUri uri, PipelineConfig pipeline, String name) {
        for (String parameter : List.of("schemas", "decimal_handling", "tombstones", "truncates")) {
            if (uri.get(parameter).isPresent()
                    && pipeline.get(PipelineOption.ENVELOPE) != PipelineOption.Envelope.DEBEZIUM) {
                throw Failure.input(
                        "The parameter " + parameter + " is for Debezium's envelope.",
                        "Set `envelope: debezium`, or leave it out.");
            }
        }
        if (uri.isOn("schemas") && pipeline.get(PipelineOption.FORMAT) == PipelineOption.Format.AVRO) {
            throw Failure.input(
                    "The parameter schemas is for JSON.", "Leave it out: Avro's schemas are in the registry.");
        }
        return new DebeziumOptions(
                name,
                uri.isOn("schemas"),
                uri.get("decimal_handling", text -> PipelineOption.choice(text, Decimals.values()))
                        .orElse(Decimals.PRECISE),
                uri.get("tombstones").isEmpty() || uri.isOn("tombstones"),
                pipeline.get(PipelineOption.ZERO_DATES),
                pipeline.get(PipelineOption.NON_FINITE));
    }
}
