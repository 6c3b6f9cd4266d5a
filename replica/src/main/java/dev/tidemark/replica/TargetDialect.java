package dev.tidemark.replica;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.ApplyConnection;
import dev.tidemark.spi.sink.CopyWriter;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a replica, and all that {@link TableLifecycle} asks of its engine. An engine that needs no more than
 * tables, columns and keys implements {@code BasicDialect} instead.
 */
public interface TargetDialect extends ApplyConnection {
    /** Makes this the connection of a lane's epoch. Once it returns, no connection of an earlier epoch can commit (P7). */
    void fence(int node, long epoch);

    /** Makes this the connection of a copy worker, which the lane's next epoch fences off. It fails if there already is one. */
    void join(int node, long epoch, int copyWorker);

    /** The same for one of the connections of a {@link ParallelApplyReplica}. Only such an engine needs it. */
    default void joinToApply(int node, long epoch, int worker) {
        join(node, epoch, CopyWriter.MOST + worker);
    }

    @Override
    default void commit(boolean lazily) {
        commit();
    }

    /** What runs the DDL for a lane. */
    SchemaApplier schemaApplier(ReplicaSchemaState model);

    /** A name as the engine's statements spell it. It is stored. */
    String quote(TableName table);

    /** The name under which a table was made, for an engine that may have had to choose another. */
    default TableName resolve(TableName table) {
        return table;
    }

    /** Tells that it is about to be asked for the columns of some tables, and whether they hold rows. None is written to before that. */
    default void expect(List<TableName> tables) {}

    /** The names of a table's columns, if it exists. */
    Optional<Set<String>> columns(TableName table);

    boolean holdsRows(TableName table);

    /** Readers keep the rows until the commit. */
    void deleteAll(TableName table);

    /** Deletes the rows whose keys a shadow table has. */
    void deleteMatching(TableName table, TableName shadow);

    /** Inserts the rows of a shadow table, or returns the server's reason for rejecting them. */
    Optional<String> insertAll(TableName table, TableName shadow);

    /** See {@link ReplicaLaneConnection#evict}. */
    void evict(TableName table, String column, String shard, @Nullable TableName owners);

    /** For a table that is needed and that someone has dropped. */
    static Failure missing(TableName table) {
        return Failure.fatal(
                "The table " + table + " is gone from the target.",
                "Make it again as it was, and `tidemark recopy` it.");
    }

    /** What a table has for each column of some rows, looked up by name. */
    static <F> List<F> fields(TableName table, TableSchema rows, Function<String, Optional<F>> byName) {
        return rows.columns().stream()
                .map(column -> IdentifierRules.find(column, byName)
                        .orElseThrow(() -> Failure.fatal(
                                "The target's " + table + " lacks the column " + column.name() + ".",
                                "Add it there again, and `tidemark recopy` the table.")))
                .toList();
    }
}
