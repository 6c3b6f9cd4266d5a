package dev.tidemark.replica;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.ApplyConnection;
import dev.tidemark.spi.sink.ReplicaLaneConnection;
import dev.tidemark.spi.sink.ReplicaPlan;
import dev.tidemark.spi.sink.ReplicaSchemaUpdate;
import dev.tidemark.spi.sink.ReplicaSink;
import dev.tidemark.spi.sink.TargetConnection;
import dev.tidemark.spi.state.BulkStateStore;
import dev.tidemark.spi.state.ListableStateStore;
import dev.tidemark.spi.state.StateStore;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A database as a sink, over the {@link TargetDialect} of its engine.
 *
 * @param <C> a connection for short work outside a lane
 */
public abstract class DialectReplicaSink<C extends ConnectionPool.Connection> implements ReplicaSink {

    protected final PipelineConfig pipeline;
    protected final ConnectionPool<C> pool;
    private final String address;

    protected DialectReplicaSink(String address, PipelineConfig pipeline, ConnectionPool<C> pool) {
        this.address = address;
        this.pipeline = pipeline;
        this.pool = pool;
    }

    /** Opens a connection of its own. */
    protected abstract TargetDialect connect();

    /** The pipeline's documents, by way of one connection. */
    protected abstract BulkStateStore stateOn(C connection);

    /** What stands in the way of a run, on a server that answers. */
    protected abstract List<PreflightFinding> inspect(C connection);

    /** Does some work on a pooled connection. What it writes is durable when this returns. */
    protected <T> T with(Function<C, T> work) {
        return pool.with(work);
    }

    @Override
    public final String address() {
        return address;
    }

    @Override
    public final List<PreflightFinding> inspect() {
        try {
            return with(this::inspect);
        } catch (Failure failure) {
            return List.of(failure.asObstacle());
        }
    }

    @Override
    public final Optional<StateStore> state() {
        return Optional.of(new PooledState());
    }

    @Override
    public ReplicaLaneConnection target(int node, long epoch) {
        return open(dialect -> {
            dialect.fence(node, epoch);
            SchemaApplier ddl = dialect.schemaApplier(new ReplicaSchemaState(dialect.state(), node));
            ddl.model.load();
            ddl.resume();
            return new TableLifecycle(dialect, ddl, id -> shadow(node, id));
        });
    }

    private TableName shadow(int node, String id) {
        return ownTable("copy_" + ShortHash.of(pipeline.get(PipelineOption.NAME) + "\0" + node + "\0" + id, 16));
    }

    /** Drops some of Tidemark's tables if they exist, and all of them if no pipeline has any state left. Names what it has removed. */
    protected List<String> dropOwnTables(C connection, List<TableName> tables) {
        return List.of();
    }

    @Override
    public final List<String> drop(int lanes) {
        return with(connection -> {
            BulkStateStore state = stateOn(connection);
            List<TableName> shadows = new ArrayList<>();
            for (int node = 1; node <= lanes; node++) {
                ReplicaSchemaState model = new ReplicaSchemaState(state, node);
                model.load();
                for (String id : model.statuses.keySet()) {
                    if (!model.isIn(id, ReplicaTableStatus.Phase.LIVE)) {
                        shadows.add(shadow(node, id));
                    }
                }
            }
            List<String> keys = new ArrayList<>();
            state.readAll("", (key, document) -> keys.add(key));
            state.change(Map.of(), keys);
            return Stream.concat(Stream.of("pipeline's state"), dropOwnTables(connection, shadows).stream())
                    .toList();
        });
    }

    /** For an engine that is a {@link ParallelCopyReplica}. */
    public TargetConnection copyConnection(int node, long epoch, int copyWorker) {
        return open(dialect -> {
            dialect.join(node, epoch, copyWorker);
            return dialect;
        });
    }

    /** For an engine that is a {@link ParallelApplyReplica}. */
    public ApplyConnection applyConnection(int node, long epoch, int worker) {
        return open(dialect -> {
            dialect.joinToApply(node, epoch, worker);
            return dialect;
        });
    }

    private <T> T open(Function<TargetDialect, T> prepare) {
        TargetDialect dialect = connect();
        try {
            return prepare.apply(dialect);
        } catch (RuntimeException e) {
            dialect.close();
            throw e;
        }
    }

    @Override
    public final ReplicaPlan plan(ReplicaSchemaUpdate first) {
        return dryRun(ddl -> {
            ddl.model.take(first, (id, status) -> {});
            return new ReplicaPlan(ddl.engine(), ddl.model.source, ddl.plan(), this::describe);
        });
    }

    @Override
    public final List<PreflightFinding> dryRun(ReplicaSchemaUpdate first) {
        return dryRun(ddl -> {
            ddl.model.take(first, (id, status) -> {});
            return ddl.dryRun(first.stale());
        });
    }

    @Override
    public final List<PreflightFinding> dryRun(List<TableSchema> tables) {
        return dryRun(ddl -> {
            List<PreflightFinding> findings = new ArrayList<>();
            for (TableSchema schema : tables) {
                if (schema.id().isEmpty()) {
                    TableName own = pipeline.selection().into(schema.name());
                    findings.addAll(ddl.obstacles(own));
                    ddl.refusesRows(own).ifPresent(findings::add);
                } else {
                    SchemaInference.follow(ddl, new SchemaObjectGraph(), schema);
                }
            }
            findings.addAll(ddl.dryRun(ddl.model.statuses.keySet()));
            return findings;
        });
    }

    private <T> T dryRun(Function<SchemaApplier, T> work) {
        TargetDialect dialect = connect();
        try {
            dialect.begin();
            return work.apply(dialect.schemaApplier(new ReplicaSchemaState(dialect.state(), 0)));
        } finally {
            dialect.close();
        }
    }

    @Override
    public final void close() {
        pool.close();
    }

    private final class PooledState implements ListableStateStore {
        @Override
        public void readAll(String prefix, BiConsumer<String, byte[]> each) {
            use(state -> state.readAll(prefix, each));
        }

        private void use(Consumer<BulkStateStore> work) {
            var unused = with(connection -> {
                work.accept(stateOn(connection));
                return true;
            });
        }

        @Override
        public Optional<byte[]> read(String key) {
            return with(connection -> stateOn(connection).read(key));
        }

        @Override
        public Map<String, byte[]> read(List<String> keys) {
            return with(connection -> stateOn(connection).read(keys));
        }

        @Override
        public boolean swap(String key, byte @Nullable [] expected, byte[] replacement) {
            return with(connection -> stateOn(connection).swap(key, expected, replacement));
        }

        @Override
        public void remove(String key, byte[] expected) {
            use(state -> state.remove(key, expected));
        }

        @Override
        public String locate(String key) {
            return with(connection -> stateOn(connection).locate(key));
        }
    }
}
