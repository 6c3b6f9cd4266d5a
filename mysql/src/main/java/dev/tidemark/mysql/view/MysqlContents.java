package dev.tidemark.mysql.view;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.copy.Snapshots;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.state.MemoryStateStore;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Pool;
import dev.tidemark.view.Contents;
import dev.tidemark.view.Readers;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The tables of a server, or of one of its databases. */
public final class MysqlContents implements Contents {
    private static final int ATTEMPTS = 20;

    /** For a source, which holds no state. */
    public static final Function<Sql, StateStore> STATELESS = sql -> new MemoryStateStore();

    final Pool<Sql> pool;
    final Dictionary dictionary;
    final Function<Sql, StateStore> state;

    /** Takes over a pool of connections to read. */
    public MysqlContents(Pool<Sql> pool, Dictionary dictionary, Function<Sql, StateStore> state) {
        this.pool = pool;
        this.dictionary = dictionary;
        this.state = state;
    }

    public static MysqlContents of(MysqlUri uri, Selection selection, Function<Sql, StateStore> state) {
        Pool<Sql> pool = new Pool<>(() -> Sql.connectToRead(uri));
        return new MysqlContents(pool, new Dictionary(pool, uri.database(), selection), state);
    }

    /** No snapshot can be shared. Several are the same if they are at one place in the log; failing that, one does all the work. */
    @Override
    public View view(int workers) {
        List<Sql> connections = new ArrayList<>();
        try {
            while (connections.size() < workers) {
                connections.add(pool.take());
            }
            if (workers == 1 || !beginTogether(connections)) {
                List<Sql> others = connections.subList(1, workers);
                others.forEach(pool::drop);
                others.clear();
                Snapshots.begin(connections.get(0));
            }
            return view(connections);
        } catch (Failure failure) {
            connections.forEach(pool::drop);
            throw failure;
        }
    }

    /** On connections that have their snapshots. */
    public View view(List<Sql> connections) {
        return new MysqlView(this, new Readers<>(pool, connections));
    }

    private static boolean beginTogether(List<Sql> connections) {
        try {
            return connections.get(0).holds("@@log_bin") && Snapshots.beginAtOnePlace(connections, ATTEMPTS) > 0;
        } catch (Failure failure) {
            if (!ServerError.isDenied(failure)) {
                throw failure;
            }
            return false;
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
