package dev.tidemark.spanner.stream;

import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.SchemaHistory;
import dev.tidemark.spanner.catalog.Surveyor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A change stream as one log, whose position is a time. All that was committed at one time is one transaction.
 *
 * <p>A barrier or a change of the catalog takes a nanosecond that lies below the frontier and has no commit. So it moves no
 * change's stamp, wherever a second read may put it (P4). Nothing is handed on before the {@link SchemaHistory} has
 * come as far, so each record is read with the schema of its time.
 */
public final class ChangeLog implements AutoCloseable {
    private static final int BATCH_BYTES = 256 << 10;

    /** For a change of the catalog, its barrier, and a change before the next commit. */
    private static final int ROOM = 2;

    private final SchemaHistory history;
    private final Surveyor surveyor;
    private final Set<Op> kinds;
    private final Sequencer sequencer;
    private final Partitions partitions;
    private final Queue<Mark> marks = new PriorityQueue<>(Comparator.comparingLong(Mark::time)
            .thenComparingLong(mark -> mark.barrier().number()));

    /** The rest of a transaction that has begun. */
    private final Deque<Entry.Changes> begun = new ArrayDeque<>();

    private Decoder decoder;

    private volatile Catalog catalog;
    private volatile long passed;

    private record Mark(long time, Barrier barrier) {}

    /** It holds about so many bytes of records that wait for slower partitions. */
    public ChangeLog(
            Queries queries, SchemaHistory history, Surveyor surveyor, long position, Catalog catalog, long budget) {
        this.history = history;
        this.surveyor = surveyor;
        this.kinds = queries.service().uri.changes();
        this.catalog = catalog;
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

    /** Puts a barrier at a time or soon after. Any thread may call it. */
    public void place(Barrier barrier, long time) {
        partitions.post(() -> marks.add(new Mark(time, barrier)));
    }

    public LogBatch next() {
        for (boolean waits = false; ; waits = true) {
            partitions.turn(waits);
            LogBatch batch = due();
            if (batch != null) {
                passed = sequencer.passed();
                return batch;
            }
        }
    }

    private @Nullable LogBatch due() {
        if (!begun.isEmpty()) {
            return transactions();
        }
        boolean marked = isMarkDue();
        long time = marked ? marks.element().time() : sequencer.first();
        if ((!marked && time > partitions.frontier()) || !history.reach(time)) {
            return null;
        }
        return !history.isSteady(time) ? alter(history.take()) : marked ? mark() : transactions();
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
        sequencer.pass(time);
        return new LogBatch(
                new Rows(0), List.of(), Long.toString(time), marks.remove().barrier(), null, time);
    }

    private LogBatch alter(SchemaHistory.Step step) {
        Catalog before = catalog;
        catalog = step.catalog();
        decoder = new Decoder(catalog, surveyor.selection(), kinds);
        long time = Math.min(Math.max(step.time() - 1, sequencer.passed() + 1), sequencer.first() - 1);
        sequencer.pass(time);
        return new LogBatch(new Rows(0), List.of(), null, null, surveyor.alteration(before, step), time);
    }

    private LogBatch transactions() {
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
                && history.isSteady(sequencer.first()));
        return new LogBatch(rows, transactions, position, null, null, sequencer.passed());
    }

    @Override
    public void close() {
        partitions.close();
    }
}
