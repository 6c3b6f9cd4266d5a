package dev.tidemark.postgres.replica;

import dev.tidemark.apply.Dock;
import dev.tidemark.apply.Rejection;
import dev.tidemark.apply.TargetTable;
import dev.tidemark.cutover.Fence;
import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.structure.SearchPath;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.state.Document;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** A connection that writes rows to a PostgreSQL replica. */
class PostgresDock implements Dock {
    /** Added to a lane's node, it numbers the lock that its copyists share. */
    static final int COPYISTS = 1 << 30;

    final Sql sql;
    private boolean open;

    PostgresDock(Sql sql) {
        this.sql = sql;
    }

    /** A connection on which triggers, rules and foreign keys do not act, if the role may have that. */
    static Sql connect(PostgresUri uri) {
        Sql sql = Sql.connectToWrite(uri);
        try {
            sql.execute("BEGIN");
            // Neither is to be had everywhere. The second ends a long statement whose client has gone.
            Stream.of("SET session_replication_role = replica", "SET client_connection_check_interval = 1000")
                    .forEach(sql::attempt);
            sql.execute(
                    "SET check_function_bodies = off; SET client_min_messages = error; SET random_page_cost = 1.1; COMMIT");
            return sql;
        } catch (Failure failure) {
            sql.abort();
            throw failure;
        }
    }

    static <T> T open(PostgresUri uri, Pipeline pipeline, BiFunction<Sql, StateTable, T> claim) {
        Sql sql = connect(uri);
        try {
            sql.execute("SET " + Sql.PASS + " = " + Sql.text(Fence.pass(pipeline.get(Option.NAME))));
            T claimed = claim.apply(sql, StateTable.on(sql, uri, pipeline.get(Option.NAME)));
            // An index may take hours to build.
            sql.patience(Duration.ZERO);
            return claimed;
        } catch (Failure failure) {
            sql.abort();
            throw failure;
        }
    }

    /** The arguments that name one of a pipeline's advisory locks. */
    static String lock(Pipeline pipeline, int number) {
        return (pipeline.get(Option.NAME).hashCode() & Integer.MAX_VALUE) + ", " + number;
    }

    /** It locks before it looks at the epoch, so a later epoch is either seen or ends this connection (P7). */
    static Dock ofCopyist(PostgresUri uri, Pipeline pipeline, int node, long epoch) {
        return open(uri, pipeline, (sql, state) -> {
            sql.execute("SELECT pg_advisory_lock_shared(" + lock(pipeline, COPYISTS + node) + ")");
            Document.requireLatest(state, node, epoch);
            SearchPath.follow(sql);
            return new PostgresDock(sql);
        });
    }

    final void begin() {
        if (!open) {
            sql.execute("BEGIN");
            open = true;
        }
    }

    @Override
    public Engine engine() {
        return Engine.POSTGRES;
    }

    @Override
    public TargetTable existing(TableName table, Schema schema) {
        begin();
        return new Loader(sql, require(sql, table), schema);
    }

    static Existing require(Sql sql, TableName name) {
        return Existing.of(sql, name)
                .orElseThrow(() -> Failure.fatal(
                        "The table " + name + " is gone from the target.",
                        "Make it again as it was, and `tidemark recopy` it."));
    }

    @Override
    public Optional<String> attempt(Runnable work) {
        sql.execute(open ? "SAVEPOINT changes" : "BEGIN; SAVEPOINT changes");
        open = true;
        Optional<String> rejection = Rejection.of(
                work,
                failure -> Optional.of(failure).filter(ServerError::isAboutRow).map(ServerError::reason));
        sql.execute(rejection.isPresent() ? "ROLLBACK TO changes; RELEASE changes" : "RELEASE changes");
        return rejection;
    }

    @Override
    public void commit() {
        commit(false);
    }

    final void commit(boolean lazily) {
        sql.execute(lazily ? "SET LOCAL synchronous_commit = off; COMMIT" : "COMMIT");
        open = false;
    }

    @Override
    public void close() {
        sql.abort();
    }
}
