package dev.tidemark.mysql.replica;

import static dev.tidemark.mysql.wire.MysqlConnection.name;
import static dev.tidemark.mysql.wire.MysqlConnection.text;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.cutover.MysqlWriteFence;
import dev.tidemark.mysql.value.MysqlTypes;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlErrors;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.replica.SchemaApplier;
import dev.tidemark.replica.TargetDialect;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.cutover.WriteFence;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.CopyWriter;
import dev.tidemark.spi.sink.RejectedChangeException;
import dev.tidemark.spi.sink.TargetTableWriter;
import dev.tidemark.spi.state.BulkStateStore;
import dev.tidemark.spi.state.PipelineNodeEpochs;
import dev.tidemark.spi.task.ConnectionPool;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A connection to a MySQL or MariaDB replica. Foreign keys do not act on it. */
final class MysqlDialect implements TargetDialect {
    /** In place of a copy worker's number, for the lock of the lane itself. */
    private static final int LANE = -1;

    private static final int MOST_WORKERS = CopyWriter.MOST + PipelineOption.MOST_APPLY_WORKERS;

    private final MysqlConnection sql;
    private final MysqlTargetCatalog catalog;
    private final MysqlStateStore state;
    private final PipelineConfig pipeline;
    private final String lockScope;
    private boolean joined;

    MysqlDialect(MysqlUri uri, ConnectionPool<MysqlConnection> pool, PipelineConfig pipeline) {
        this.sql = MysqlConnection.connectToWrite(uri);
        this.pipeline = pipeline;
        this.state = new MysqlStateStore(sql, uri, pipeline);
        this.lockScope = lockScope(uri, pipeline);
        try {
            this.catalog = new MysqlTargetCatalog(sql, pool);
        } catch (Failure failure) {
            sql.abort();
            throw failure;
        }
    }

    /** Ends the connections of earlier epochs, which may be about to commit or be altering a table, and waits until they have. */
    @Override
    public void fence(int node, long epoch) {
        takeLock(node, epoch, LANE);
        List<String> free = sql.query(IntStream.range(0, MOST_WORKERS)
                        .mapToObj(copyWorker -> "IS_FREE_LOCK(" + lock(node, copyWorker) + ")")
                        .collect(joining(", ", "SELECT ", "")))
                .get(0);
        for (int copyWorker = 0; copyWorker < MOST_WORKERS; copyWorker++) {
            if (!free.get(copyWorker).equals("1")) {
                takeLock(node, epoch, copyWorker);
                sql.execute("DO RELEASE_LOCK(" + lock(node, copyWorker) + ")");
            }
        }
        prepareToWrite();
    }

    /** It locks before it looks at the epoch, so a later epoch is either seen or ends this connection (P7). */
    @Override
    public void join(int node, long epoch, int copyWorker) {
        joined = true;
        takeLock(node, epoch, copyWorker);
        PipelineNodeEpochs.requireLatest(state, node, epoch);
        prepareToWrite();
    }

