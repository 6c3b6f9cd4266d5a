package dev.tidemark.feed;

import dev.tidemark.failure.Finding;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.read.RecordCursor;
import dev.tidemark.feed.seal.Sealer;
import dev.tidemark.feed.seal.Slips;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.view.FeedContents;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import dev.tidemark.view.Contents;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A feed of files. */
public final class FeedSink implements Sink {
    private final ObjectStore store;
    private final Pipeline pipeline;

    public FeedSink(ObjectStore store, Pipeline pipeline) {
        this.store = store;
        this.pipeline = pipeline;
    }

    @Override
    public String address() {
        return store.address();
    }

    @Override
    public List<Finding> inspect() {
        Optional<Finding> unwritable = store.probe();
        if (unwritable.isPresent()) {
            return List.of(unwritable.get());
        }
        if (Document.pipeline(store.state(FeedNames.STATE_FOLDER)).read().isEmpty()
                && new Listing(store).after(Stamp.ZERO).findAny().isPresent()) {
            return List.of(Finding.obstacle(
                    address() + " holds a feed, but not the state that belongs to it in " + FeedNames.STATE_FOLDER
                            + ".",
                    "Put the state back. Otherwise run `tidemark drop` and start a new feed in an empty folder."));
        }
        return List.of();
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.of(store.state(FeedNames.STATE_FOLDER));
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        ObjectStore.Staging staging = store.staging("lane-" + node, epoch);
        List<FeedFile.Data> published = new Listing(store)
                .after(Stamp.resolved(clock))
                .flatMap(file ->
                        file instanceof FeedFile.Data data && data.node() == node ? Stream.of(data) : Stream.of())
                .toList();
        long reach = published.stream()
                .mapToLong(file -> RecordCursor.lastStamp(store, file).nanos())
                .max()
                .orElse(0);
        Slips slips = new Slips(staging, node, epoch);
        slips.complete(store, published);
        return new FeedWriter(pipeline, staging, slips, node, epoch, reach, tasks);
    }

    /** A source that has left the pipeline has all its rows there. */
    @Override
    public Contents contents(Map<Integer, Long> clocks) {
        long latest = Collections.max(clocks.values());
        return FeedContents.at(store, Selection.EVERYTHING, node -> clocks.getOrDefault(node, latest), latest);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        return new Sealer(store, store.staging("coordinator", epoch), pipeline.get(Option.PARTITION_FORMAT));
    }
}
