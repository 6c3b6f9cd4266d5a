package dev.tidemark.feed;

import dev.tidemark.failure.Finding;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.read.RecordCursor;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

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
        long reach = new Listing(store)
                .after(Stamp.resolved(clock))
                .filter(file -> file instanceof FeedFile.Data data && data.node() == node)
                .mapToLong(file -> RecordCursor.lastStamp(store, file).nanos())
                .max()
                .orElse(0);
        return new FeedWriter(pipeline, staging, node, epoch, reach, tasks);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        ObjectStore.Staging staging = store.staging("coordinator", epoch);
        Option.PartitionFormat format = pipeline.get(Option.PARTITION_FORMAT);
        return stamp -> {
            staging.append(stamp.nanos(), Bytes.of(RecordEncoder.resolved(stamp)));
            staging.finish(stamp.nanos());
            staging.publish(List.of(new ObjectStore.Staged(stamp.nanos(), FeedNames.marker(format, stamp))));
        };
    }
}
