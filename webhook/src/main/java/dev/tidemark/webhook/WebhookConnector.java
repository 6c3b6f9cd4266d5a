package dev.tidemark.webhook;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import java.util.List;

/** Sinks for {@code webhook-http://} and {@code webhook-https://}. */
public final class WebhookConnector implements SinkConnector {
    @Override
    public List<String> schemes() {
        return List.of("webhook-http", "webhook-https");
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        return new WebhookSink(PlainUri.of(uri), pipeline);
    }
}
