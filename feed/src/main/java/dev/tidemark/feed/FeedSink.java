package dev.tidemark.feed;

import dev.tidemark.failure.Finding;
import dev.tidemark.feed.lake.Export;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.pack.OutputVersion;
import dev.tidemark.feed.pack.Packing;
import dev.tidemark.feed.seal.Sealer;
import dev.tidemark.feed.seal.Slips;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.Staging;
import dev.tidemark.feed.view.FeedContents;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.sink.Annex;
import dev.tidemark.sink.Forms;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import dev.tidemark.view.Contents;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A feed of files. For CSV, which cannot hold changes, it is a hidden one whose rows are exported at the end. */
public final class FeedSink implements Sink {
    private static final String HIDDEN = FeedNames.OWN_FOLDER + "export/";

    private final ObjectStore root;
    private final ObjectStore store;
    private final Pipeline pipeline;
    private final boolean exports;

    public FeedSink(ObjectStore root, Pipeline pipeline) {
        this.root = root;
        this.pipeline = pipeline;
        this.exports = pipeline.get(Option.FORMAT) == Option.Format.CSV;
        this.store = exports ? root.within(HIDDEN) : root;
    }

    @Override
    public String address() {
        return root.address();
    }

    @Override
    public Forms forms() {
        return new Forms(Set.of(Option.Format.values()), Set.of(Option.Envelope.WRAPPED), true);
    }

    @Override
    public List<Finding> inspect() {
        Optional<Finding> unwritable = root.probe();
        if (unwritable.isPresent()) {
            return List.of(unwritable.get());
        }
        Optional<FeedFile> any = new Listing(root).after(Stamp.ZERO).findAny();
        if (any.isPresent()
                && Document.pipeline(root.state(FeedNames.STATE_FOLDER)).read().isEmpty()) {
            return List.of(Finding.obstacle(
                    address() + " holds a feed, but not the state that belongs to it in " + FeedNames.STATE_FOLDER
                            + ".",
                    "Put the state back. Otherwise run `tidemark drop` and start a new feed in an empty folder."));
        } else if (exports ? any.isPresent() : !root.list(HIDDEN).isEmpty()) {
            return List.of(Finding.obstacle(
                    address() + " holds " + (exports ? "files already." : "an export as CSV."),
                    "An export needs a folder of its own, and is made once."));
        }
        return List.of();
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.of(root.state(FeedNames.STATE_FOLDER));
    }

    private Packing packing() {
        return Packing.of(pipeline, () -> OutputVersion.of(root.state(FeedNames.STATE_FOLDER)));
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        Staging staging = store.staging(FeedNames.owner(node), epoch);
        // A copyist's files are named for the checkpoint itself.
        List<FeedFile.Data> published = new Listing(store)
                .after(Stamp.resolved(Math.max(0, clock - 1)))
                .flatMap(file ->
                        file instanceof FeedFile.Data data && data.node() == node ? Stream.of(data) : Stream.of())
                .toList();
        FeedNames.Author author = new FeedNames.Author(epoch, node);
        Slips slips = new Slips(staging, author);
        long reach = slips.complete(store, published).nanos();
        return new FeedWriter(pipeline, packing(), staging, slips::publish, author, reach, tasks);
    }

    @Override
    public boolean takesCopyists() {
        return true;
    }

    @Override
    public Annex annex(int node, long epoch, int copyist) {
        return new FeedAnnex(
                pipeline,
                packing(),
                store.joining(FeedNames.owner(node), epoch),
                FeedNames.Author.copyist(epoch, node, copyist));
    }

    @Override
    public boolean isReadable() {
        return !exports;
    }

    /** A source that has left the pipeline has all its rows there. */
    @Override
    public Contents contents(Map<Integer, Long> clocks) {
        return FeedContents.at(store, Selection.EVERYTHING, clocks);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        OutputVersion.settle(root.state(FeedNames.STATE_FOLDER));
        return new Sealer(
                store, store.staging("coordinator", epoch), pipeline.get(Option.PARTITION_FORMAT), packing()::marker);
    }

    @Override
    public void conclude() {
        if (exports) {
            new Export(store, root, pipeline).run();
        }
    }

    @Override
    public void close() {
        root.close();
    }
}
