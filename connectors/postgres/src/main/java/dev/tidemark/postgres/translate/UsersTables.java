package dev.tidemark.postgres.translate;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.ExistingTargetTable;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Tells the tables that the user has made with the source's own names or types from those that are to be translated. */
record UsersTables(
        PostgresConnection sql,
        SchemaObjectGraph source,
        SchemaObjectGraph made,
        TableSelection selection,
        UnaryOperator<String> fold) {
    /** The ids of those among some. {@code names} gives a table's translated name. */
    Set<String> verbatim(List<SchemaObject> tables, Function<SchemaObject, TableName> names) {
        Set<TableName> ours =
                made.all(SchemaObjectKind.TABLE).map(SchemaObject::fullName).collect(toSet());
        List<TableName> sought = tables.stream()
                .filter(table -> !made.has(table.id()))
                .map(table -> selection.into(table.fullName()))
                .filter(name -> !ours.contains(name))
                .toList();
        Map<TableName, ExistingTargetTable> found = sought.isEmpty() ? Map.of() : ExistingTargetTable.all(sql, sought);
        return tables.stream()
                .filter(table -> made.get(table.id())
                        .map(old -> old.is(Modifier.VERBATIM))
                        .or(() -> Optional.ofNullable(found.get(selection.into(table.fullName())))
                                .map(there -> !there.name().equals(names.apply(table)) || isVerbatim(table, there)))
                        .orElse(false))
                .map(SchemaObject::id)
                .collect(toSet());
    }

    /** An earlier pipeline may have made it, so it counts as translated if a column has a name or a type that only a translation gives. */
    private boolean isVerbatim(SchemaObject table, ExistingTargetTable there) {
        List<SchemaObject> columns = source.members(table.id());
        return columns.stream()
                        .anyMatch(column -> there.fields().containsKey(column.name())
                                && !fold.apply(column.name()).equals(column.name()))
                || columns.stream()
                        .noneMatch(column -> isTranslated(column, there.fields().get(fold.apply(column.name()))));
    }

    private boolean isTranslated(SchemaObject column, ExistingTargetTable.@Nullable Field field) {
        ColumnType own = column.column().type().model();
        return field != null
                && (!field.name().equals(IdentifierRules.POSTGRES.column(column.name()))
                        || field.isUsersType()
                        || (own instanceof ColumnType.Int && field.declared().equals("boolean"))
                        || (own instanceof ColumnType.Text && field.declared().equals("jsonb"))
                        || (own.equals(new ColumnType.Int(64, true))
                                && field.declared().equals("bigint")));
    }
}
