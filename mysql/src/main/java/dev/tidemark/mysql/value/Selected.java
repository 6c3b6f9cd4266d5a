package dev.tidemark.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Tuple;
import java.util.List;
import java.util.UUID;

/** How a query asks for a column, and how the answer becomes canonical. */
public record Selected(String expression, Transcoder reader) {
    /** {@code text} reads the column's character set. */
    public static Selected of(String column, ColumnType type, Transcoder text) {
        String name = Sql.name(column);
        int digits = type.roundsTo();
        return switch (type.family()) {
            case INTEGER, DECIMAL ->
                new Selected(type.display().endsWith("zerofill") ? name + " + 0" : name, Transcoder.NONE);
            case YEAR -> new Selected(name + " + 0", Transcoder.NONE);
            // The server shows only six digits of a float, but all of a double.
            case FLOAT ->
                new Selected(
                        name + " + 0e0",
                        (data, from, length, out) ->
                                Numbers.addFloat((float) Numbers.shown(number(data, from, length), digits), out));
            case DOUBLE ->
                new Selected(
                        name + " * 1e0",
                        (data, from, length, out) ->
                                Numbers.addDouble(Numbers.shown(number(data, from, length), digits), out));
            case BIT ->
                new Selected(
                        name + " + 0",
                        (data, from, length, out) -> Numbers.addBits(
                                Long.parseUnsignedLong(new String(data, from, length, UTF_8)), type.size(), out));
            case DATE, JSON, UUID, INET -> new Selected(name, Transcoder.NONE);
            case TIME, DATETIME, TIMESTAMP ->
                new Selected(name, (data, from, length, out) -> Times.addText(data, from, length, type, out));
            case TEXT, ENUM, SET -> new Selected(name, text);
            case BYTES -> new Selected(name, (data, from, length, out) -> Numbers.addBytes(data, from, length, 0, out));
        };
    }

    private static double number(byte[] data, int from, int length) {
        return Double.parseDouble(new String(data, from, length, UTF_8));
    }

    /** Packs the next values of a query's row, and returns where they start. */
    public static int pack(Cursor row, List<Selected> columns, Bytes out) {
        int offset = out.size();
        for (int column = 0; column < columns.size(); column++) {
            long length = row.packed();
            int start = out.size();
            out.addInt(Tuple.NULL);
            if (length >= 0) {
                columns.get(column).reader.add(row.data, row.skip(length), (int) length, out);
                out.setInt(start, out.size() - start - Integer.BYTES);
            }
        }
        return offset;
    }
}
