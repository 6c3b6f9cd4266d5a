package dev.tidemark.sink;

import dev.tidemark.pipeline.Connector;
import dev.tidemark.pipeline.Pipeline;

/** Makes sinks for some URI schemes. Found through {@link java.util.ServiceLoader}. */
public interface SinkConnector extends Connector {

    /** The pipeline with the names that tables get in its sink, and with that sink's defaults. */
    default Pipeline adapt(Pipeline pipeline) {
        return pipeline.with(pipeline.selection().homesInPublic());
    }

    /** Reads a URI without touching what it names. */
    Sink sink(String uri, Pipeline pipeline);
}
