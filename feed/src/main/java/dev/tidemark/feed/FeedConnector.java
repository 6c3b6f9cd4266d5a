package dev.tidemark.feed;

import dev.tidemark.feed.store.LocalFolder;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.List;

/** Sinks for a folder and for standard output. */
public final class FeedConnector implements SinkConnector {
    @Override
    public List<String> schemes() {
        return List.of("file", "-");
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        return uri.equals("-")
                ? new StreamSink(new FileOutputStream(FileDescriptor.out), pipeline)
                : new FeedSink(LocalFolder.of(uri), pipeline);
    }
}
