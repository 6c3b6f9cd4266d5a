package dev.tidemark.lane;

import dev.tidemark.copy.Copier;
import dev.tidemark.copy.TableCopy;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.stamp.LaneClock;
import dev.tidemark.stamp.Stamp;

/** Stamps rows with the lane's clock, selects those that the lane carries, and gathers them into batches. */
final class Stamper implements Copier.Output {
    private final LaneClock clock;
    private final Outbox outbox;
    private final Copier copier;
    private final Roster roster;
    private long changes;

    Stamper(LaneClock clock, Outbox outbox, Copier copier, Roster roster) {
        this.clock = clock;
        this.outbox = outbox;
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
            if (!rows.schema(row).equals(schema)) {
                schema = rows.schema(row);
                name = roster.route(schema, clock.nanos());
                copy = name == null ? null : copier.unfinished(name);
                table = null;
            }
            if (name == null) {
                continue;
            }
            if (rows.op(row) == Op.INVALIDATE) {
                roster.copyAgain(name);
                schema = null;
            } else if (copy == null || copy.admit(transaction, rows, row)) {
                if (table == null) {
                    table = roster.versioned(name, rows.schema(row), new Stamp(clock.nanos(), count));
                }
                batch.add(row, table, clock.nanos(), count);
            }
        }
    }

    @Override
    public void emit(TableName name, Rows rows) {
        ChangeBatch batch = new ChangeBatch(rows);
        Table table = null;
        for (int row = 0; row < rows.size(); row++) {
            int count = clock.nextCount();
            if (table == null || !table.schema().equals(rows.schema(row))) {
                table = roster.versioned(name, rows.schema(row), new Stamp(clock.nanos(), count));
            }
            batch.add(row, table, clock.nanos(), count);
        }
        send(batch);
    }

    void send(ChangeBatch batch) {
        changes += batch.size();
        outbox.send(batch);
    }

    long changes() {
        return changes;
    }
}
