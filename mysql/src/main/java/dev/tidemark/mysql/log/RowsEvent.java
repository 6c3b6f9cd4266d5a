package dev.tidemark.mysql.log;

import dev.tidemark.mysql.value.Unreadable;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.row.Op;

/** An event with rows of one table: a header, which columns its images have, and the images. */
final class RowsEvent {
    private static final int UNCHECKED_KEYS = 2;
    private static final int LOGS_CASCADES = 16;

    final Op op;
    final long tableId;
    private final byte[] event;
    private final int flags;

    RowsEvent(byte[] event, Op op) {
        Cursor in = Event.body(event);
        this.event = event;
        this.op = op;
        this.tableId = in.little(6);
        this.flags = (int) in.little(2);
    }

    /** Whether foreign keys have acted on other rows without the log saying so. MySQL 9.6 and later may log that. */
    boolean hidesCascades(boolean maria) {
        return op != Op.INSERT && (flags & (UNCHECKED_KEYS | (maria ? 0 : LOGS_CASCADES))) == 0;
    }

    boolean hasJsonDiffs() {
        return Event.type(event) == Event.PARTIAL_UPDATE;
    }

    /** Fails unless they hold every column. */
    Cursor images() {
        int type = Event.type(event);
        Cursor in = Cursor.of(event, Event.HEADER + 8);
        if (Event.hasExtraHeader(type)) {
            in.skip(in.little(2) - 2);
        }
        long columns = in.packed();
        for (int image = 0; image < (op == Op.UPDATE ? 2 : 1); image++) {
            for (long left = columns; left > 0; left -= 8) {
                int all = (1 << Math.min(left, 8)) - 1;
                if ((in.u8() & all) != all) {
                    throw new Unreadable(
                            "is logged with only some of its columns",
                            "Keep binlog_row_image = FULL, in every session.");
                }
            }
        }
        return Event.isCompressed(type) ? Event.inflate(in) : in;
    }
}
