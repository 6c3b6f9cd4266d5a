package dev.tidemark.copy;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.message.FromCopyist;
import dev.tidemark.message.ToCopyist;
import dev.tidemark.message.ToLane;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Rows;
import dev.tidemark.sift.Siftings;
import dev.tidemark.sink.Annex;
import dev.tidemark.sink.Sink;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Source;
import dev.tidemark.source.TableReader;
import dev.tidemark.task.Tasks;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the ranges that a lane's {@link Lender} hands it, and writes their rows to the sink itself. It is a state machine that
 * decides nothing and stores nothing, so it may run on any machine and be lost at any time.
 */
public final class Copyist {
    private final int number;
    private final Source source;
    private final Supplier<Siftings> siftings;
    private final Sink sink;
    private final Tasks tasks;
    private final Consumer<ToLane> lane;
    private long epoch;
    private @Nullable Stint stint;

    /** {@code siftings} may block, and gives the rules as the lane has last saved them. */
    public Copyist(
            int number, Source source, Supplier<Siftings> siftings, Sink sink, Tasks tasks, Consumer<ToLane> lane) {
        this.number = number;
        this.source = source;
        this.siftings = siftings;
        this.sink = sink;
        this.tasks = tasks;
        this.lane = lane;
        lane.accept(new ToLane.Replied(number, ToLane.Replied.ANY_EPOCH, new FromCopyist.Ready()));
    }

    public void receive(ToCopyist message) {
        if (message.epoch() < epoch) {
            return;
        } else if (message.epoch() > epoch || message.errand() instanceof ToCopyist.Rest) {
            close();
            epoch = message.epoch();
        }
        if (message.errand() instanceof ToCopyist.Rest) {
            lane.accept(new ToLane.Replied(number, epoch, new FromCopyist.Ready()));
            return;
        }
        stint = stint == null ? new Stint(message.node(), epoch) : stint;
        Stint current = stint;
        if (message.errand() instanceof ToCopyist.Read read) {
            answer(() -> current.read(read));
        } else if (message.errand() instanceof ToCopyist.Write write) {
            answer(() -> current.write(write));
        } else if (message.errand() instanceof ToCopyist.Drop drop) {
            current.chunks.remove(drop.chunk());
        }
    }

    /** A failure ends the lane's epoch, and not the copyist. */
    private void answer(Supplier<FromCopyist> work) {
        long asked = epoch;
        tasks.call(
                () -> {
                    try {
                        return work.get();
                    } catch (RuntimeException thrown) {
                        return new FromCopyist.Failed(Failure.of(thrown));
                    }
                },
                news -> lane.accept(new ToLane.Replied(number, asked, news)));
    }

    /** Drops its chunks and ends its connections. */
    public void close() {
        if (stint != null) {
            stint.close();
            stint = null;
        }
    }

    /** The chunks and connections of an unbroken stretch of work. The lane asks for one write at a time. */
    private final class Stint {
        final Map<Long, TableReader.Chunk> chunks = Collections.synchronizedMap(new HashMap<>());
        private final Borrower borrower = source.borrower();
        private final int node;
        private final long laneEpoch;
        private volatile @Nullable Annex annex;
        private volatile boolean closed;

        Stint(int node, long laneEpoch) {
            this.node = node;
            this.laneEpoch = laneEpoch;
        }

        FromCopyist read(ToCopyist.Read read) {
            Siftings rules = siftings.get();
            Optional<TableReader.Chunk> chunk = borrower.read(read.terms(), read.range(), read.rows(), read.bytes())
                    .map(rules::sift);
            chunk.ifPresent(found -> chunks.put(read.chunk(), found));
            return new FromCopyist.Fetched(
                    read.chunk(), chunk.map(TableReader.Chunk::extent).orElse(null));
        }

        FromCopyist write(ToCopyist.Write write) {
            List<ChangeBatch> batches = write.pieces().stream()
                    .map(piece -> stamp(piece, write))
                    .filter(batch -> batch.size() > 0)
                    .toList();
            if (!batches.isEmpty()) {
                annex().write(batches, write.berth());
            }
            return new FromCopyist.Written();
        }

        private ChangeBatch stamp(ToCopyist.Piece piece, ToCopyist.Write write) {
            TableReader.Chunk chunk = requireNonNull(chunks.remove(piece.chunk()));
            Rows rows = Alignment.of(chunk, List.of(piece.errata().changes(chunk.schema())), key -> {})
                    .orElseThrow();
            ChangeBatch batch = new ChangeBatch(rows, true);
            for (int row = 0; row < rows.size(); row++) {
                batch.add(row, write.table(), write.nanos(), piece.count() + row);
            }
            return batch;
        }

        private Annex annex() {
            Annex open = annex;
            if (open == null) {
                open = sink.annex(node, laneEpoch, number);
                annex = open;
                if (closed) {
                    open.close();
                }
            }
            return open;
        }

        void close() {
            closed = true;
            borrower.close();
            Annex open = annex;
            if (open != null) {
                open.close();
            }
        }
    }
}
