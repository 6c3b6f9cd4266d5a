package dev.tidemark.kafka;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import java.util.stream.Stream;

/**
 * The counterparts of a Debezium connector's settings.
 *
 * @param name its {@code topic.prefix}
 */
record DebeziumOptions(
        String name,
        boolean schemas,
        Decimals decimals,
        boolean tombstones,
        Truncates truncates,
        Option.Rule zeroDates,
        Option.Rule nonFinite) {
    enum Decimals {
        PRECISE,
        DOUBLE,
        STRING
    }

    private static Truncates truncates(PlainUri uri, Pipeline pipeline) {
        if (pipeline.get(Option.ENVELOPE) != Option.Envelope.DEBEZIUM) {
            return Truncates.RECORDS;
        } else if (uri.get("truncates").orElse("deletes").equalsIgnoreCase("deletes")) {
            return Truncates.DELETES;
        }
        return uri.isOn("truncates") ? Truncates.EVENTS : Truncates.SKIPPED;
    }

    static DebeziumOptions of(PlainUri uri, Pipeline pipeline, String name) {
        Stream.of("schemas", "decimal_handling", "tombstones", "truncates")
                .filter(parameter ->
                        uri.get(parameter).isPresent() && pipeline.get(Option.ENVELOPE) != Option.Envelope.DEBEZIUM)
                .findFirst()
                .ifPresent(parameter -> {
                    throw Failure.input(
                            "The parameter " + parameter + " is for Debezium's envelope.",
                            "Set `envelope: debezium`, or leave it out.");
                });
        return new DebeziumOptions(
                name,
                uri.isOn("schemas"),
                uri.get("decimal_handling", text -> Option.choice(text, Decimals.values()))
                        .orElse(Decimals.PRECISE),
                uri.get("tombstones").isEmpty() || uri.isOn("tombstones"),
                truncates(uri, pipeline),
                pipeline.get(Option.ZERO_DATES),
                pipeline.get(Option.NON_FINITE));
    }
}
