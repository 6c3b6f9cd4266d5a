package dev.tidemark.postgres.replica;

import static java.util.stream.Collectors.joining;

import dev.tidemark.apply.Rejection;
import dev.tidemark.apply.Target;
import dev.tidemark.apply.TargetTable;
import dev.tidemark.cutover.Fence;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.structure.Structure;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.state.Document;
import dev.tidemark.state.StateStore;
import dev.tidemark.structure.Revision;
import dev.tidemark.structure.Standing;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One lane's connection to a PostgreSQL replica. */
final class PostgresTarget implements Target {
    private final Sql sql;
    private final StateTable state;
    private final Structure structure;
    private final Copies copies;
    private final Set<String> unanalyzed = new HashSet<>();
    private boolean open;

    private PostgresTarget(Sql sql, StateTable state, Pipeline pipeline, int node) {
        this.sql = sql;
        this.state = state;
        this.structure = new Structure(sql, state, node, pipeline);
        this.copies = new Copies(sql, structure, pipeline, node);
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

    /** Ends the connection of an earlier epoch, which may hold locks or be about to commit, and waits until it has. */
    static PostgresTarget open(PostgresUri uri, Pipeline pipeline, int node, long epoch) {
        Sql sql = connect(uri);
        try {
            StateTable state = StateTable.on(sql, uri, pipeline.get(Option.NAME));
            int lock = pipeline.get(Option.NAME).hashCode() & Integer.MAX_VALUE;
            while (!sql.holds("pg_try_advisory_lock(%s, %s)".formatted(lock, node))) {
                if (Document.epochOf(state, node) > epoch) {
                    throw Failure.fenced();
                }
                sql.execute("""
                        SELECT pg_terminate_backend(pid, 1000) FROM pg_locks
                        WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (%s, %s, 2) AND granted
                          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""".formatted(lock, node));
            }
            sql.execute("SET " + Sql.PASS + " = " + Sql.text(Fence.pass(pipeline.get(Option.NAME))));
            // An index may take hours to build.
            sql.patience(Duration.ZERO);
            PostgresTarget target = new PostgresTarget(sql, state, pipeline, node);
            target.structure.load();
            return target;
        } catch (Failure failure) {
            sql.abort();
            throw failure;
        }
    }

    private void begin() {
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
    public StateStore state() {
        return state;
    }

    @Override
    public void revise(Revision revision) {
        begin();
        structure.revise(revision, copies::abandon);
    }

    @Override
    public TargetTable table(Table table, boolean fresh) {
        begin();
        Schema schema = table.schema();
        if (!fresh) {
            copies.touch(schema.id());
        }
        TableName name = schema.id().isEmpty()
                ? borrow(table.name())
                : copies.shadow(schema.id()).orElseGet(() -> follow(schema));
        return new Loader(sql, require(sql, name), schema);
    }

    @Override
    public Optional<TargetTable> referring(Schema schema) {
        begin();
        String id = schema.id();
        copies.touch(id);
        return structure
                .standing(id)
                .filter(standing -> standing.phase() != Standing.Phase.STALE)
                .flatMap(standing -> copies.shadow(id).or(() -> structure.name(id)))
                .map(name -> new Loader(sql, require(sql, name), schema));
    }

    @Override
    public TargetTable merged(TableName table, Schema schema) {
        begin();
        return new Loader(sql, require(sql, table), schema);
    }

    @Override
    public void evict(TableName table, String column, String shard, @Nullable TableName owners) {
        begin();
        String delete =
                "DELETE FROM " + require(sql, owners == null ? table : owners).from() + " WHERE " + Sql.name(column)
                        + " = " + Sql.text(shard);
        sql.execute(
                owners == null
                        ? delete
                        : "WITH gone AS (" + delete + " RETURNING *) DELETE FROM "
                                + require(sql, table).from() + " t USING gone WHERE "
                                + require(sql, owners).keys().get(0).entrySet().stream()
                                        .map(key -> "t.%1$s OPERATOR(%2$s.=) gone.%1$s"
                                                .formatted(Sql.name(key.getKey()), key.getValue()))
                                        .collect(joining(" AND ")));
    }

    private TableName borrow(TableName name) {
        if (structure.borrow(name)) {
            copies.takeOver(require(sql, name));
        }
        return name;
    }

    private TableName follow(Schema schema) {
        boolean known = structure.name(schema.relation()).isPresent();
        TableName name = structure.follow(schema);
        if (!known) {
            copies.takeOver(require(sql, name));
        }
        return name;
    }

    static Existing require(Sql sql, TableName name) {
        return Existing.of(sql, name)
                .orElseThrow(() -> Failure.fatal(
                        "The table " + name + " is gone from the target.",
                        "Make it again as it was, and `tidemark recopy` it."));
    }

    @Override
    public void beginCopy(Table table) {
        begin();
        copies.begin(table.schema());
    }

    @Override
    public void endCopy(Table table) {
        begin();
        if (copies.end(table.schema())) {
            unanalyzed.add(table.schema().id());
        }
    }

    /** By DELETE, since TRUNCATE would also empty the table for readers whose snapshot is older. */
    @Override
    public void truncate(Table table) {
        begin();
        Schema schema = table.schema();
        copies.shadow(schema.id())
                .or(() -> schema.id().isEmpty() ? Optional.of(table.name()) : structure.name(schema.relation()))
                .ifPresent(
                        name -> sql.execute("DELETE FROM " + require(sql, name).from()));
    }

    @Override
    public Optional<String> attempt(Runnable work) {
        sql.execute(open ? "SAVEPOINT changes" : "BEGIN; SAVEPOINT changes");
        open = true;
        String rejection;
        try {
            work.run();
            sql.execute("RELEASE changes");
            return Optional.empty();
        } catch (Rejection rejected) {
            rejection = String.valueOf(rejected.getMessage());
        } catch (Failure failure) {
            if (!ServerError.isRefusal(failure)) {
                throw failure;
            }
            rejection = "is rejected by the target: " + ServerError.reason(failure) + ".";
        }
        sql.execute("ROLLBACK TO changes; RELEASE changes");
        return Optional.of(rejection);
    }

    @Override
    public void commit(Runnable last, boolean lazily) {
        begin();
        structure.beforeCommit();
        unanalyzed.forEach(id -> structure.name(id).ifPresent(name -> sql.execute("ANALYZE " + Sql.name(name))));
        unanalyzed.clear();
        last.run();
        sql.execute(lazily ? "SET LOCAL synchronous_commit = off; COMMIT" : "COMMIT");
        open = false;
    }

    @Override
    public List<Finding> warnings() {
        return structure.warnings();
    }

    @Override
    public void close() {
        sql.abort();
    }
}
