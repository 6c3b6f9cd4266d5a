package dev.tidemark.feed;

import dev.tidemark.failure.Failure;
import dev.tidemark.feed.read.FeedSource;
import dev.tidemark.feed.view.FeedContents;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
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
import java.util.Set;
import java.util.stream.Stream;

/** A folder or a bucket as a sink or a source; an HTTP server and standard output as sinks. */
public final class FeedConnector implements SinkConnector, SourceConnector {
    @Override
    public List<String> schemes() {
        return Stream.of(List.of("file", "-"), Stores.BUCKETS, Stores.SERVERS)
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public Set<String> aliases() {
        return Stores.ALIASES.keySet();
    }

    /** Each file in a bucket costs a request, so they come less often there. */
    @Override
    public Pipeline adapt(Pipeline pipeline) {
        Pipeline adapted = SinkConnector.super.adapt(pipeline);
        String scheme = Stores.scheme(pipeline.sink());
        if (!Stores.BUCKETS.contains(scheme) && !Stores.SERVERS.contains(scheme)) {
            return adapted;
        }
        PlainUri uri = PlainUri.of(pipeline.sink());
        for (Option<?> option : Stores.OPTIONS) {
            adapted = uri.get(option.key()).isEmpty()
                    ? adapted
                    : adapted.defaulting(option, uri.get(option.key()).orElseThrow());
        }
        return adapted.defaulting(Option.RESOLVED, "10s");
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        if (uri.equals("-")) {
            return new StreamSink(new FileOutputStream(FileDescriptor.out), pipeline);
        } else if (Stores.SERVERS.contains(Stores.scheme(uri))) {
            return new HttpSink(PlainUri.of(uri), pipeline);
        }
        return new FeedSink(Stores.of(uri, pipeline.get(Option.MEMORY)), pipeline);
    }

    @Override
    public Source source(String uri, Pipeline pipeline, Use use) {
        Replica replica = use.replica();
        if (replica == null || uri.equals("-")) {
            throw Failure.input(
                    "The source is not a URI of a database, and a feed's folder can only be the source of a database.",
                    "Give a source such as postgres://user@host/database, or print a feed with `tidemark read`.");
        }
        return new FeedSource(Stores.of(uri), pipeline.selection(), replica);
    }

    @Override
    public Contents contents(String uri, Selection selection, Period period) {
        return FeedContents.of(Stores.of(uri), selection, period);
    }
}
