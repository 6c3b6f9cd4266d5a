package dev.tidemark.mysql.replica;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Whether a table that the user made on the target can take a source table's rows, or rejects what it cannot. */
final class Fitting {
    private final TableName name;
    private final List<Finding> misfits = new ArrayList<>();

    private Fitting(TableName name) {
        this.name = name;
    }

    static List<Finding> misfits(Site site, Inventory wanted, Definition table) {
        Fitting fitting = new Fitting(table.fullName());
        Relation found = site.find(table.fullName())
                .filter(existing -> existing.obstacle() == null)
                .orElse(null);
        if (found == null) {
            fitting.add("is not an ordinary table", "Drop it, or choose another name with `into`.");
            return fitting.misfits;
        }
        List<String> key = Stream.of(table.trait("key").split(",", -1))
                .flatMap(id -> Stream.ofNullable(wanted.find(id)))
                .map(Definition::name)
                .toList();
        fitting.columns(found, wanted.members(table.id()), key);
        fitting.key(found, key);
        fitting.misfits.addAll(conduct(
                site,
                found,
                table.has("key")
                        && table.trait("engine")
                                .equalsIgnoreCase(found.storage().engine())));
        return fitting.misfits;
    }

    /** What would keep a table from showing whole transactions, and nothing else. Its source may be {@code noBetter}. */
    static List<Finding> conduct(Site site, Relation table, boolean noBetter) {
        Fitting fitting = new Fitting(table.name());
        if (!table.hasSnapshots() && !(noBetter && site.mixesEngines)) {
            fitting.add(
                    "has an engine without transactions",
                    "ALTER TABLE " + Sql.name(table.name()) + " ENGINE = InnoDB;");
        }
        site.triggers
                .of(table.name())
                .forEach(trigger -> fitting.add(
                        "has the trigger " + trigger.name()
                                + ", which no session can keep from acting on replicated rows",
                        trigger.drop()));
        return fitting.misfits;
    }

    private void add(String how, String remedy) {
        misfits.add(Finding.obstacle("The target's " + name + " " + how + ".", remedy));
    }

    private void columns(Relation found, List<Definition> columns, List<String> key) {
        List<Field> extra = new ArrayList<>(found.fields());
        for (Definition column : columns) {
            Field field = found.field(column.name()).orElse(null);
            ColumnType type = ColumnType.read(Tokens.of(column.trait("type"))).orElseThrow();
            String own = Sql.name(column.name()) + " " + type.spelling();
            extra.remove(field);
            if (field == null) {
                add(
                        "lacks the column " + column.name(),
                        "ALTER TABLE " + Sql.name(name) + " ADD " + own + "; or leave it out with exclude_columns.");
            } else if (!column.has("approximate") && !takes(field.type(), type)) {
                add(
                        "has " + column.name() + " as " + field.type().declared() + ", which cannot hold every "
                                + type.declared() + " exactly",
                        "ALTER TABLE " + Sql.name(name) + " MODIFY " + own + ";");
            } else if (key.contains(column.name()) && !column.has("approximate") && !keepsApart(field, column)) {
                add(
                        "has " + column.name() + " in the collation " + field.collation()
                                + ", which may take two of the source's keys for one",
                        "ALTER TABLE " + Sql.name(name) + " MODIFY " + Sql.name(column.name()) + " "
                                + column.trait("type") + " NOT NULL; or set `existing_types: trust`.");
            }
        }
        extra.stream()
                .filter(field -> field.is(Field.Flag.NOT_NULL)
                        && !field.is(Field.Flag.AUTO_INCREMENT)
                        && !field.is(Field.Flag.GENERATED)
                        && Tokens.of(field.attributes()).after("default").isEmpty())
                .forEach(field -> add(
                        "has a column " + field.name() + " that needs a value, and the source has none",
                        "Give it a default, or allow NULL in it."));
    }

    /** Otherwise a row may silently take the place of another. A fixed length is that of a UUID. */
    private static boolean keepsApart(Field field, Definition column) {
        String type = column.trait("type");
        return field.type().family() != Family.TEXT
                || !type.matches("(?i)varchar.*")
                || type.endsWith(" " + field.collation())
                || field.collation().matches(".*_(nopad|0900)_bin");
    }

    /** A string or an exact number that does not fit is rejected. A time would be rounded, and a fixed length padded. */
    private static boolean takes(ColumnType have, ColumnType want) {
        return have.holds(want)
                || switch (want.family()) {
                    case INTEGER, DECIMAL ->
                        have.family() == Family.DECIMAL || (have.family() == Family.INTEGER && want.scale() == 0);
                    case DATETIME, TIMESTAMP ->
                        (have.family() == Family.DATETIME || have.family() == Family.TIMESTAMP)
                                && have.size() >= want.size();
                    case TEXT, ENUM, SET, JSON, UUID, INET ->
                        (have.family() == Family.TEXT && !have.name().equals("char"))
                                || (have.family() == Family.UUID && want.size() == 36);
                    case BYTES -> have.name().matches("varbinary|.*blob");
                    default -> false;
                };
    }

    private void key(Relation found, List<String> key) {
        Set<Integer> ids = key.stream()
                .flatMap(column -> found.field(column).stream())
                .map(Field::id)
                .collect(toSet());
        if (!key.isEmpty()
                && found.indexes().stream()
                        .noneMatch(index -> index.kind().matches("PRIMARY|UNIQUE")
                                && Set.copyOf(index.columns()).equals(ids))) {
            add(
                    "has no unique index on the source's key",
                    "ALTER TABLE " + Sql.name(name) + " ADD UNIQUE " + Clause.names(key) + ";");
        }
    }
}
