package dev.tidemark.spanner.stream;

import static java.util.stream.Collectors.toMap;

import com.google.protobuf.Value;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Field;
import dev.tidemark.spanner.catalog.Relation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Makes rows of records, as one catalog has their tables. */
final class Decoder {
    /** A change that is not carried still takes its count, so that no stamp depends on what is chosen. */
    private final Map<TableName, Relation> tables;

    private final Selection selection;
    private final Set<Op> kinds;
    private final Map<String, Optional<Plan>> plans = new HashMap<>();

    private record Plan(Relation table, Schema schema, List<Field> fields, Map<String, String> types) {}

    Decoder(Catalog catalog, Selection selection, Set<Op> kinds) {
        this.tables = catalog.byName();
        this.selection = selection;
        this.kinds = kinds;
    }

    private Optional<Plan> plan(String name) {
        return plans.computeIfAbsent(
                name,
                unused -> Optional.ofNullable(tables.get(Relation.nameOf(name)))
                        .filter(table -> selection.matches(table.name())
                                && table.obstacle(selection).isEmpty())
                        .map(table -> new Plan(
                                table,
                                table.schema(selection),
                                table.fieldsOf(table.schema(selection)),
                                table.fields().stream().collect(toMap(Field::name, Field::code)))));
    }

    /** Whether a record suggests that its table has changed. An insert has all columns. */
    boolean doubts(Entry.Changes record) {
        Plan plan = plan(record.table()).orElse(null);
        if (plan == null) {
            TableName name = Relation.nameOf(record.table());
            Relation table = tables.get(name);
            return (table == null || !table.watched()) && selection.matches(name);
        }
        return (record.op() == Op.INSERT
                        && !record.types().keySet().containsAll(plan.types().keySet()))
                || record.types().entrySet().stream()
                        .anyMatch(
                                column -> !column.getValue().equals(plan.types().get(column.getKey()))
                                        && !plan.table().hidden().contains(column.getKey()));
    }

    /** A record may be older than the catalog. What does not fit then belongs to a table or column that is gone. */
    void add(Entry.Changes record, Rows rows) {
        Plan plan = plan(record.table())
                .filter(found -> kinds.contains(record.op())
                        && found.table().key().stream().allMatch(column -> fits(found, record, column)))
                .orElse(null);
        for (Entry.Mod mod : record.mods().get()) {
            if (plan == null) {
                rows.add(Op.INVALIDATE, Schema.NOWHERE, Rows.NONE, Rows.NONE);
            } else if (record.op() == Op.DELETE) {
                rows.add(
                        Op.DELETE,
                        plan.schema(),
                        pack(plan, record, mod.before(), Tuple.ABSENT, rows.data()),
                        Rows.NONE);
            } else {
                rows.add(
                        record.op(),
                        plan.schema(),
                        before(plan, record, mod, rows.data()),
                        pack(
                                plan,
                                record,
                                mod.after(),
                                record.op() == Op.INSERT ? Tuple.NULL : Tuple.ABSENT,
                                rows.data()));
            }
        }
    }

    private static boolean fits(Plan plan, Entry.Changes record, String column) {
        return Objects.equals(plan.types().get(column), record.types().get(column));
    }

    /** Old values are those of the columns that were written. The others are as in the new row, if the record has that. */
    private static int before(Plan plan, Entry.Changes record, Entry.Mod mod, Bytes out) {
        if (record.op() != Op.UPDATE || !record.whole()) {
            return Rows.NONE;
        }
        mod.after().forEach(mod.before()::putIfAbsent);
        return pack(plan, record, mod.before(), Tuple.ABSENT, out);
    }

    private static int pack(Plan plan, Entry.Changes record, Map<String, Value> values, int missing, Bytes out) {
        int offset = out.size();
        for (Field field : plan.fields()) {
            Value value = values.get(field.name());
            if (value == null || !fits(plan, record, field.name())) {
                out.addInt(missing);
            } else if (value.hasNullValue() && plan.table().key().contains(field.name())) {
                throw plan.table().nullInKey();
            } else {
                field.add(value, out);
            }
        }
        return offset;
    }
}
