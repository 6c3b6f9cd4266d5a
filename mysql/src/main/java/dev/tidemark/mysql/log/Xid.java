package dev.tidemark.mysql.log;

import dev.tidemark.mysql.wire.Cursor;
import java.util.HexFormat;

/** The ids of XA transactions. */
public final class Xid {
    private Xid() {}

    /** As the log's statements spell one, in lower case. */
    public static String of(Cursor global, Cursor branch, long format) {
        HexFormat hex = HexFormat.of();
        return "x'" + hex.formatHex(global.data, global.at, global.end) + "',x'"
                + hex.formatHex(branch.data, branch.at, branch.end) + "'," + format;
    }
}
