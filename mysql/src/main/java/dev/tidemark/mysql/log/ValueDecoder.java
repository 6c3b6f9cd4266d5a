package dev.tidemark.mysql.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.mysql.value.BinaryJson;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.value.FieldType;
import dev.tidemark.mysql.value.Numbers;
import dev.tidemark.mysql.value.Times;
import dev.tidemark.mysql.value.Transcoder;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.row.Bytes;
import java.util.Arrays;
import java.util.UUID;

/** Turns one column's values from the log's form into the canonical one. */
final class ValueDecoder {
    private final Family family;
    private final ColumnType type;
    private final int length;
    private final int digits;
    /** How many bytes give a value's length, or 0 if that is fixed. */
    private final int prefix;

    private final boolean compressed;
    private final boolean padded;
    private final Transcoder text;
    private final byte[][] labels;
    private final BinaryJson json = new BinaryJson();
    private final Cursor value = new Cursor();

    /** {@code defined} is the type in the catalog, which knows of some that the log shows as plain bytes. */
    ValueDecoder(TableMap.Logged column, ColumnType defined, Charsets charsets) {
        boolean disguised = defined.family() == Family.UUID || defined.family() == Family.INET;
        this.type = column.type();
        this.family = disguised ? defined.family() : type.family();
        this.length = column.length();
        this.digits = defined.roundsTo();
        this.prefix = switch (column.code()) {
            case FieldType.STRING, FieldType.VARCHAR, FieldType.COMPRESSED_VARCHAR -> length > 255 ? 2 : 1;
            case FieldType.BLOB, FieldType.COMPRESSED_BLOB, FieldType.JSON, FieldType.GEOMETRY, FieldType.VECTOR ->
                length;
            default -> 0;
        };
        this.compressed = column.code() == FieldType.COMPRESSED_BLOB || column.code() == FieldType.COMPRESSED_VARCHAR;
        this.padded = column.code() == FieldType.STRING;
        this.text = charsets.transcoder(column.collation());
        this.labels = type.labels().stream().map(label -> label.getBytes(UTF_8)).toArray(byte[][]::new);
    }

    boolean isJson() {
        return family == Family.JSON;
    }

    /** Passes a value, and returns its bytes until the next call. */
    Cursor take(Cursor in) {
        return value.wrap(in.data, in.skip(prefix == 0 ? length : in.little(prefix)), in.at);
    }

    void add(Cursor row, Bytes out) {
        Cursor in = take(row);
        if (compressed && in.hasMore()) {
            in = in.peek() == 0 ? in.wrap(in.data, in.at + 1, in.end) : Event.inflate(in);
        }
        int size = in.end - in.at;
        switch (family) {
            case INTEGER -> {
                if (type.unsigned()) {
                    Numbers.addUnsigned(in.little(size), out);
                } else {
                    Numbers.addSigned(in.little(size) << (64 - 8 * size) >> (64 - 8 * size), out);
                }
            }
            case TEXT -> text.add(in.data, in.at, size, out);
            case DECIMAL -> Numbers.addDecimal(in, type.size(), type.scale(), out);
            case FLOAT ->
                Numbers.addFloat((float) Numbers.shown(Float.intBitsToFloat((int) in.little(4)), digits), out);
            case DOUBLE -> Numbers.addDouble(Numbers.shown(Double.longBitsToDouble(in.little(8)), digits), out);
            case BIT -> Numbers.addBits(in.big(size), type.size(), out);
            case YEAR -> Numbers.addUnsigned(in.peek() == 0 ? 0 : 1900 + in.peek(), out);
            case DATE -> Times.addDate(in, out);
            case TIME -> Times.addTime(in, type.size(), out);
            case DATETIME -> Times.addDateTime(in, type.size(), out);
            case TIMESTAMP -> Times.addTimestamp(in, type.size(), out);
            case BYTES -> Numbers.addBytes(in.data, in.at, size, padded ? length : 0, out);
            case ENUM -> addLabel((int) in.little(size), out);
            case SET -> addLabels(in.little(size), out);
            case JSON -> json.add(in.data, in.at, size, out);
            case UUID -> Numbers.addUuid(whole(in), out);
            case INET -> Numbers.addAddress(whole(in), out);
        }
    }

    /** The log leaves trailing zeros out. */
    private byte[] whole(Cursor in) {
        return Arrays.copyOf(Arrays.copyOfRange(in.data, in.at, in.end), length);
    }

    /** 0 stands for a value that was not among the labels, and reads as the empty text. */
    private void addLabel(int number, Bytes out) {
        if (number > 0) {
            out.add(labels[number - 1]);
        }
    }

    private void addLabels(long bits, Bytes out) {
        int start = out.size();
        for (long left = bits; left != 0; left &= left - 1) {
            if (out.size() > start) {
                out.add(',');
            }
            out.add(labels[Long.numberOfTrailingZeros(left)]);
        }
    }
}
