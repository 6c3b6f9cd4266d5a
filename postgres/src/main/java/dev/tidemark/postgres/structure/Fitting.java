package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;

import dev.tidemark.failure.Finding;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Widening;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Whether a table that the user made on the target can take a source table's rows exactly. */
final class Fitting {
    private final Sql sql;
    private final Inventory wanted;
    private final Definition table;
    private final Powers powers;
    private final String name;
    private final List<Finding> misfits = new ArrayList<>();

    Fitting(Sql sql, Inventory wanted, Definition table, Powers powers) {
        this.sql = sql;
        this.wanted = wanted;
        this.table = table;
        this.powers = powers;
        this.name = Sql.name(table.fullName());
    }

    List<Finding> misfits() {
        Existing found = Existing.of(sql, table.fullName()).orElse(null);
        if (found == null) {
            add("is not a table", "Drop it, or choose another name with `into`.");
            return misfits;
        }
        partitions(found);
        columns(found);
        key(found);
        rights();
        return misfits;
    }

    private void add(String how, String remedy) {
        misfits.add(Finding.obstacle("The target's " + table.fullName() + " " + how + ".", remedy));
    }

    private boolean holds(String condition) {
        return sql.holds(condition.formatted(Existing.oid(table.fullName())));
    }

    private void partitions(Existing found) {
        boolean attached = wanted.partitioned(table).isEmpty() || holds("pg_partition_root(%1$s) <> %1$s");
        if (!attached || (table.has("partitioning") && !found.partitioned())) {
            add(
                    "is not partitioned as the source's is",
                    "Give it the source's partitions, or drop it and let Tidemark make it.");
        }
    }

    private void columns(Existing found) {
        Map<String, Existing.Field> extra = new LinkedHashMap<>(found.fields());
        for (Definition column : wanted.members(table.id())) {
            Existing.Field field = extra.remove(column.name());
            String type = type(column);
            String own = Sql.name(column.name());
            if (field == null) {
                add(
                        "lacks the column " + column.name(),
                        "ALTER TABLE " + name + " ADD " + own + " " + type + "; or leave it out with exclude_columns.");
            } else if (!takes(sql, field, column)) {
                add(
                        "has " + column.name() + " as " + field.declared() + ", which cannot hold every " + type
                                + " exactly",
                        "ALTER TABLE " + name + " ALTER " + own + " TYPE " + type + ";");
            }
        }
        extra.values().stream()
                .filter(Existing.Field::required)
                .forEach(field -> add(
                        "has a column " + field.name() + " that needs a value, and the source has none",
                        "Give it a default, or: ALTER TABLE " + name + " ALTER " + Sql.name(field.name())
                                + " DROP NOT NULL;"));
    }

    private static String type(Definition column) {
        return column.trait("type").replaceFirst(" COLLATE .*", "");
    }

    /** Whether a field holds every value of a column. A feed's column whose type the target lacks is taken on trust. */
    static boolean takes(Sql sql, Existing.Field field, Definition column) {
        return column.has("approximate")
                || takes(field.declared(), type(column))
                || (field.modifier() < 0 && sql.holds("to_regtype(" + Sql.text(type(column)) + ") = " + field.type()));
    }

    private static boolean takes(String type, String other) {
        return type.equals("text") || type.equals("character varying") || Widening.holds(type, other);
    }

    private void key(Existing found) {
        List<String> numbers = List.of(table.trait("key").split(",", -1));
        List<String> key = wanted.members(table.id()).stream()
                .filter(column -> numbers.contains(column.trait("number")))
                .map(Definition::name)
                .toList();
        if (!key.isEmpty()
                && found.keys().stream().noneMatch(index -> index.keySet().equals(Set.copyOf(key)))) {
            add(
                    "has no unique index on the source's key",
                    "CREATE UNIQUE INDEX ON " + name
                            + key.stream().map(Sql::name).collect(joining(", ", " (", ");")));
        }
    }

    /** What keeps this role from writing to a table, and from doing only that. */
    static List<Finding> rights(Sql sql, TableName table, Powers powers) {
        Definition bare =
                new Definition("", Kind.TABLE.label(), null, table.schema(), table.table(), Map.of(), List.of());
        Fitting fitting = new Fitting(sql, new Inventory(), bare, powers);
        fitting.rights();
        return fitting.misfits;
    }

    private void rights() {
        String role = Sql.name(powers.role());
        if (!holds(
                "(SELECT bool_and(has_table_privilege(%s, right_)) FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) right_)")) {
            add(
                    "cannot be written by " + powers.role(),
                    "GRANT SELECT, INSERT, UPDATE, DELETE ON " + name + " TO " + role + ";");
        }
        if (holds("row_security_active(%s)")) {
            add("has row security, which would hide rows from " + powers.role(), "ALTER ROLE " + role + " BYPASSRLS;");
        }
        if (!powers.silencesTriggers()
                && holds(
                        "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = %1$s AND tgenabled = 'O') OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = %1$s AND ev_enabled = 'O')")) {
            add("has triggers, rules or foreign keys that would act on replicated rows", powers.remedyForTriggers());
        }
    }
}
