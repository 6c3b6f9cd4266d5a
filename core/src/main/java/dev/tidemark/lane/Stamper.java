package dev.tidemark.lane;

import dev.tidemark.copy.Copier;
import dev.tidemark.copy.TableCopy;
import dev.tidemark.merge.Gate;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Cascade;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.stamp.LaneClock;
import dev.tidemark.stamp.Stamp;
import org.jspecify.annotations.Nullable;

/** Stamps rows with the lane's clock, selects those that the lane carries, and gathers them into batches. */
final class Stamper implements Copier.Output {
    private final LaneClock clock;
    private final Gate gate;
    private final Copier copier;
    private final Roster roster;
    private final Selection selection;
    private long changes;

    Stamper(LaneClock clock, Gate gate, Copier copier, Roster roster, Selection selection) {
        this.selection = selection;
        this.clock = clock;
        this.gate = gate;
        this.copier = copier;
        this.roster = roster;
    }

    /** Adds some rows of one logged transaction to a batch. All are counted, so that no stamp depends on selection. */
    void stamp(long transaction, int from, int to, ChangeBatch batch) {
        Rows rows = batch.rows();
        Schema schema = null;
        TableName name = null;
        TableCopy copy = null;
        Table table = null;
        for (int row = from; row < to; row++) {
            int count = clock.nextCount();
            Cascade cascade = rows.schema(row).cascade();
            if (cascade != null) {
                Table referring = roster.cascade(cascade, rows.hasAfter(row), transaction);
                if (referring != null) {
                    batch.add(row, referring, clock.nanos(), count);
                }
                schema = null;
                continue;
            }
            if (!rows.schema(row).equals(schema)) {
                schema = rows.schema(row);
                name = roster.route(schema, clock.nanos());
                name = name == null || escapedItsRules(name, schema) ? null : name;
                copy = name == null ? null : copier.unfinished(name);
                table = null;
            }
            if (name == null) {
                continue;
            }
            Op op = rows.op(row);
            if (op == Op.INVALIDATE || (op == Op.TRUNCATE_PART && copy != null)) {
                roster.copyAgain(name);
                schema = null;
            } else if (copy == null || copy.admit(transaction, rows, row)) {
                table = table == null
                        ? roster.table(name, op, rows.schema(row), new Stamp(clock.nanos(), count))
                        : table;
                if (table == null) {
                    schema = null;
                } else {
                    add(batch, row, table, count);
                }
            }
        }
    }

    @Override
    public void emit(TableName name, Rows rows) {
        ChangeBatch batch = new ChangeBatch(rows, true);
        Table table = null;
        for (int row = 0; row < rows.size(); row++) {
            int count = clock.nextCount();
            if (table == null || !table.schema().equals(rows.schema(row))) {
                table = rows.isRow(row) && escapedItsRules(name, rows.schema(row))
                        ? null
                        : roster.table(name, rows.op(row), rows.schema(row), new Stamp(clock.nanos(), count));
            }
            if (table == null) {
                return;
            } else if (rows.op(row) == Op.TRUNCATE_PART) {
                roster.copyAgain(name);
                return;
            }
            add(batch, row, table, count);
        }
        gate.send(batch, true);
    }

    @Override
    public Copier.@Nullable Grant reserve(TableName name, Schema schema, int rows) {
        int count = clock.nextCount();
        Table table = escapedItsRules(name, schema)
                ? null
                : roster.table(name, Op.INSERT, schema, new Stamp(clock.nanos(), count));
        if (table == null) {
            return null;
        }
        ChangeBatch notice = new ChangeBatch(Rows.of(Op.REDEFINE, schema), true);
        add(notice, 0, table, count);
        gate.send(notice, true);
        changes += rows;
        return new Copier.Grant(table, clock.reserve(rows));
    }

    /** Rows are filtered and masked by the name that they bear, which may not be their table's. A new copy then takes their place. */
    private boolean escapedItsRules(TableName name, Schema rows) {
        boolean escaped =
                !name.equals(rows.name()) && !selection.siftings(name).equals(selection.siftings(rows.name()));
        if (escaped && !copier.awaitsClearing(name)) {
            roster.copyAgain(name);
        }
        return escaped;
    }

    private void add(ChangeBatch batch, int row, Table table, int count) {
        batch.add(row, table, clock.nanos(), count);
        changes += batch.rows().hasAfter(row) || batch.rows().hasBefore(row) ? 1 : 0;
    }

    /** How many rows it has handed on. */
    long changes() {
        return changes;
    }
}
