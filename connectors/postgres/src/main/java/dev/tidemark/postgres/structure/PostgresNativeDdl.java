package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.NativeDdl;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectKind;
import java.util.List;

/** Puts objects of the model into PostgreSQL's words, where their source has not. */
final class PostgresNativeDdl {
    private PostgresNativeDdl() {}

    /** Whether PostgreSQL can make it. */
    static boolean exists(SchemaObject object) {
        if (object.is(SchemaObjectKind.OTHER)) {
            return object.ddl().isOf(PortableTypes.ENGINE)
                    && !object.ddl().name().isEmpty();
        }
        return object.ddl().isOf(PortableTypes.ENGINE)
                || !(object.definition() instanceof Definition.Check
                        || object.index()
                                .filter(index -> index.parts().isEmpty())
                                .isPresent());
    }

    static SchemaObject of(SchemaObject object) {
        boolean own = object.ddl().isOf(PortableTypes.ENGINE);
        if (!(object.definition() instanceof ColumnDefinition column)) {
            return own ? object : object.with(new NativeDdl(PortableTypes.ENGINE, "", "", clause(object)));
        }
        ColumnDefinition.DataType type = column.type();
        SchemaObject result = object.with(new NativeDdl(
                        PortableTypes.ENGINE, "", own ? object.ddl().type() : PortableTypes.name(type.model()), ""))
                .with(column.with(type.with(isForeign(object) && !own ? "" : type.collation(), type.id())));
        // A domain's base type never changes, and its name may.
        return type.id().isEmpty() && !object.is(SchemaObjectKind.DOMAIN)
                ? result.with(column.with(type.with(result.column().type().collation(), collatedType(result))))
                : result;
    }

    /** Whether it is a column of another engine's table. */
    static boolean isForeign(SchemaObject object) {
        return object.definition() instanceof ColumnDefinition column
                && !column.type().engine().equals(PortableTypes.ENGINE);
    }

    /** The type of a column or a domain, as a statement gives it. */
    static String collatedType(SchemaObject column) {
        String collation = column.column().type().collation();
        return column.ddl().type() + (collation.isEmpty() ? "" : " COLLATE " + collation);
    }

    private static String clause(SchemaObject object) {
        if (object.definition() instanceof Definition.Key key) {
            return (object.isPrimaryKey() ? "PRIMARY KEY " : "UNIQUE ")
                    + names(key.index().columns());
        } else if (object.definition() instanceof Definition.Index index) {
            return index.parts().stream()
                    .map(part -> PostgresQuoting.name(part.column()) + (part.descending() ? " DESC" : ""))
                    .collect(joining(", ", "btree (", ")"));
        } else if (object.definition() instanceof Definition.ForeignKey key) {
            return "FOREIGN KEY " + names(key.columns()) + " REFERENCES " + PostgresQuoting.name(key.table())
                    + names(key.referenced()) + action("UPDATE", key.onUpdate()) + action("DELETE", key.onDelete());
        }
        return "";
    }

    private static String action(String event, Definition.ForeignKey.Action action) {
        return action == Definition.ForeignKey.Action.NO_ACTION ? "" : " ON " + event + " " + action.sql();
    }

    /** In parentheses. */
    static String names(List<String> columns) {
        return columns.stream().map(PostgresQuoting::name).collect(joining(", ", "(", ")"));
    }
}
