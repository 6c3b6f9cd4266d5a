package dev.tidemark.mysql.replica;

import dev.tidemark.apply.Target;
import dev.tidemark.apply.TargetTable;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.state.StateStore;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Revision;
import dev.tidemark.structure.Standing;
import dev.tidemark.task.Pool;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One lane's connection to a MySQL or MariaDB replica. Foreign keys do not act on it. */
final class MysqlTarget extends MysqlDock implements Target {
    private final StateTable state;
    private final Structure structure;
    private final Copies copies;

    private MysqlTarget(Sql sql, Pool<Sql> pool, MysqlUri uri, Pipeline pipeline, int node) {
        super(sql, pool);
        this.state = StateTable.on(sql, uri, pipeline.get(Option.NAME));
        this.structure = new Structure(site, state, node, pipeline);
        this.copies = new Copies(site, structure, pipeline, StateTable.name(uri).schema(), node);
    }

    /** Ends the connections of earlier epochs, which may be about to commit or be altering a table, and waits until they have. */
    static MysqlTarget open(MysqlUri uri, Pool<Sql> pool, Pipeline pipeline, int node, long epoch) {
        return open(
                uri,
                pipeline,
                node,
                epoch,
                locks -> {
                    locks.seize(Locks.LANE);
                    locks.clearCopyists();
                },
                sql -> new MysqlTarget(sql, pool, uri, pipeline, node));
    }

    @Override
    public void beforeEarlyCommit(Runnable last) {
        structure.journal.beforeEarlyCommit(last);
    }

    @Override
    public StateStore state() {
        return state;
    }

    @Override
    public void revise(Revision revision) {
        structure.revise(revision, copies::abandon);
    }

    @Override
    public TargetTable table(Table table, boolean fresh) {
        Schema schema = table.schema();
        TableName name = schema.id().isEmpty()
                ? borrow(site.made(table.name()))
                : copies.shadow(schema.id()).orElseGet(() -> follow(schema));
        return new Loader(site, site.require(name), schema);
    }

    @Override
    public void evict(TableName merged, String column, String shard, @Nullable TableName owners) {
        TableName table = site.made(merged);
        String condition = Sql.name(column) + " = " + Sql.text(shard);
        sql.execute(
                owners == null
                        ? "DELETE FROM " + Sql.name(table) + " WHERE " + condition
                        : "DELETE %1$s, %2$s FROM %1$s LEFT JOIN %2$s USING %3$s WHERE %1$s.%4$s"
                                .formatted(
                                        Sql.name(owners),
                                        Sql.name(table),
                                        Clause.names(site.require(owners).key().stream()
                                                .map(Field::name)
                                                .toList()),
                                        condition));
    }

    private TableName borrow(TableName name) {
        if (structure.borrow(name)) {
            copies.takeOver(name);
        }
        return name;
    }

    private TableName follow(Schema schema) {
        boolean known = structure.made(schema.id()).isPresent();
        TableName name = structure.follow(schema);
        if (!known) {
            copies.takeOver(name);
        }
        return name;
    }

    /** Where a table's rows go now. */
    private Optional<TableName> place(String id) {
        structure.settle(id);
        return copies.shadow(id).or(() -> structure.made(id).map(Definition::fullName));
    }

    @Override
    public Optional<TargetTable> referring(Schema schema) {
        return structure
                .standing(schema.id())
                .filter(standing -> standing.phase() != Standing.Phase.STALE)
                .flatMap(standing -> place(schema.id()))
                .map(name -> new Loader(site, site.require(name), schema));
    }

    @Override
    public void beginCopy(Table table) {
        copies.begin(table.schema());
    }

    @Override
    public void endCopy(Table table) {
        structure.settle(table.schema().id());
        copies.end(table.schema().id());
    }

    @Override
    public void truncate(Table table) {
        (table.schema().id().isEmpty()
                        ? Optional.of(site.made(table.name()))
                        : place(table.schema().id()))
                .ifPresent(copies::empty);
    }

    @Override
    public void commit(Runnable last, boolean lazily) {
        site.triggers.refuse();
        structure.beforeCommit();
        last.run();
        commit();
    }

    @Override
    public List<Finding> warnings() {
        return structure.warnings();
    }
}
