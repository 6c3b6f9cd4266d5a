package dev.tidemark.feed;

import dev.tidemark.failure.Failure;
import dev.tidemark.feed.read.FeedSource;
import dev.tidemark.feed.store.LocalFolder;
import dev.tidemark.feed.view.FeedContents;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.sink.Replica;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.view.Contents;
import dev.tidemark.view.Period;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.List;

/** A folder as a sink or a source, and standard output as a sink. */
public final class FeedConnector implements SinkConnector, SourceConnector {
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

    @Override
    public Source source(String uri, Pipeline pipeline, Use use) {
        Replica replica = use.replica();
        if (replica == null || uri.equals("-")) {
            throw Failure.input(
                    "The source is not a URI of a database, and a feed's folder can only be the source of a database.",
                    "Give a source such as postgres://user@host/database, or print a feed with `tidemark read`.");
        }
        return new FeedSource(LocalFolder.of(uri), pipeline.selection(), replica);
    }

    @Override
    public Contents contents(String uri, Selection selection, Period period) {
        return FeedContents.of(LocalFolder.of(uri), selection, period);
    }
}
