package dev.tidemark.sink;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import java.util.List;

/** Makes sinks for some URI schemes. Found through {@link java.util.ServiceLoader}. */
public interface SinkConnector {
    /** A bare path has the scheme {@code file}, and {@code -} is its own. */
    List<String> schemes();

    /** The selection with the names that tables get in this sink. */
    default Selection naming(String uri, Selection selection) {
        return selection.homesInPublic();
    }

    /** Reads a URI without touching what it names. */
    Sink sink(String uri, Pipeline pipeline);
}
