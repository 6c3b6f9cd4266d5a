package dev.tidemark.postgres.structure;

import dev.tidemark.postgres.catalog.ExistingTargetTable;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;

/** Columns of the user's own tables that hold an enum's or a composite's values as text, which no change to the type reaches. */
record EnumsAsTextColumns(PostgresConnection sql, SchemaObjectGraph made, DdlStepScheduler scheduler) {

    /** A statement on a label or an attribute, during which those columns have the source's type. */
    String around(SchemaObject member, String statement) {
        if (statement.isEmpty() || !member.is(SchemaObjectKind.LABEL, SchemaObjectKind.ATTRIBUTE)) {
            return statement;
        }
        String result = statement;
        for (SchemaObject column : made.all(SchemaObjectKind.COLUMN).toList()) {
            if (made.holds(column, member.parent()) && made.origin(column).isEmpty()) {
                SchemaObject table = made.parent(column);
                ExistingTargetTable.Field field = ExistingTargetTable.of(sql, table.fullName())
                        .map(found -> found.fields().get(column.name()))
                        .orElse(null);
                if (field != null && !field.isUsersType() && !scheduler.isOutdated(table)) {
                    String name = PostgresQuoting.name(column.name());
                    String retype =
                            "ALTER TABLE " + PostgresQuoting.name(table.fullName()) + " ALTER " + name + " TYPE ";
                    String type = PostgresNativeDdl.collatedType(column);
                    result = retype + type + " USING " + name + "::" + type + "; " + result + "; " + retype
                            + field.declared();
                }
            }
        }
        return result;
    }
}
