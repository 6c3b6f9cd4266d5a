package dev.tidemark.mysql.log;

import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.value.FieldType;
import dev.tidemark.mysql.value.Numbers;
import dev.tidemark.mysql.value.Times;
import dev.tidemark.mysql.value.Unreadable;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.row.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the log says of a table before its rows: each column's name and type, and the key. */
record TableMap(List<Logged> columns, Set<String> key) {
    private static final int SIGNS = 1;
    private static final int COMMON_CHARSET = 2;
    private static final int CHARSETS = 3;
    private static final int NAMES = 4;
    private static final int SET_LABELS = 5;
    private static final int ENUM_LABELS = 6;
    private static final int KEY = 8;
    private static final int PREFIXED_KEY = 9;
    private static final int COMMON_LABEL_CHARSET = 10;
    private static final int LABEL_CHARSETS = 11;
    private static final String SETTING =
            "SET GLOBAL binlog_row_metadata = FULL; and keep it so in the server's configuration.";

    /**
     * One column.
     *
     * @param code see {@link FieldType}
     * @param length the most bytes of a string, or else how many hold a value or its length
     */
    record Logged(String name, int code, int length, ColumnType type, String collation) {}

    private record Raw(int code, int first, int second) {}

    static TableName name(byte[] event) {
        return name(Cursor.of(event, Event.HEADER + 8));
    }

    private static TableName name(Cursor in) {
        String schema = in.text(in.packed());
        in.skip(1);
        String table = in.text(in.packed());
        in.skip(1);
        return new TableName(schema, table);
    }

    static TableMap of(byte[] event, Charsets charsets, boolean maria) {
        return Unreadable.guard(() -> read(event, charsets, maria));
    }

    private static TableMap read(byte[] event, Charsets charsets, boolean maria) {
        Cursor in = Cursor.of(event, Event.HEADER + 8);
        var unused = name(in);
        int count = (int) in.packed();
        Cursor codes = in.slice(count);
        Cursor metadata = in.slice(in.packed());
        in.skip((count + 7) / 8);
        List<Raw> raw =
                Stream.generate(() -> raw(codes.u8(), metadata)).limit(count).toList();
        Map<Integer, Cursor> fields = new HashMap<>();
        while (in.hasMore()) {
            fields.put(in.u8(), in.slice(in.packed()));
        }
        if (!fields.containsKey(NAMES)) {
            throw new Unreadable("is logged without its columns' names", SETTING);
        }
        Details details = new Details(kind -> fields.getOrDefault(kind, new Cursor()), charsets, maria);
        List<Logged> columns = raw.stream().map(details::next).toList();
        Set<String> key = new HashSet<>();
        for (Cursor parts = details.field(fields.containsKey(KEY) ? KEY : PREFIXED_KEY); parts.hasMore(); ) {
            key.add(columns.get((int) parts.packed()).name());
            if (!fields.containsKey(KEY)) {
                parts.packed();
            }
        }
        return new TableMap(columns, key);
    }

    private static Raw raw(int code, Cursor metadata) {
        return switch (code) {
            case FieldType.FLOAT,
                    FieldType.DOUBLE,
                    FieldType.TIMESTAMP,
                    FieldType.DATETIME,
                    FieldType.TIME,
                    FieldType.BLOB,
                    FieldType.COMPRESSED_BLOB,
                    FieldType.JSON,
                    FieldType.GEOMETRY,
                    FieldType.VECTOR -> new Raw(code, metadata.u8(), 0);
            case FieldType.VARCHAR, FieldType.COMPRESSED_VARCHAR -> new Raw(code, (int) metadata.little(2), 0);
            case FieldType.BIT, FieldType.DECIMAL -> new Raw(code, metadata.u8(), metadata.u8());
            case FieldType.STRING -> {
                // The real type, in which two bits are flipped for the high bits of the length.
                int real = metadata.u8();
                yield new Raw(real | 0x30, metadata.u8() | (~real & 0x30) << 4, 0);
            }
            default -> new Raw(code, 0, 0);
        };
    }

    /** The optional fields. Each lists only the columns that it concerns. */
    private static final class Details {
        private final IntFunction<Cursor> fields;
        private final Charsets charsets;
        private final boolean maria;
        private final Supplier<String> texts;
        private final Supplier<String> labelled;
        private int numbers;

        Details(IntFunction<Cursor> fields, Charsets charsets, boolean maria) {
            this.fields = fields;
            this.charsets = charsets;
            this.maria = maria;
            this.texts = collations(field(COMMON_CHARSET), field(CHARSETS));
            this.labelled = collations(field(COMMON_LABEL_CHARSET), field(LABEL_CHARSETS));
        }

        Cursor field(int kind) {
            return fields.apply(kind);
        }

