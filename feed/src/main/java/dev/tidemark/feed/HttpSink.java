package dev.tidemark.feed;

import dev.tidemark.failure.Finding;
import dev.tidemark.feed.http.Endpoint;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.feed.pack.Packing;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.Payload;
import dev.tidemark.feed.store.Staging;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import dev.tidemark.sink.Forms;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A feed that is sent with one PUT for each file. It cannot be read back, so it has no state and no seals. */
final class HttpSink implements Sink, Staging {
    private static final String TYPE = "application/octet-stream";

    private final Endpoint endpoint;
    private final Pipeline pipeline;

    HttpSink(PlainUri uri, Pipeline pipeline) {
        this.endpoint = new Endpoint(
                uri, Stores.OPTIONS.stream().map(Option::key).toList(), Optional.empty(), Duration.ofMinutes(1));
        this.pipeline = pipeline;
    }

    @Override
    public String address() {
        return endpoint.address();
    }

    @Override
    public Forms forms() {
        return new Forms(Set.of(Option.Format.JSON, Option.Format.PARQUET), Set.of(Option.Envelope.WRAPPED), true);
    }

    @Override
    public List<Finding> inspect() {
        return endpoint.probe("PUT", FeedNames.OWN_FOLDER + "probe", TYPE, new Payload()).stream()
                .toList();
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.empty();
    }

    @Override
    public Optional<Finding> trouble() {
        return endpoint.trouble();
    }

    /** It is kept with the pipeline's state. Without any, each run is a new pipeline. */
    private OutputVersion version() {
        if (pipeline.get(Option.STATE).isEmpty()) {
            return OutputVersion.LATEST;
        }
        ObjectStore keeper = Stores.of(pipeline.get(Option.STATE));
        try {
            StateStore state = keeper.state(FeedNames.STATE_FOLDER);
            OutputVersion.settle(state);
            return OutputVersion.of(state);
        } finally {
            keeper.close();
        }
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        return new FeedWriter(
                pipeline,
                Packing.of(pipeline, this::version),
                this,
                (files, entries) -> publish(files),
                new FeedNames.Author(epoch, node),
                0,
                tasks);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        Packing packing = Packing.of(pipeline, this::version);
        return stamp -> finished(FeedNames.marker(pipeline.get(Option.PARTITION_FORMAT), stamp), packing.marker(stamp))
                .reveal();
    }

    @Override
    public Draft draft(String name) {
        Payload body = new Payload();
        return new Draft() {
            @Override
            public String name() {
                return name;
            }

            @Override
            public void append(byte[] data, int from, int length) {
                body.add(data, from, length);
            }

            @Override
            public void finish() {}

            @Override
            public long held() {
                return body.size();
            }

            @Override
            public void reveal() {
                endpoint.send("PUT", name, TYPE, body, !name.endsWith(".RESOLVED"));
            }
        };
    }

    @Override
    public boolean holds() {
        return true;
    }

    @Override
    public void discard() {}
}
