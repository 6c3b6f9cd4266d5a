package dev.tidemark.feed.read;

import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.stamp.Stamp;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges data files into one sequence of records in stamp order. */
final class Merge {
    private final Function<FeedFile.Data, Optional<RecordCursor>> opener;
    private final Stamp since;
    private final boolean ours;
    private final Deque<FeedFile.Data> unopened = new ArrayDeque<>();
    /** Lanes may share a stamp, so a change is known by stamp and node. */
    private final PriorityQueue<RecordCursor> cursors = new PriorityQueue<>(Comparator.comparing(RecordCursor::stamp)
            .thenComparingInt(cursor -> cursor.file().node()));

    private @Nullable RecordCursor current;
    private Stamp lastStamp = Stamp.ZERO;
    private int lastNode;

    /**
     * Merges the records above a stamp.
     *
     * @param opener gives a file's records in stamp order, if it may have any that count
     * @param ours whether no record lies below its file's name, and only repeats share a stamp
     */
    Merge(Function<FeedFile.Data, Optional<RecordCursor>> opener, Stamp since, boolean ours) {
        this.opener = opener;
        this.since = since;
        this.ours = ours;
    }

    /** For a feed that Tidemark wrote. */
    static Merge of(ObjectStore store, Stamp since) {
        return new Merge(
                file -> file.stamp().isAfter(since)
                                || RecordCursor.lastStamp(store, file).isAfter(since)
                        ? Optional.of(new RecordCursor(store, file))
                        : Optional.empty(),
                since,
                true);
    }

    /** Files are added in name order. */
    void add(FeedFile.Data file) {
        unopened.add(file);
    }

    /** The next record up to a stamp, or null if there is none. It is valid until the next call. */
    @Nullable
    RecordCursor next(Stamp until) {
        while (true) {
            if (current != null && current.next()) {
                cursors.add(current);
            }
            current = null;
            while (!unopened.isEmpty()
                    && (!ours
                            || cursors.isEmpty()
                            || !unopened.element()
                                    .stamp()
                                    .isAfter(cursors.element().stamp()))) {
                opener.apply(unopened.remove()).ifPresent(cursors::add);
            }
            if (cursors.isEmpty() || cursors.element().stamp().isAfter(until)) {
                return null;
            }
            current = cursors.remove();
            boolean repeat =
                    ours && current.stamp().equals(lastStamp) && current.file().node() == lastNode;
            lastStamp = current.stamp();
            lastNode = current.file().node();
            if (!repeat && lastStamp.isAfter(since)) {
                return current;
            }
        }
    }

    /** The files that still have records, once {@link #next} has returned null. */
    List<FeedFile.Data> unfinished() {
        return Stream.concat(cursors.stream().map(RecordCursor::file), unopened.stream())
                .toList();
    }
}
