package dev.tidemark.postgres.structure;

import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.replica.ReplicaTableStatus;
import dev.tidemark.replica.ReplicaTableStatus.Phase;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import java.util.stream.Stream;

/** Which steps are due, given how the tables' rows stand, and which of them rows cannot do without. */
record DdlStepScheduler(ReplicaSchemaState model, SchemaObjectGraph wanted) {

    /** Rows that break a constraint which was never validated must be copied without it. */
    boolean isUnwanted(SchemaObject object) {
        return !wanted.has(object.id())
                || (object.is(Modifier.NOT_VALID) && phases(object).anyMatch(Phase::isPartial));
    }

    /** Indexes and foreign keys wait for the rows, and all waits for a column that it needs to be retyped. */
    boolean isDue(SchemaObject want) {
        boolean isKey = want.is(Modifier.REPLICA_IDENTITY) || want.isPrimaryKey();
        boolean secondary = !isKey && (want.index().isPresent() || want.isForeignKey() || want.is(Modifier.NOT_VALID));
        if ((want.parent() != null && !model.made.has(want.parent()))
                || (secondary && !isLive(want))
                || (isKey && !phases(want).allMatch(phase -> phase == Phase.LIVE || phase == Phase.FILLING))
                || (want.is(SchemaObjectKind.IDENTITY) && !model.made.has(PostgresDdl.owningColumn(want)))
                || !wanted.parents(want).stream().allMatch(parent -> model.made.has(parent.id()))) {
            return false;
        }
        return wanted.needs(want).allMatch(need -> (!secondary || isLive(need)) && !awaitsType(need));
    }

    boolean awaitsType(SchemaObject want) {
        SchemaObject have = model.made.find(want.id());
        return have != null
                && want.definition() instanceof ColumnDefinition column
                && !column.type().id().equals(have.column().type().id());
    }

    /** Whether a column or a check is added, renamed and retyped by the statements on its table's parent. */
    boolean follows(SchemaObject part) {
        boolean inherited = part.is(SchemaObjectKind.COLUMN)
                ? wanted.origin(part).isPresent()
                : (part.is(SchemaObjectKind.CONSTRAINT) && part.is(Modifier.INHERITED));
        return inherited && !model.made.parents(model.made.parent(part)).isEmpty();
    }

    /** A table whose rows are outdated may lag in its columns and partitions too, until they are replaced. */
    boolean isVital(SchemaObject object) {
        if (!object.is(SchemaObjectKind.TABLE, SchemaObjectKind.COLUMN)) {
            return object.kind().isMember();
        }
        SchemaObject table = wanted.find(object.is(SchemaObjectKind.TABLE) ? object.id() : object.parent());
        return table == null || !model.made.has(wanted.root(table).id()) || !isOutdated(table);
    }

    boolean isOutdated(SchemaObject table) {
        return model.status(wanted, table.id())
                .map(ReplicaTableStatus::outdated)
                .orElse(true);
    }

    /** Whether a table's partitions are carried in its place. */
    boolean isSplit(SchemaObject table) {
        return table.isPartitioned()
                && model.status(wanted, table.id()).isEmpty()
                && wanted.family(table)
                        .anyMatch(member -> model.status(member.id()).isPresent());
    }

    private boolean isLive(SchemaObject object) {
        return phases(object).allMatch(Phase.LIVE::equals);
    }

    /** A constraint also holds for the tables that inherit it. */
    private Stream<Phase> phases(SchemaObject object) {
        return wanted.get(object.is(SchemaObjectKind.TABLE) ? object.id() : object.parent()).stream()
                .filter(SchemaObjectKind.TABLE::is)
                .flatMap(table -> object.is(Modifier.NOT_VALID) ? wanted.kin(table) : Stream.of(table))
                .flatMap(table ->
                        isSplit(table) ? wanted.family(table).filter(member -> !isSplit(member)) : Stream.of(table))
                .map(table -> model.status(wanted, table.id())
                        .map(ReplicaTableStatus::phase)
                        .orElseGet(
                                () -> wanted.family(wanted.root(table)).anyMatch(member -> member.is(Modifier.UNLOGGED))
                                        ? Phase.LIVE
                                        : Phase.STALE));
    }
}
