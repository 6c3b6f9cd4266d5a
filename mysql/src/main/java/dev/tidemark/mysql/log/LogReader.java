package dev.tidemark.mysql.log;

import static java.util.Objects.requireNonNull;

import dev.tidemark.mysql.catalog.Catalog;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Surveyor;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Source;
import dev.tidemark.source.Survey;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.structure.Alteration;
import dev.tidemark.task.Pool;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the log as batches. One thread calls {@link #next}; any may call the rest. */
public final class LogReader implements AutoCloseable {
    private static final int BATCH_BYTES = 512 << 10;
    private static final int BATCH_TRANSACTIONS = 4096;

    private final Position position;
    private final String server;
    private final long skipped;
    private final long clockOffset;
    private final Headway headway = new Headway();
    private final Assembler assembler = new Assembler();
    private final Prepared prepared;
    private final Interpreter interpreter;
    private final Markers markers;
    private final Survey start;
    private final Pump pump;
    private long passed;
    private long committed;
    private long transactions;
    private int lastBytes;
    /** The group that is being read, and its events. */
    private @Nullable Group group;

    /** The last group that has been read, until the position knows of it. */
    private @Nullable Group latest;

    private PendingEvents events = new PendingEvents();

    /** {@code serverId} and the one after it are for this lane alone. */
    public LogReader(
            Source.Bookmark from,
            Supplier<Sql> connector,
            Pool<Sql> pool,
            Dictionary dictionary,
            Surveyor surveyor,
            long serverId) {
        position = pool.with(sql -> Continuity.check(requireNonNull(from.position()), sql, connector, serverId + 1));
        server = surveyor.server().identity();
        skipped = position.byGtid() ? 0 : position.spot().place();
        clockOffset = pool.with(LogReader::now) - Stamp.nanosOf(Instant.now());
        prepared = new Prepared(connector, serverId + 1);
        interpreter = new Interpreter(
                Catalog.decode(requireNonNull(from.catalog())),
                dictionary,
                surveyor,
                headway,
                new Lookahead(connector, serverId + 1, dictionary));
        markers = new Markers(pool, interpreter, headway);
        start = interpreter.survey(Set.of());
        pump = new Pump(new Dump(connector.get(), position, serverId));
    }

    /** The server's time, in Unix nanoseconds. */
    public static long now(Sql sql) {
        return new BigDecimal(sql.value("SELECT UNIX_TIMESTAMP(NOW(6))"))
                .movePointRight(9)
                .longValueExact();
    }

    /** The tables at the place where it began. */
    public Survey survey() {
        return start;
    }

    public Headway progress() {
        return headway;
    }

    public void place(Barrier barrier, Sql sql) {
        markers.place(barrier, sql);
        pump.wake();
    }

    public LogBatch next() {
        try {
            LogBatch batch = read();
            lastBytes = batch.rows().data().size();
            return batch;
        } catch (RuntimeException e) {
            events.close();
            assembler.close();
            prepared.close();
            throw e;
        }
    }

    private LogBatch read() {
        Rows rows = new Rows(Math.min(lastBytes + lastBytes / 8, 2 * BATCH_BYTES));
        List<LogBatch.Transaction> read = new ArrayList<>();
        while (true) {
            if (group != null) {
                Alteration alteration = null;
                byte[] event = events.poll();
                for (; event != null; event = events.poll()) {
                    alteration = interpreter.read(event, group, rows);
                    if (alteration != null || rows.bytes() > BATCH_BYTES) {
                        return interrupted(group, rows, read, alteration);
                    }
                }
                read.add(commit(group, rows.size()));
                group = null;
            }
            long place = pass();
            boolean due = markers.due(place);
            byte[] event = due || read.size() >= BATCH_TRANSACTIONS ? null : pump.poll(false);
            if (event == null) {
                headway.reach(new Headway.Mark(place, committed, transactions));
                LogBatch batch =
                        !read.isEmpty() ? batch(rows, read, null) : due ? markers.meet(place, position()) : null;
                if (batch != null) {
                    return batch;
                }
                event = due ? null : pump.poll(true);
            }
            Group done = event == null ? null : assembler.accept(event);
            if (done != null && !begin(done)) {
                return interrupted(
                        done,
                        rows,
                        read,
                        interpreter.loseAll(
                                done,
                                "commits an XA transaction that was prepared in a binlog which is gone",
                                "Keep binlogs for longer than a transaction may be prepared."));
            }
        }
    }

    /** Moves the position to the last place between two groups, once the server has come to where it was asked to start. */
    private long pass() {
        Position.Spot boundary = assembler.boundary();
        long place = boundary.file().isEmpty() ? 0 : boundary.place();
        if (place < passed) {
            throw Headway.reset();
        }
        passed = place;
        if (place >= skipped && place > 0) {
            position.moveTo(boundary);
        }
        return place;
    }

    private String position() {
        if (latest != null) {
            position.know(LastTransaction.of(latest, server));
            latest = null;
        }
        return position.toString();
    }

    /** Returns false if its events are lost. */
    private boolean begin(Group done) {
        if (done.start.place() < skipped) {
            done.events.close();
            return true;
        }
        PendingEvents resolved = prepared.resolve(done);
        group = done;
        events = resolved == null ? new PendingEvents() : resolved;
        return resolved != null;
    }

    private LogBatch.Transaction commit(Group done, int endRow) {
        events.close();
        interpreter.commit();
        position.add(done.gtid);
        latest = done;
        committed = assembler.boundary().place();
        transactions++;
        if (done.ending == Group.Ending.XA_COMMIT) {
            headway.commitXa(done.xid);
        }
        return new LogBatch.Transaction(done.start.place(), done.commitNanos, endRow, true);
    }

    private LogBatch interrupted(
            Group open, Rows rows, List<LogBatch.Transaction> read, @Nullable Alteration alteration) {
        // A copy that begins now must see this transaction, of which the lane has passed a part.
        long end = assembler.boundary().place();
        headway.reach(new Headway.Mark(open.start.place(), end, transactions + 1));
        read.add(new LogBatch.Transaction(open.start.place(), open.commitNanos, rows.size(), false));
        return batch(rows, read, alteration);
    }

    private LogBatch batch(Rows rows, List<LogBatch.Transaction> read, @Nullable Alteration alteration) {
        return new LogBatch(
                rows,
                read,
                read.get(0).commits() ? position() : null,
                null,
                alteration,
                Stamp.nanosOf(Instant.now()) + clockOffset);
    }

    @Override
    public void close() {
        headway.close();
        pump.close();
    }
}
