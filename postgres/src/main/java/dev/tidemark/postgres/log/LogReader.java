package dev.tidemark.postgres.log;

import dev.tidemark.failure.Failure;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.source.LogBatch;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The log after a position: a backlog in bulk, and then the stream. One thread reads, and any may confirm or close. */
public final class LogReader implements AutoCloseable {
    private final Bulk bulk;
    private final Tap tap;
    private final LogStream stream;
    private final @Nullable CatchUp catchUp;
    private volatile boolean closed;

    /** How a source's readers get a backlog. They stream it, once the server has refused it to one of them. */
    public static final class Bulk {
        private final Supplier<Sql> connect;
        private volatile boolean allowed;

        /** A replica is slower than the stream, so reading in bulk would only put the server's work first. */
        public Bulk(Supplier<Sql> connect, boolean forReplica) {
            this.connect = connect;
            this.allowed = !forReplica;
        }
    }

    /**
     * Takes over a replication connection.
     *
     * @param refuseGap fails unless the slot has all that follows a position
     */
    public LogReader(Sql connection, Bulk bulk, Tap tap, String position, Consumer<String> refuseGap) {
        this.bulk = bulk;
        this.tap = tap;
        Optional<CatchUp> backlog =
                bulk.allowed ? CatchUp.begin(connection, bulk.connect, tap, position) : Optional.empty();
        catchUp = backlog.orElse(null);
        try {
            stream = new LogStream(connection, tap, backlog.map(CatchUp::goal).orElse(position));
        } catch (Failure failure) {
            backlog.ifPresent(CatchUp::close);
            throw failure;
        }
        try {
            // Now no one else can move the slot. The server would silently start where the slot stands.
            refuseGap.accept(position);
        } catch (Failure failure) {
            close();
            throw failure;
        }
    }

    public LogBatch next() {
        while (catchUp != null && !catchUp.isDone()) {
            read(catchUp);
            if (!tap.decoder().isEmpty()) {
                return tap.decoder().take(catchUp.serverNanos());
            }
        }
        return stream.next();
    }

    /** A lost connection counts as a refusal too: the server ends that of a step which a slow sink keeps waiting. */
    private void read(CatchUp backlog) {
        try {
            backlog.read();
        } catch (Failure refusal) {
            if (!closed) {
                bulk.allowed = false;
            }
            throw Failure.passing(refusal.getMessage() + " The backlog is streamed instead.", "That is only slower.");
        }
    }

    public void confirm(String position) {
        stream.confirm(position);
    }

    @Override
    public void close() {
        closed = true;
        Optional.ofNullable(catchUp).ifPresent(CatchUp::close);
        stream.close();
    }
}
