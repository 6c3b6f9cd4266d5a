package dev.tidemark.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.json.SchemaFile;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.name.Topic;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/** Reads a feed's resolved changes once each, in stamp order, by merging its files. */
public final class FeedReader {
    private final ObjectStore store;
    private final Stamp since;
    /** Lanes may share a stamp, so a change is known by stamp and node. */
    private final PriorityQueue<RecordCursor> cursors = new PriorityQueue<>(Comparator.comparing(RecordCursor::stamp)
            .thenComparingInt(cursor -> cursor.file().node()));

    private final Map<String, byte[]> openings = new HashMap<>();
    private Stamp listed = Stamp.ZERO;
    private Stamp lastStamp = Stamp.ZERO;
    private int lastNode;

    /** Reads the changes above a stamp. */
    public FeedReader(ObjectStore store, Stamp since) {
        this.store = store;
        this.since = since;
    }

    /** Whether a pipeline has ever written here. */
    public boolean exists() {
        return store.list("").contains("_tidemark/") || lastResolved().isPresent();
    }

    public Optional<Stamp> lastResolved() {
        return new Listing(store).lastResolved();
    }

    /** Writes the changes that follow those already written, up to a stamp that {@link #lastResolved} has covered. */
    public void readTo(Stamp until, OutputStream out) throws IOException {
        // Listed anew: a listing that showed the marker may have missed files that appeared while it was made.
        Iterator<FeedFile> files = new Listing(store).after(listed).iterator();
        while (files.hasNext()) {
            FeedFile file = files.next();
            if (file.stamp().isAfter(until)) {
                break;
            }
            if (file instanceof FeedFile.Data data
                    && (data.stamp().isAfter(since)
                            || RecordCursor.lastStamp(store, data).isAfter(since))) {
                // No file from here on has a change below this one's name.
                drain(stamp -> data.stamp().isAfter(stamp), out);
                cursors.add(new RecordCursor(store, data));
            }
        }
        drain(stamp -> !stamp.isAfter(until), out);
        listed = until;
    }

    private void drain(Predicate<Stamp> wanted, OutputStream out) throws IOException {
        while (!cursors.isEmpty() && wanted.test(cursors.element().stamp())) {
            RecordCursor cursor = cursors.remove();
            boolean repeat = cursor.stamp().equals(lastStamp) && cursor.file().node() == lastNode;
            lastStamp = cursor.stamp();
            lastNode = cursor.file().node();
            if (!repeat && lastStamp.isAfter(since)) {
                cursor.write(openings.computeIfAbsent(cursor.file().topic(), topic -> opening(cursor.file())), out);
            }
            if (cursor.next()) {
                cursors.add(cursor);
            }
        }
    }

    private byte[] opening(FeedFile.Data file) {
        String table = Topic.unescape(file.topic()).orElseGet(() -> {
            String schema = FeedNames.schema(file.node(), file.topic(), file.version());
            return SchemaFile.tableOf(store.read(schema, 0, (int) store.size(schema)))
                    .map(Topic::readable)
                    .orElseThrow(() -> RecordCursor.damaged(file, "its schema in " + schema + " cannot be read"));
        });
        return RecordEncoder.tableField(table).getBytes(UTF_8);
    }
}
