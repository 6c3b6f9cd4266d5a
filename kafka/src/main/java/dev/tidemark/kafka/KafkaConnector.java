package dev.tidemark.kafka;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import java.util.List;

/** Sinks for {@code kafka://}. */
public final class KafkaConnector implements SinkConnector {
    @Override
    public List<String> schemes() {
        return List.of("kafka");
    }

    /** Debezium names a MySQL table's database, also if it is the only one. */
    @Override
    public Pipeline adapt(Pipeline pipeline) {
        return pipeline.get(Option.ENVELOPE) == Option.Envelope.DEBEZIUM
                ? pipeline
                : SinkConnector.super.adapt(pipeline);
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        return KafkaSink.of(PlainUri.of(uri), pipeline);
    }
}
