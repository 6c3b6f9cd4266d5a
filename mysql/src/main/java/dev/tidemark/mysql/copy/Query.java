package dev.tidemark.mysql.copy;

import static java.util.stream.Collectors.joining;

import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.Selected;
import dev.tidemark.mysql.value.Unreadable;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.source.Range;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.TableReader.Chunk;
import dev.tidemark.task.Pool;
import java.util.List;

/** The query for a table's rows. */
final class Query {
    final Schema schema;
    private final Relation table;
    private final List<Selected> columns;

    Query(Relation table, Selection selection, Charsets charsets) {
        this.table = table;
        this.schema = table.schema(selection);
        this.columns = table.chosen(selection).stream()
                .map(field -> Selected.of(field.name(), field.type(), charsets.transcoder(field.collation())))
                .toList();
    }

    /** The start of a query for the rows, with some more columns after theirs. */
    String select(String more) {
        return columns.stream()
                .map(Selected::expression)
                .collect(joining(", ", "SELECT ", more + " FROM " + Sql.name(table.name())));
    }

    void add(Cursor row, Rows rows) {
        try {
            rows.add(Op.INSERT, schema, Rows.NONE, Selected.pack(row, columns, rows.data()));
        } catch (Unreadable e) {
            throw e.inRowOf(table.name());
        }
    }

    /** The start of a keyed range. */
    Chunk chunk(Pool<Sql> pool, Range range, int most, int bytes, Snapshot snapshot) {
        KeyRanges key = new KeyRanges(table);
        Rows rows = new Rows((int) Math.min(bytes, 256L * most));
        Bytes last = new Bytes(64);
        Sql sql = pool.take();
        boolean drained = false;
        try {
            sql.open(select(", " + key.columns()) + key.clauses(range) + " LIMIT " + most);
            Cursor row = sql.nextRow();
            for (; row != null && (rows.size() == 0 || rows.data().size() < bytes); row = sql.nextRow()) {
                add(row, rows);
                last.truncate(0);
                last.add(row.data, row.at, row.end - row.at);
            }
            drained = row == null;
        } finally {
            if (drained) {
                pool.giveBack(sql);
            } else {
                pool.drop(sql);
            }
        }
        boolean ended = range.kind() == Range.Kind.POINT || (drained && rows.size() < most);
        return new Chunk(schema, rows, snapshot, ended ? null : range.after(key.bound(Cursor.of(last.array(), 0))));
    }
}
