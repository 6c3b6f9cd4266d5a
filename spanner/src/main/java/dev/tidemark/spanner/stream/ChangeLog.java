package dev.tidemark.spanner.stream;

import com.google.api.gax.rpc.StatusCode;
import dev.tidemark.failure.Failure;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Dictionary;
import dev.tidemark.spanner.catalog.Look;
import dev.tidemark.spanner.catalog.Surveyor;
import dev.tidemark.spanner.wire.Errors;
import dev.tidemark.spanner.wire.Service;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A change stream as one log, whose position is a time. All that was committed at one time is one transaction.
 *
 * <p>A barrier or a change of the catalog takes a nanosecond that lies below the frontier and has no commit. So it moves no
 * change's stamp, wherever a second read may put it (P4).
 */
public final class ChangeLog implements AutoCloseable {
    private static final int BATCH_BYTES = 256 << 10;

    /** For a change of the catalog, its barrier, and a change before the next commit. */
    private static final int ROOM = 2;

    private final Dictionary dictionary;
    private final Surveyor surveyor;
    private final Set<Op> kinds;
    private final Sequencer sequencer;
    private final Partitions partitions;
    private final Queue<Mark> marks = new PriorityQueue<>(Comparator.comparingLong(Mark::time)
            .thenComparingLong(mark -> mark.barrier().number()));

    /** The rest of a transaction that has begun. */
    private final Deque<Entry.Changes> begun = new ArrayDeque<>();

    private Decoder decoder;

    /** Up to this time no look can tell more than the catalog has. */
    private long confirmed;

    private volatile Catalog catalog;
    private volatile long passed;

    private record Mark(
            long time, Barrier barrier, @Nullable Look look) {}

    /** It holds about so many bytes of records that wait for slower partitions. */
    public ChangeLog(
            Queries queries, Dictionary dictionary, Surveyor surveyor, long position, Catalog catalog, long budget) {
        this.dictionary = dictionary;
        this.surveyor = surveyor;
        this.kinds = queries.service().uri.changes();
        this.catalog = catalog;
        this.confirmed = catalog.since();
        this.decoder = new Decoder(catalog, surveyor.selection(), kinds);
        this.passed = position;
        this.sequencer = new Sequencer(position);
        this.partitions = new Partitions(queries, position, sequencer, budget);
    }

    /** As it stands after the last batch. Any thread may ask. */
    public Catalog catalog() {
        return catalog;
    }

    /** No batch so far has a later change. Any thread may ask. */
    public long passed() {
        return passed;
    }

    /** Puts a barrier at a time or soon after, behind what a look at that time has found. Any thread may call it. */
    public void place(Barrier barrier, long time, @Nullable Look look) {
        partitions.post(() -> marks.add(new Mark(time, barrier, look)));
    }

    public LogBatch next() {
        for (boolean waits = false; ; waits = true) {
            partitions.turn(waits);
            LogBatch batch = isMarkDue() ? mark() : transactions();
            if (batch != null) {
                passed = sequencer.passed();
                return batch;
            }
        }
    }

    private long nextMarkAt() {
        return Math.max(marks.element().time(), sequencer.passed() + 1);
    }

    private boolean isMarkDue() {
        return begun.isEmpty()
                && !marks.isEmpty()
                && nextMarkAt() + ROOM <= Math.min(partitions.frontier(), sequencer.first() - 1);
    }

    private LogBatch mark() {
        long time = nextMarkAt();
        Look look = marks.element().look();
        LogBatch alteration = look == null || look.time() <= confirmed ? null : follow(look, time);
        if (alteration != null) {
            return alteration;
        }
        sequencer.pass(time);
        return new LogBatch(
                new Rows(0), List.of(), Long.toString(time), marks.remove().barrier(), null, time);
    }

    /** Null if the look has found nothing new. */
    private @Nullable LogBatch follow(Look look, long time) {
        confirmed = look.time();
        Catalog before = catalog;
        catalog = before.after(look);
        if (catalog.equals(before)) {
            return null;
        }
        decoder = new Decoder(catalog, surveyor.selection(), kinds);
        sequencer.pass(time);
        return new LogBatch(new Rows(0), List.of(), null, null, surveyor.alteration(before, catalog), time);
    }

    private @Nullable LogBatch transactions() {
        if (begun.isEmpty() && sequencer.first() > partitions.frontier()) {
            return null;
        }
        LogBatch alteration = isInDoubt() ? follow(lookAt(sequencer.first()), sequencer.first() - 1) : null;
        if (alteration != null) {
            return alteration;
        }
        Rows rows = new Rows(BATCH_BYTES / 8);
        List<LogBatch.Transaction> transactions = new ArrayList<>();
        String position = null;
        do {
            if (begun.isEmpty()) {
                begun.addAll(sequencer.take());
            }
            while (!begun.isEmpty() && rows.bytes() < BATCH_BYTES) {
                decoder.add(begun.remove(), rows);
            }
            transactions.add(
                    new LogBatch.Transaction(sequencer.passed(), sequencer.passed(), rows.size(), begun.isEmpty()));
            position = begun.isEmpty() ? Long.toString(sequencer.passed()) : position;
        } while (rows.bytes() < BATCH_BYTES
                && sequencer.first() <= partitions.frontier()
                && !isMarkDue()
                && !isInDoubt());
        return new LogBatch(rows, transactions, position, null, null, sequencer.passed());
    }

    private boolean isInDoubt() {
        return begun.isEmpty()
                && sequencer.first() > confirmed
                && sequencer.peek().stream().anyMatch(decoder::doubts);
    }

    /** If nothing has changed by the frontier, one look settles all doubts up to there. */
    private Look lookAt(long commit) {
        Look later = readable(partitions.frontier()).orElseGet(() -> dictionary.look(Service.STRONG));
        return catalog.after(later).equals(catalog) ? later : readable(commit).orElse(later);
    }

    /** Spanner keeps old versions for a much shorter time than a stream's records. */
    private Optional<Look> readable(long time) {
        try {
            return Optional.of(dictionary.look(time));
        } catch (Failure failure) {
            if (Errors.code(failure) != StatusCode.Code.FAILED_PRECONDITION) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        partitions.close();
    }
}
