package dev.tidemark.mysql.replica;

import static dev.tidemark.mysql.wire.MysqlConnection.name;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlIndex;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.MysqlTypeFamily;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.replica.TableMismatches;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Whether a table that the user made on the target can take a source table's rows, or rejects what it cannot. */
final class MysqlTableCompatibility {
    private final String alter;
    private final TableMismatches mismatches;

    private MysqlTableCompatibility(TableName table) {
        this.alter = "ALTER TABLE " + name(table);
        this.mismatches = new TableMismatches(table);
    }

    static List<PreflightFinding> mismatches(MysqlTargetCatalog catalog, SchemaObjectGraph wanted, SchemaObject table) {
        MysqlTable found = catalog.find(table.fullName()).orElse(null);
        if (found == null || found.obstacle() != null) {
            return new TableMismatches(table.fullName())
                    .add("is not an ordinary table", "Drop it, or choose another name with `into`.")
                    .all();
        }
        List<String> key = wanted.keyNames(table);
        boolean noBetter = !key.isEmpty()
                && table.ddl().type().equalsIgnoreCase(found.storage().engine());
        MysqlTableCompatibility compatibility = new MysqlTableCompatibility(table.fullName());
        compatibility.columns(found, wanted.members(table.id()), key);
        compatibility.key(found, key);
        return Stream.concat(
                        compatibility.mismatches.all().stream(), obstacles(catalog, found, noBetter).all().stream())
                .toList();
    }

    /** What would keep a table from showing whole transactions, and nothing else. Its source may be {@code noBetter}. */
    static TableMismatches obstacles(MysqlTargetCatalog catalog, MysqlTable table, boolean noBetter) {
        TableMismatches mismatches = new TableMismatches(table.name());
        if (!table.hasSnapshots() && !(noBetter && catalog.mixesEngines)) {
            mismatches.add(
                    "has an engine without transactions", "ALTER TABLE " + name(table.name()) + " ENGINE = InnoDB;");
        }
        catalog.triggers
                .of(table.name())
                .forEach(trigger -> mismatches.add(
                        "has the trigger " + trigger.name()
                                + ", which no session can keep from acting on replicated rows",
                        trigger.drop()));
        return mismatches;
    }

    private void columns(MysqlTable found, List<SchemaObject> columns, List<String> key) {
        List<MysqlColumn> extra = new ArrayList<>(found.fields());
        for (SchemaObject column : columns) {
            MysqlColumn field = found.origin(column.name()).orElse(null);
            MysqlColumnType type =
                    MysqlColumnType.read(MysqlTokenizer.of(column.ddl().type())).orElseThrow();
            String own = name(column.name()) + " " + type.spelling();
            extra.remove(field);
            if (field == null) {
                mismatches.lacksColumn(
                        column.name(), alter + " ADD " + own + "; or leave it out with exclude_columns.");
            } else if (!column.is(Modifier.APPROXIMATE) && !takes(field.type(), type)) {
                mismatches.narrowColumn(
                        column.name(), field.type().declared(), type.declared(), alter + " MODIFY " + own + ";");
            } else if (key.contains(column.name())
                    && !column.is(Modifier.APPROXIMATE)
                    && !keepsApart(field, type, column)) {
                mismatches.add(
                        "has " + column.name() + " in the collation " + field.collation()
                                + ", which may take two of the source's keys for one",
                        alter + " MODIFY " + name(column.name()) + " "
                                + column.ddl().type() + " NOT NULL; or set `existing_types: trust`.");
            }
        }
        extra.stream()
                .filter(field -> field.is(MysqlColumn.Flag.NOT_NULL)
                        && !field.is(MysqlColumn.Flag.AUTO_INCREMENT)
                        && !field.is(MysqlColumn.Flag.GENERATED)
                        && MysqlTokenizer.of(field.attributes())
                                .after("default")
                                .isEmpty())
                .forEach(field -> mismatches.requiredColumn(field.name(), "Give it a default, or allow NULL in it."));
    }

    /** Otherwise a row may silently take the place of another. A fixed length is that of a UUID. */
    private static boolean keepsApart(MysqlColumn field, MysqlColumnType type, SchemaObject column) {
        return field.type().family() != MysqlTypeFamily.TEXT
                || !type.name().equals("varchar")
                || column.ddl().type().endsWith(" " + field.collation())
                || field.collation().matches(".*_(nopad|0900)_bin");
    }

    /** A string or an exact number that does not fit is rejected. A time would be rounded, and a fixed length padded. */
    private static boolean takes(MysqlColumnType have, MysqlColumnType want) {
        return have.holds(want)
                || switch (want.family()) {
                    case INTEGER, DECIMAL ->
                        have.family() == MysqlTypeFamily.DECIMAL
                                || (have.family() == MysqlTypeFamily.INTEGER && want.scale() == 0);
                    case DATETIME, TIMESTAMP ->
                        (have.family() == MysqlTypeFamily.DATETIME || have.family() == MysqlTypeFamily.TIMESTAMP)
                                && have.size() >= want.size();
                    case TEXT, ENUM, SET, JSON, UUID, INET ->
                        (have.family() == MysqlTypeFamily.TEXT && !have.name().equals("char"))
                                || (have.family() == MysqlTypeFamily.UUID && want.size() == 36);
                    case BYTES -> have.name().equals("varbinary") || MysqlColumnType.BLOBS.contains(have.name());
                    default -> false;
                };
    }

    static boolean isUnique(MysqlIndex index) {
        return index.kind().equals(MysqlIndex.PRIMARY) || index.kind().equals("UNIQUE");
    }

    private void key(MysqlTable found, List<String> key) {
        Set<Integer> ids = key.stream()
                .flatMap(column -> found.origin(column).stream())
                .map(MysqlColumn::id)
                .collect(toSet());
        if (!key.isEmpty()
                && found.indexes().stream()
                        .noneMatch(index ->
                                isUnique(index) && Set.copyOf(index.columns()).equals(ids))) {
            mismatches.lacksKey(alter + " ADD UNIQUE " + MysqlTableDdl.names(key) + ";");
        }
    }
}
