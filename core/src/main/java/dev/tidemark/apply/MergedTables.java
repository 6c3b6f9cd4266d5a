package dev.tidemark.apply;

import dev.tidemark.merge.Design;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Column;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Sharding;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.sink.Replica;
import dev.tidemark.source.Witnesses;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where the rows of merged tables go. The coordinator makes those tables, and every lane writes to them. */
final class MergedTables {
    private final Replica replica;
    private final Target target;
    private final Pipeline pipeline;
    private final Map<TableName, Bindings> tables = new HashMap<>();
    private Witnesses witnesses = new Witnesses(Map.of());

    /** For one version of a table, by the digest of the rows' schema. */
    private static final class Bindings {
        final int version;
        final Map<String, TargetTable> bySchema = new HashMap<>();
        boolean loose;
        String digest = "";

        Bindings(int version) {
            this.version = version;
        }
    }

    MergedTables(Replica replica, Target target, Pipeline pipeline) {
        this.replica = replica;
        this.target = target;
        this.pipeline = pipeline;
    }

    void consult(Witnesses all) {
        witnesses = all;
    }

    /** {@code flush} applies the changes before, where they cannot be folded with those that follow. Only among {@code released} changes does one shard have several schemas. */
    TargetTable bind(Table table, boolean released, Runnable flush) {
        Bindings known = tables.get(table.name());
        if (known == null || known.version != table.version().number()) {
            flush.run();
            known = new Bindings(table.version().number());
            tables.put(table.name(), known);
        } else if (known.loose != table.loose()
                || (released && !known.digest.equals(table.schema().digest()))) {
            flush.run();
        }
        known.loose = table.loose();
        known.digest = table.schema().digest();
        return known.bySchema.computeIfAbsent(
                table.schema().digest(),
                unused -> Customs.before(open(table), target.engine(), table.schema(), pipeline));
    }

    private TargetTable open(Table table) {
        return table.sharding() == Sharding.COLUMN
                ? target.existing(table.name(), table.schema())
                : new Owned(
                        target, table, owners(table), witnesses, pipeline.existingRows() == Option.ExistingRows.KEEP);
    }

    private TableName owners(Table table) {
        return Design.owners(replica, pipeline, table.name());
    }

    /** Removes the rows of the shard that a change names. */
    void evict(Table table, Rows rows, int row) {
        List<Column> columns = table.schema().columns();
        String shard =
                rows.before(row, new Tuple()).text(List.of(columns.size() - 1)).get(0);
        target.evict(
                table.name(),
                columns.get(columns.size() - 1).name(),
                shard,
                table.sharding() == Sharding.HIDDEN ? owners(table) : null);
    }
}