    @Override
    public void joinToApply(int node, long epoch, int worker) {
        TargetDialect.super.joinToApply(node, epoch, worker);
        sql.execute("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    }

    /** The named lock by which an epoch finds the connection of an earlier one. */
    private String lock(int node, int holder) {
        return lock(lockScope, node, holder);
    }

    private static String lock(String scope, int node, int holder) {
        String lane = "tidemark_" + ShortHash.of(scope + node, 32);
        return text(holder == LANE ? lane : lane + "_" + holder);
    }

    private static String lockScope(MysqlUri uri, PipelineConfig pipeline) {
        return MysqlStateStore.name(uri) + "\0" + pipeline.get(PipelineOption.NAME) + "\0";
    }

    /** SQL for the id of a lane's own connection, which makes the indexes and waits for locks. */
    static String session(MysqlUri uri, PipelineConfig pipeline, int node) {
        return "IS_USED_LOCK(" + lock(lockScope(uri, pipeline), node, LANE) + ")";
    }

    /** Ends the connection that has it. */
    private void takeLock(int node, long epoch, int holder) {
        while (!sql.holds("GET_LOCK(" + lock(node, holder) + ", 0.05)")) {
            PipelineNodeEpochs.requireLatest(state, node, epoch);
            sql.attempt("KILL " + sql.value("SELECT COALESCE(IS_USED_LOCK(" + lock(node, holder) + "), 0)"))
                    .filter(refusal -> MysqlErrors.code(refusal) == MysqlErrors.NOT_OWNER)
                    .ifPresent(refusal -> {
                        throw Failure.fenced();
                    });
        }
    }

    private void prepareToWrite() {
        // An index may take hours to build.
        sql.wire().timeout(Duration.ZERO);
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
        sql.execute("SET " + MysqlWriteFence.PASS + " = " + text(WriteFence.pass(pipeline.get(PipelineOption.NAME))));
        catalog.endAutocommit();
    }

    @Override
    public String engine() {
        return MysqlTypes.ENGINE;
    }

    @Override
    public BulkStateStore state() {
        return state;
    }

    @Override
    public SchemaApplier schemaApplier(ReplicaSchemaState model) {
        return new MysqlSchemaApplier(this, catalog, model, pipeline);
    }

    @Override
    public String quote(TableName table) {
        return name(table);
    }

    /** It is another if the name differs from a second table's only in its case. */
    @Override
    public TableName resolve(TableName table) {
        return catalog.server.foldsCase()
                ? IdentifierRules.find(table, false, catalog::find)
                        .map(MysqlTable::name)
                        .orElse(table)
                : table;
    }

    @Override
    public Optional<Set<String>> columns(TableName table) {
        return catalog.find(table)
                .map(found -> found.fields().stream().map(MysqlColumn::name).collect(toSet()));
    }

    @Override
    public TargetTableWriter existing(TableName table, TableSchema schema) {
        return new MysqlTableWriter(catalog, catalog.require(resolve(table)), schema);
    }

    @Override
    public boolean holdsRows(TableName table) {
        return catalog.holdsRows(table);
    }

    @Override
    public void deleteAll(TableName table) {
        sql.execute("DELETE FROM " + name(table));
    }

    @Override
    public void deleteMatching(TableName table, TableName shadow) {
        if (!catalog.require(shadow).key().isEmpty()) {
            sql.execute("DELETE %1$s FROM %1$s JOIN %2$s USING %3$s".formatted(name(table), name(shadow), key(shadow)));
        }
    }

    @Override
    public void evict(TableName table, String column, String shard, @Nullable TableName owners) {
        String condition = name(column) + " = " + text(shard);
        sql.execute(
                owners == null
                        ? "DELETE FROM " + name(table) + " WHERE " + condition
                        : "DELETE %1$s, %2$s FROM %1$s LEFT JOIN %2$s USING %3$s WHERE %1$s.%4$s"
                                .formatted(name(owners), name(table), key(owners), condition));
    }

    private String key(TableName table) {
        return catalog.require(table).key().stream()
                .map(column -> name(column.name()))
                .collect(joining(", ", "(", ")"));
    }

    @Override
    public Optional<String> insertAll(TableName table, TableName shadow) {
        catalog.triggers.noteWrite(table);
        MysqlTable into = catalog.require(table);
        String columns = catalog.require(shadow).fields().stream()
                .map(MysqlColumn::name)
                .filter(column -> into.field(column)
                        .filter(field -> field.is(MysqlColumn.Flag.GENERATED))
                        .isEmpty())
                .map(MysqlConnection::name)
                .collect(joining(", "));
        return sql.attempt("INSERT INTO %s (%s) SELECT %2$s FROM %3$s".formatted(name(table), columns, name(shadow)))
                .map(MysqlErrors::reason);
    }

    @Override
    public Optional<String> attempt(Runnable work) {
        sql.execute("SAVEPOINT changes");
        Optional<String> rejection = RejectedChangeException.of(work, MysqlErrors::isAboutRow, MysqlErrors::reason);
        rejection.ifPresent(how -> sql.execute("ROLLBACK TO changes"));
        return rejection;
    }

    @Override
    public void commit() {
        if (joined) {
            // A worker may have no later commit.
            catalog.triggers.refuse();
        }
        sql.execute("COMMIT");
    }

    @Override
    public void close() {
        sql.abort();
    }
}
