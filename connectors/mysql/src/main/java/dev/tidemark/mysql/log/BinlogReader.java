package dev.tidemark.mysql.log;

import static java.util.Objects.requireNonNull;

import dev.tidemark.mysql.catalog.MysqlCatalog;
import dev.tidemark.mysql.catalog.MysqlCatalogReader;
import dev.tidemark.mysql.catalog.MysqlCatalogScanner;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.source.CatalogScan;
import dev.tidemark.spi.source.LogBarrier;
import dev.tidemark.spi.source.LogBatch;
import dev.tidemark.spi.source.LogBatch.Transaction;
import dev.tidemark.spi.source.SchemaChange;
import dev.tidemark.spi.source.Source;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the log as batches. One thread calls {@link #next}; any may call the rest. */
public final class BinlogReader implements AutoCloseable {
    private static final int BATCH_BYTES = 512 << 10;
    private static final int BATCH_TRANSACTIONS = 4096;

    private final BinlogPosition position;
    private final String server;
    private final long skipped;
    private final long clockOffset;
    private final BinlogReadProgress readProgress = new BinlogReadProgress();
    private final BinlogTransactionAssembler assembler = new BinlogTransactionAssembler();
    private final PreparedXaTransactions prepared;
    private final BinlogEventInterpreter interpreter;
    private final BinlogBarriers barriers;
    private final CatalogScan start;
    private final BinlogReaderThread readerThread;
    private long passed;
    private long committed;
    private long transactions;
    private int lastBytes;
    /** Whether the group being read has altered anything. A batch ends with its commit, so that a replica does before it uses the change. */
    private boolean altering;
    /** The group that is being read, and its events. */
    private @Nullable BinlogEventGroup group;

    /** The last group that has been read, until the position knows of it. */
    private @Nullable BinlogEventGroup latest;

    private UncommittedEventBuffer events = new UncommittedEventBuffer();

    /** {@code serverId} and the one after it are for this lane alone. */
    public BinlogReader(
            Source.Bookmark from, Supplier<MysqlConnection> connector, MysqlCatalogScanner scanner, long serverId) {
        MysqlCatalogReader dictionary = scanner.dictionary();
        BinlogRangeScanner searcher = new BinlogRangeScanner(connector, serverId + 1);
        position = dictionary.pool.with(
                sql -> BinlogContinuityCheck.check(requireNonNull(from.position()), sql, searcher));
        server = dictionary.server().identity();
        skipped = position.offset().place();
        clockOffset = dictionary.pool.with(BinlogReader::now) - Stamp.nanosOf(Instant.now());
        prepared = new PreparedXaTransactions(searcher);
        MysqlCatalog catalog = MysqlCatalog.decode(requireNonNull(from.catalog()));
        interpreter = new BinlogEventInterpreter(catalog, scanner, readProgress, searcher);
        barriers = new BinlogBarriers(dictionary, interpreter, readProgress);
        start = interpreter.scan(Set.of());
        readerThread =
                new BinlogReaderThread(new BinlogDumpConnection(connector.get(), position.shown(), serverId, true));
    }

    /** The server's time, in Unix nanoseconds. */
    public static long now(MysqlConnection sql) {
        return new BigDecimal(sql.value("SELECT UNIX_TIMESTAMP(NOW(6))"))
                .movePointRight(9)
                .longValueExact();
    }

    /** The tables at the place where it began. */
    public CatalogScan scan() {
        return start;
    }

    public BinlogReadProgress progress() {
        return readProgress;
    }

    public void place(LogBarrier barrier, MysqlConnection sql) {
        barriers.place(barrier, sql);
        readerThread.wake();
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
        RowBatch rows = new RowBatch(Math.min(lastBytes + lastBytes / 8, 2 * BATCH_BYTES));
        List<Transaction> read = new ArrayList<>();
        while (true) {
            if (group != null) {
                for (byte[] event = events.poll(); event != null; event = events.poll()) {
                    SchemaChange schemaChange = interpreter.read(event, group, rows);
                    // A replica can then commit all that came before.
                    boolean truncates = rows.size() > 0 && rows.op(rows.size() - 1) == Operation.TRUNCATE;
                    if (schemaChange != null || truncates || rows.bytes() > BATCH_BYTES) {
                        return interrupted(group, rows, read, schemaChange);
                    }
                }
                read.add(commit(group, rows.size()));
                group = null;
                if (altering) {
                    altering = false;
                    readProgress.reach(new BinlogReadProgress.Mark(pass(), committed, transactions));
                    return batch(rows, read, null);
                }
            }
            long place = pass();
            boolean due = barriers.due(place);
            byte[] event = due || read.size() >= BATCH_TRANSACTIONS ? null : readerThread.poll(false);
            if (event == null) {
                readProgress.reach(new BinlogReadProgress.Mark(place, committed, transactions));
                LogBatch batch =
                        !read.isEmpty() ? batch(rows, read, null) : due ? barriers.meet(place, position()) : null;
                if (batch != null) {
                    return batch;
                }
                event = due ? null : readerThread.poll(true);
            }
            BinlogEventGroup done = event == null ? null : assembler.accept(event);
            if (done != null && !begin(done)) {
                SchemaChange loss = interpreter.loseAll(
                        done,
                        "commits an XA transaction that was prepared in a binlog which is gone",
                        "Keep binlogs for longer than a transaction may be prepared.");
                return interrupted(done, rows, read, loss);
            }
        }
    }

    /** Moves the position to the last place between two groups, once the server has come to where it was asked to start. */
    private long pass() {
        BinlogOffset boundary = assembler.boundary();
        long place = boundary.place();
        if (place < passed) {
            throw BinlogReadProgress.reset();
        }
        passed = place;
        if (place >= skipped && place > 0) {
            position.moveTo(boundary);
        }
        return place;
    }

    private String position() {
        if (latest != null) {
            position.know(LastTransactionIdentity.of(latest, server));
            latest = null;
        }
        return position.toString();
    }

    /** Returns false if its events are lost. */
    private boolean begin(BinlogEventGroup done) {
        if (done.start.place() < skipped) {
            done.events.close();
            return true;
        }
        UncommittedEventBuffer resolved = prepared.resolve(done);
        group = done;
        events = resolved == null ? new UncommittedEventBuffer() : resolved;
        return resolved != null;
    }

    private Transaction commit(BinlogEventGroup done, int endRow) {
        events.close();
        interpreter.commit();
        position.add(done.gtid);
        latest = done;
        committed = assembler.boundary().place();
        transactions++;
        if (done.ending == BinlogEventGroup.Ending.XA_COMMIT) {
            readProgress.commitXa(done.xid);
        }
        return new Transaction(done.start.place(), done.commitNanos, endRow, true);
    }

    private LogBatch interrupted(
            BinlogEventGroup open, RowBatch rows, List<Transaction> read, @Nullable SchemaChange change) {
        altering |= change != null;
        // A copy that begins now must see this transaction, of which the lane has passed a part.
        long end = assembler.boundary().place();
        readProgress.reach(new BinlogReadProgress.Mark(open.start.place(), end, transactions + 1));
        read.add(new Transaction(open.start.place(), open.commitNanos, rows.size(), false));
        return batch(rows, read, change);
    }

    private LogBatch batch(RowBatch rows, List<Transaction> read, @Nullable SchemaChange schemaChange) {
        long now = Stamp.nanosOf(Instant.now()) + clockOffset;
        return new LogBatch(rows, read, read.get(0).commits() ? position() : null, null, schemaChange, now);
    }

    @Override
    public void close() {
        readProgress.close();
        readerThread.close();
    }
}
