package dev.tidemark.mysql.log;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Amendment;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Rows;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.structure.Alteration;
import dev.tidemark.task.Pool;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Barriers for a log that cannot be written to. Each is met at the first place between two transactions that is not before
 * the end which the log had when it was placed.
 *
 * <p>At a heartbeat, tables that are known only from statements are read from the server's catalog. That holds for the log's
 * end, so the heartbeat waits again, and what was read counts unless another statement has come before it.
 */
final class Markers {
    private final Pool<Sql> pool;
    private final Interpreter interpreter;
    private final Headway headway;
    private final Queue<Marker> waiting = new ConcurrentLinkedQueue<>();
    private boolean listed;
    private @Nullable Reading reading;

    /** {@code now} is the server's time before its log ended at the place. */
    private record Marker(Barrier barrier, long place, long now) {}

    /** What the catalog said after the log had come to one place, and before it went past another. */
    private record Reading(Amendment amendment, boolean whole, long from, long to, boolean adopted) {}

    Markers(Pool<Sql> pool, Interpreter interpreter, Headway headway) {
        this.pool = pool;
        this.interpreter = interpreter;
        this.headway = headway;
    }

    /** Any thread may call it. */
    synchronized void place(Barrier barrier, Sql sql) {
        long now = LogReader.now(sql);
        long read = headway.mark().committed();
        long end = Position.Spot.end(sql).place();
        if (end < read) {
            throw Headway.reset();
        }
        waiting.add(new Marker(barrier, end, now));
    }

    boolean due(long place) {
        Marker next = waiting.peek();
        return next != null && place >= (reading == null ? next.place() : reading.to());
    }

    /** The idle step at a marker that is due, or null if it must wait for more of the log. */
    @Nullable
    LogBatch meet(long place, String position) {
        Marker marker = waiting.element();
        if (reading == null && marker.barrier().purpose() == Barrier.Purpose.HEARTBEAT && read(place)) {
            return null;
        } else if (reading != null && !reading.adopted() && interpreter.lastStatement() < reading.from()) {
            listed |= reading.whole();
            Alteration alteration = interpreter.adopt(reading.amendment());
            reading = new Reading(reading.amendment(), reading.whole(), reading.from(), reading.to(), true);
            return alteration == null
                    ? null
                    : new LogBatch(new Rows(0), List.of(), null, null, alteration, marker.now());
        }
        reading = null;
        waiting.remove();
        return new LogBatch(new Rows(0), List.of(), position, marker.barrier(), null, marker.now());
    }

    private boolean read(long place) {
        listed &= !headway.takeSuspicion();
        if (listed && interpreter.confirmed()) {
            return false;
        }
        try {
            Amendment amendment = interpreter.amend();
            amendment.confirm(!listed);
            interpreter.refuseBrokenCascades(amendment.result());
            reading = new Reading(
                    amendment, !listed, place, pool.with(Position.Spot::end).place(), false);
            return true;
        } catch (Failure failure) {
            if (ServerError.code(failure) != ServerError.LOCK_TIMEOUT) {
                throw failure;
            }
            return false;
        }
    }
}
