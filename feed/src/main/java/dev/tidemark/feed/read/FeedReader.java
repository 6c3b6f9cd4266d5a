package dev.tidemark.feed.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.name.Topic;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;

/** Prints a feed's resolved changes once each, in stamp order. */
public final class FeedReader {
    private final ObjectStore store;
    private final Merge merge;
    private final Map<String, byte[]> openings = new HashMap<>();
    private Stamp listed = Stamp.ZERO;

    /** Reads the changes above a stamp. */
    public FeedReader(ObjectStore store, Stamp since) {
        this.store = store;
        this.merge = Merge.of(store, since);
    }

    /** Whether a pipeline has ever written here. */
    public boolean exists() {
        return store.list("").contains(FeedNames.OWN_FOLDER) || lastResolved().isPresent();
    }

    public Optional<Stamp> lastResolved() {
        return new Listing(store).lastResolved();
    }

    /** Writes the changes that follow those already written, up to a stamp that {@link #lastResolved} has covered. */
    public void readTo(Stamp until, OutputStream out) throws IOException {
        // Listed anew: a listing that showed the marker may have missed files that appeared while it was made.
        Iterator<FeedFile> files = new Listing(store)
                .after(listed)
                .takeWhile(file -> !file.stamp().isAfter(until))
                .iterator();
        while (files.hasNext()) {
            FeedFile file = files.next();
            if (file instanceof FeedFile.Data data) {
                merge.add(data);
            } else {
                print(file.stamp(), out);
            }
        }
        print(until, out);
        listed = until;
    }

    private void print(Stamp until, OutputStream out) throws IOException {
        for (RecordCursor record = merge.next(until); record != null; record = merge.next(until)) {
            FeedFile.Data file = record.file();
            record.write(openings.computeIfAbsent(file.topic(), topic -> opening(file)), out);
        }
    }

    private byte[] opening(FeedFile.Data file) {
        String table = Topic.unescape(file.topic())
                .orElseGet(() ->
                        Topic.readable(Histories.read(store, file).schema().name()));
        return RecordEncoder.tableField(table).getBytes(UTF_8);
    }
}
