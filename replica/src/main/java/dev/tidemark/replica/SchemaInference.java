package dev.tidemark.replica;

import static dev.tidemark.spi.schema.SchemaObjectKind.CONSTRAINT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.ColumnDefinition.DataType;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.NativeDdl;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.schema.UserTypeNames;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows what the schema of some rows shows of their table, where no definition has told: for a feed, and for a source
 * without event triggers. Columns are matched by id if the schema knows them, and otherwise by name.
 */
public final class SchemaInference {
    private final SchemaApplier server;
    private final SchemaObjectGraph source;
    private final TableSchema schema;
    private final SchemaObject table;

    private SchemaInference(SchemaApplier server, TableSchema schema, SchemaObject table) {
        this.server = server;
        this.source = server.model.source;
        this.schema = schema;
        this.table = table;
    }

    /** Changes the source's definitions to fit the schema, and returns whether it had to. */
    public static boolean follow(SchemaApplier server, SchemaObjectGraph wanted, TableSchema schema) {
        ReplicaSchemaState model = server.model;
        SchemaObject known = wanted.find(schema.relation());
        SchemaObject table = known == null
                ? model.source.find(schema.id())
                : model.source.require(wanted.root(known).id());
        if (table == null) {
            table = SchemaObject.of(schema.id(), schema.name(), Definition.Table.of(List.of(), 0, ""))
                    .with(Modifier.INFERRED, true);
            model.source.put(table);
            model.statuses.put(table.id(), ReplicaTableStatus.LIVE);
        }
        List<SchemaObject> before = model.source.parts(table.id());
        List<String> names = schema.columnNames();
        List<SchemaObject> logged = model.source.members(table.id()).stream()
                .filter(column -> wanted.has(column.id()) && (!column.isGenerated() || names.contains(column.name())))
                .toList();
        new SchemaInference(server, schema, table).follow(logged, model.made.find(table.id()));
        return known == null || !before.equals(model.source.parts(table.id()));
    }

    private void follow(List<SchemaObject> columns, @Nullable SchemaObject made) {
        List<SchemaObject> gone = new ArrayList<>(columns);
        Set<String> names = columns.stream().map(SchemaObject::name).collect(toSet());
        // The ids in the log's schemas come from a later look at the catalog, so equal names count for more.
        boolean byId = !schema.columnIds().contains(0)
                && table.id().equals(schema.id())
                && (table.is(Modifier.INFERRED) || !names.equals(Set.copyOf(schema.columnNames())));
        List<Column> added = new ArrayList<>();
        for (Column column : schema.columns()) {
            SchemaObject same = gone.stream()
                    .filter(known -> (byId && !known.is(Modifier.GUESSED))
                            ? known.column().number() == column.id()
                            : known.name().equals(column.name()))
                    .findFirst()
                    .orElse(null);
            if (same == null) {
                added.add(column);
            } else {
                gone.remove(same);
                source.put(updated(same, column, byId));
            }
        }
        if (!added.isEmpty() && gone.stream().anyMatch(column -> !byId || column.is(Modifier.GUESSED))) {
            refuseUnlessDone(requireNonNull(made), gone, added);
        }
        gone.forEach(column -> source.remove(column.id()));
        if (!gone.isEmpty()) {
            server.model.announceDrops();
        }
        added.forEach(column -> add(column, byId));
        if (table.is(Modifier.INFERRED)) {
            followKey();
        }
    }

    private void refuseUnlessDone(SchemaObject made, List<SchemaObject> gone, List<Column> added) {
        Set<String> there = server.columnsInUse(made.fullName()).orElse(null);
        if (there == null) {
            return;
        }
        List<String> lost = gone.stream().map(SchemaObject::name).toList();
        List<String> found = added.stream().map(Column::name).toList();
        if (!there.containsAll(found) || !Collections.disjoint(there, lost)) {
            throw Failure.fatal(
                    "The table %s has lost the columns %s and gained %s. Without an event trigger on the source, a rename cannot be told from a drop and an add."
                            .formatted(schema.name(), lost, found),
                    "Make the same change on the target and run again"
                            + (table.is(Modifier.INFERRED) ? "." : ", or `tidemark recopy` the table.")
                            + " Nothing is lost.");
        }
    }

    private SchemaObject updated(SchemaObject known, Column column, boolean byId) {
        SchemaObject renamed = known.named(new TableName("", column.name()));
        if (byId && known.is(Modifier.GUESSED)) {
            renamed = renamed.with(Modifier.GUESSED, false)
                    .with(known.column().at(column.id(), known.column().place()));
        }
        // The name of a user's type is the one that it has now, which tells nothing about the column.
        Column was = known.column().type().column(column.name());
        boolean retyped = !column.declared().equals(was.declared())
                && !UserTypeNames.isDropped(column)
                && !(UserTypeNames.isUserType(column) && UserTypeNames.isUserType(was) && !table.is(Modifier.INFERRED));
        return retyped ? typed(renamed, column) : renamed;
    }

    private void add(Column column, boolean byId) {
        SchemaObject current = source.require(table.id());
        int slots = source.members(table.id()).stream()
                .mapToInt(member -> member.column().number())
                .reduce(current.table().slots(), Math::max);
        int number = byId ? column.id() : slots + 1;
        String id = table.id() + "." + number;
        while (source.has(id)) {
            id += "+";
        }
        SchemaObject added = table.part(id, column.name(), ColumnDefinition.of(number, DataType.of(column)), List.of());
        source.put(typed(added, column).with(Modifier.INFERRED, true).with(Modifier.GUESSED, !byId));
        source.put(current.with(current.table().withColumns(current.table().key(), Math.max(slots, number))));
    }

    /** A type that the target lacks is replaced by one that holds the same values. */
    private SchemaObject typed(SchemaObject known, Column column) {
        boolean exists = server.knows(column, !table.is(Modifier.INFERRED));
        ColumnType model = exists
                ? column.type()
                : PortableTypes.parse(PortableTypes.name(column.type().opaque()));
        return known.with(known.column().with(new DataType(model, column.engine(), column.declared(), "", "")))
                .with(
                        exists && column.hasPortableName()
                                ? new NativeDdl(column.engine(), "", column.declared(), "")
                                : NativeDdl.NONE)
                .with(Modifier.APPROXIMATE, !exists);
    }

    private void followKey() {
        List<SchemaObject> key = schema.keyColumns().stream()
                .map(column -> source.member(table.id(), column.name()).orElseThrow())
                .toList();
        List<String> ids = key.stream().map(SchemaObject::id).toList();
        source.parts(table.id()).stream().filter(CONSTRAINT::is).forEach(old -> source.remove(old.id()));
        if (!key.isEmpty()) {
            Definition primary =
                    Definition.Key.primary(key.stream().map(SchemaObject::name).toList());
            source.put(table.part("key:" + ids, table.name() + "_pkey", primary, ids));
        }
    }
}
