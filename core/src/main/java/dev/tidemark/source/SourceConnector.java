package dev.tidemark.source;

import dev.tidemark.pipeline.Pipeline;
import java.util.List;

/** Makes sources for some URI schemes. Found through {@link java.util.ServiceLoader}. */
public interface SourceConnector {
    List<String> schemes();

    /**
     * Reads a URI without connecting.
     *
     * @param owner differs between any two pipelines or sources, for naming what the source creates on its server
     * @param temporary whether the pipeline keeps no state, so that nothing need outlive the process
     */
    Source source(String uri, Pipeline pipeline, String owner, boolean temporary);
}