        /** Either the common one followed by its exceptions, or one for each column. */
        private Supplier<String> collations(Cursor common, Cursor each) {
            if (!common.hasMore()) {
                return () -> charsets.collation((int) each.packed());
            }
            long usual = common.packed();
            Map<Long, Long> exceptions = new HashMap<>();
            while (common.hasMore()) {
                exceptions.put(common.packed(), common.packed());
            }
            Iterator<Long> places = Stream.iterate(0L, place -> place + 1).iterator();
            return () -> charsets.collation(
                    exceptions.getOrDefault(places.next(), usual).intValue());
        }

        Logged next(Raw raw) {
            Cursor names = field(NAMES);
            String name = names.text(names.packed());
            return switch (raw.code()) {
                case FieldType.TINY -> number(name, raw, "tinyint", 1);
                case FieldType.SHORT -> number(name, raw, "smallint", 2);
                case FieldType.INT24 -> number(name, raw, "mediumint", 3);
                case FieldType.LONG -> number(name, raw, "int", 4);
                case FieldType.LONGLONG -> number(name, raw, "bigint", 8);
                case FieldType.FLOAT -> number(name, raw, "float", 4);
                case FieldType.DOUBLE -> number(name, raw, "double", 8);
                case FieldType.DECIMAL ->
                    new Logged(
                            name,
                            raw.code(),
                            Numbers.decimalBytes(raw.first(), raw.second()),
                            new ColumnType("decimal", raw.first(), raw.second(), unsigned(), List.of(), ""),
                            "");
                case FieldType.YEAR -> {
                    var unused = unsigned();
                    yield plain(name, raw, "year", 0, 1);
                }
                case FieldType.BIT ->
                    plain(name, raw, "bit", 8 * raw.second() + raw.first(), raw.second() + (raw.first() + 7) / 8);
                case FieldType.DATE -> plain(name, raw, "date", 0, 3);
                case FieldType.TIME -> plain(name, raw, "time", raw.first(), 3 + Times.fractionBytes(raw.first()));
                case FieldType.TIMESTAMP ->
                    plain(name, raw, "timestamp", raw.first(), 4 + Times.fractionBytes(raw.first()));
                case FieldType.DATETIME ->
                    plain(name, raw, "datetime", raw.first(), 5 + Times.fractionBytes(raw.first()));
                case FieldType.JSON -> plain(name, raw, "json", 0, raw.first());
                case FieldType.GEOMETRY, FieldType.VECTOR -> {
                    var unused = maria || raw.code() == FieldType.VECTOR ? texts.get() : "";
                    yield plain(name, raw, raw.code() == FieldType.VECTOR ? "vector" : "geometry", 0, raw.first());
                }
                case FieldType.ENUM -> labels(name, raw, "enum", field(ENUM_LABELS));
                case FieldType.SET -> labels(name, raw, "set", field(SET_LABELS));
                case FieldType.STRING -> text(name, raw, "char", raw.first());
                case FieldType.VARCHAR -> text(name, raw, "varchar", raw.first());
                case FieldType.COMPRESSED_VARCHAR -> text(name, raw, "varchar", raw.first() - 1);
                case FieldType.BLOB, FieldType.COMPRESSED_BLOB ->
                    text(name, raw, ColumnType.TEXTS.get(raw.first() - 1), 0);
                default ->
                    throw new Unreadable(
                            "has the column " + name + " of the type number " + raw.code()
                                    + ", which Tidemark does not know",
                            "Rebuild the table with ALTER TABLE … FORCE, or leave it out with `exclude_tables`.");
            };
        }

        private boolean unsigned() {
            Cursor signs = field(SIGNS);
            int place = numbers++;
            return (signs.data[Objects.checkIndex(signs.at + place / 8, signs.end)] & 0x80 >> place % 8) != 0;
        }

        private Logged number(String name, Raw raw, String type, int bytes) {
            return new Logged(name, raw.code(), bytes, new ColumnType(type, 0, 0, unsigned(), List.of(), ""), "");
        }

        private static Logged plain(String name, Raw raw, String type, int size, int bytes) {
            return new Logged(name, raw.code(), bytes, new ColumnType(type, size), "");
        }

        private Logged text(String name, Raw raw, String kind, int bytes) {
            String collation = texts.get();
            ColumnType type = new ColumnType(kind, bytes / charsets.width(collation));
            return new Logged(
                    name,
                    raw.code(),
                    raw.first(),
                    collation.equals(Charsets.BINARY) ? type.asBytes() : type,
                    collation);
        }

        private Logged labels(String name, Raw raw, String kind, Cursor in) {
            String collation = labelled.get();
            long count = in.packed();
            List<String> labels = Stream.generate(
                            () -> charsets.transcoder(collation).read(in, in.packed()))
                    .limit(count)
                    .toList();
            return new Logged(name, raw.code(), raw.first(), new ColumnType(kind, 0, 0, false, labels, ""), collation);
        }
    }
}
