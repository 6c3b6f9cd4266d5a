package dev.tidemark.mysql.replica;

import dev.tidemark.apply.Dock;
import dev.tidemark.apply.Rejection;
import dev.tidemark.apply.TargetTable;
import dev.tidemark.cutover.Fence;
import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.cutover.MysqlFence;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** A connection that writes rows to a MySQL or MariaDB replica. */
class MysqlDock implements Dock {
    final Sql sql;
    final Site site;

    MysqlDock(Sql sql, Pool<Sql> pool) {
        this.sql = sql;
        this.site = new Site(sql, pool);
    }

    static <T> T open(
            MysqlUri uri, Pipeline pipeline, int node, long epoch, Consumer<Locks> claim, Function<Sql, T> make) {
        Sql sql = Sql.connectToWrite(uri);
        try {
            String name = pipeline.get(Option.NAME);
            claim.accept(new Locks(sql, uri, name, node, epoch));
            // An index may take hours to build.
            sql.wire().patience(Duration.ZERO);
            // A list of keys is to be looked up, however long it is.
            sql.execute(
                    sql.server().maria()
                            ? "SET in_predicate_conversion_threshold = 0"
                            : "SET range_optimizer_max_mem_size = 0");
            // Otherwise the server may add a key to a table that has none, or lock gaps that another lane needs.
            var unused = sql.attempt("SET sql_generate_invisible_primary_key = OFF");
            if (!sql.holds("@@log_bin AND @@binlog_format = 'STATEMENT'")) {
                sql.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
            }
            sql.execute("SET autocommit = 0, " + MysqlFence.PASS + " = " + Sql.text(Fence.pass(name)));
            return make.apply(sql);
        } catch (Failure failure) {
            sql.abort();
            throw failure;
        }
    }

    /** It locks before it looks at the epoch, so a later epoch is either seen or ends this connection (P7). */
    static Dock ofCopyist(MysqlUri uri, Pool<Sql> pool, Pipeline pipeline, int node, long epoch, int copyist) {
        return open(
                uri,
                pipeline,
                node,
                epoch,
                locks -> {
                    locks.seize(copyist);
                    locks.refuseOldEpoch();
                },
                sql -> new MysqlDock(sql, pool));
    }

    @Override
    public Engine engine() {
        return Engine.MYSQL;
    }

    @Override
    public TargetTable existing(TableName table, Schema schema) {
        return new Loader(site, site.require(site.made(table)), schema);
    }

    @Override
    public Optional<String> attempt(Runnable work) {
        sql.execute("SAVEPOINT changes");
        Optional<String> rejection = Rejection.of(
                work,
                failure -> Optional.of(failure).filter(ServerError::isAboutRow).map(ServerError::reason));
        rejection.ifPresent(how -> sql.execute("ROLLBACK TO changes"));
        return rejection;
    }

    @Override
    public void commit() {
        sql.execute("COMMIT");
    }

    @Override
    public void close() {
        sql.abort();
    }
}
