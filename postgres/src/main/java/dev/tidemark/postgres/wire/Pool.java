package dev.tidemark.postgres.wire;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;

/** Connections to one database. Closing it fails whatever is using them. */
public final class Pool implements AutoCloseable {
    private final PostgresUri uri;
    private final Function<PostgresUri, Sql> connector;
    private final Set<Sql> busy = new HashSet<>();
    private final Deque<Sql> idle = new ArrayDeque<>();
    private boolean closed;

    public Pool(PostgresUri uri, Function<PostgresUri, Sql> connector) {
        this.uri = uri;
        this.connector = connector;
    }

    /** Lends a connection for some work, which leaves no transaction open. If it fails, the connection is dropped. */
    public <T> T with(Function<Sql, T> work) {
        Sql sql = take();
        try {
            T result = work.apply(sql);
            giveBack(sql);
            return result;
        } catch (RuntimeException e) {
            drop(sql);
            throw e;
        }
    }

    /** A connection that the caller keeps until it calls {@link #drop}. */
    public Sql take() {
        Sql sql;
        synchronized (this) {
            sql = idle.pollLast();
        }
        sql = sql == null ? connector.apply(uri) : sql;
        synchronized (this) {
            if (!closed) {
                busy.add(sql);
                return sql;
            }
        }
        sql.close();
        throw ServerError.of(uri, new IOException("it was closed"));
    }

    public synchronized void drop(Sql sql) {
        busy.remove(sql);
        sql.abort();
    }

    private synchronized void giveBack(Sql sql) {
        if (busy.remove(sql)) {
            idle.add(sql);
        }
    }

    /** Closes the connections that a copy has left over. */
    public synchronized void shrink() {
        while (busy.isEmpty() && idle.size() > 2) {
            idle.remove().close();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        busy.forEach(Sql::abort);
        idle.forEach(Sql::close);
        busy.clear();
        idle.clear();
    }
}
