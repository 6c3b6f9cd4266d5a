package dev.tidemark.spi.sink;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.schema.TypeSystem;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** What a replica's first run would make of a source's objects. */
public final class ReplicaPlan {
    private static final Set<SchemaObjectKind> UNCOUNTED = Set.of(
            SchemaObjectKind.DATABASE, SchemaObjectKind.SETTING, SchemaObjectKind.PROPERTY, SchemaObjectKind.IDENTITY);

    private final String engine;
    private final SchemaObjectGraph source;
    private final SchemaObjectGraph wanted;
    private final Function<TableName, Optional<TableSchema>> describer;
    private final Map<TableName, Optional<TableSchema>> existing = new HashMap<>();
    private final Map<TableName, String> tableIds = new HashMap<>();

    /** An object has the same id in both graphs. {@code describer} finds a table that the replica has already. */
    public ReplicaPlan(
            String engine,
            SchemaObjectGraph source,
            SchemaObjectGraph wanted,
            Function<TableName, Optional<TableSchema>> describer) {
        this.engine = engine;
        this.describer = describer;
        this.source = source;
        this.wanted = wanted;
        source.tables().forEach(table -> tableIds.put(table.fullName(), table.id()));
    }

    /** The replica's. */
    public String engine() {
        return engine;
    }

    /** How many of each kind, without columns and other members. */
    public Map<SchemaObjectKind, Long> objects() {
        return wanted.all().stream()
                .map(SchemaObject::kind)
                .filter(kind -> !kind.isMember() && !UNCOUNTED.contains(kind))
                .collect(groupingBy(kind -> kind, TreeMap::new, counting()));
    }

    /** What a source's table will be called, if it is to be one of its own. */
    public Optional<TableName> name(TableName table) {
        return wanted.get(tableIds.get(table)).map(SchemaObject::fullName);
    }

    /** As the source defines it. */
    public Optional<SchemaObject> sourceColumn(TableName table, String column) {
        return source.member(tableIds.getOrDefault(table, ""), column);
    }

    /** The type that a source's column has on the replica, or will have there. */
    public ColumnType type(TableName table, Column column) {
        Optional<TableSchema> there =
                existing.computeIfAbsent(table, own -> name(own).flatMap(describer));
        return sourceColumn(table, column.name())
                .flatMap(own -> wanted.get(own.id()))
                .map(want -> there.stream()
                        .flatMap(found -> found.columns().stream())
                        .filter(found -> found.name().equalsIgnoreCase(want.name()))
                        .map(Column::type)
                        .findFirst()
                        .orElseGet(() -> TypeSystem.of(engine)
                                .parse(want.ddl().type(), want.column().type().model())))
                .orElse(column.type());
    }
}
