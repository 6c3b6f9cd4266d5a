package dev.tidemark.spi.sink;

import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.util.List;
import java.util.Optional;

/** A sink that is a database. It follows the source's structure, and commits each checkpoint with its rows (P5). */
public non-sealed interface ReplicaSink extends Sink {
    /** The name of the {@link System.Logger} that is told of each schema change and truncate which a replica commits. */
    String LOGGER = "dev.tidemark.replica";

    /** It changes nothing. */
    ReplicaPlan plan(ReplicaSchemaUpdate first);

    /** Tries out making a source's tables, or taking over those that exist, and changes nothing. */
    List<PreflightFinding> dryRun(ReplicaSchemaUpdate first);

    /** The same for tables of which only a schema is known, as from a feed. */
    List<PreflightFinding> dryRun(List<TableSchema> tables);

    /** The same replica for tables that have their names here already. */
    ReplicaSink verbatim();

    /** Fences off the earlier epochs of a lane, or of the coordinator, and connects. */
    ReplicaLaneConnection target(int node, long epoch);

    /** Removes the pipeline's state and the tables that it works in, and names each thing removed. It never removes what has been replicated. */
    default List<String> drop(int lanes) {
        return List.of();
    }

    /** The name for a table of Tidemark's own. */
    TableName ownTable(String name);

    /** Whether it has the source's partitions. If not, a table that loses one is copied again. */
    boolean keepsPartitions();

    /** The columns and key of a table that exists here. */
    Optional<TableSchema> describe(TableName table);

    /** Why a table cannot be filled under {@code existing_rows: stop}. */
    static PreflightFinding holdsRows(TableName table) {
        return PreflightFinding.obstacle(
                "The target's " + table + " already holds rows.",
                "Empty it, or set existing_rows: `replace` removes them when the copy ends, and `keep` keeps those with other keys.");
    }
}
