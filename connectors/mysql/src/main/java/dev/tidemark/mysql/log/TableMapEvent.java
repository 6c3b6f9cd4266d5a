package dev.tidemark.mysql.log;

import static dev.tidemark.mysql.value.MysqlNumberFormatter.decimalBytes;

import dev.tidemark.mysql.catalog.MysqlColumn;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.MysqlTimeFormatter;
import dev.tidemark.mysql.value.UnreadableChangeException;
import dev.tidemark.mysql.wire.PacketCursor;
import dev.tidemark.spi.schema.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the log says of a table before its rows: each column's name and type, and the key. */
record TableMapEvent(List<Logged> columns, Set<String> key) {
    static final String ROW_END = "row_end";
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
    private static final int COMPRESSED_BLOB = 140;
    private static final int COMPRESSED_VARCHAR = 141;
    private static final String SETTING =
            "SET GLOBAL binlog_row_metadata = FULL; and keep it so in the server's configuration.";

    /**
     * One column.
     *
     * @param length the most bytes of a string, or else how many hold a value
     * @param prefix how many bytes give a value's length, or 0 if that is fixed
     */
    record Logged(String name, MysqlColumnType type, String collation, int length, int prefix, boolean compressed) {}

    /**
     * Where the column is that tells a system-versioned table's current rows from its history, or -1. Without a definition that names one, it
     * is the hidden one.
     */
    int rowEnd(@Nullable MysqlTable table) {
        List<String> names = columns.stream().map(Logged::name).toList();
        boolean hidden = (table != null && table.known())
                ? table.field(ROW_END).isEmpty()
                : (key.contains(ROW_END) && names.contains("row_start"));
        return Stream.ofNullable(table)
                .flatMap(own -> own.fields().stream())
                .filter(field -> field.is(MysqlColumn.Flag.ROW_END))
                .map(field -> names.indexOf(field.name()))
                .findFirst()
                .orElse(hidden ? names.indexOf(ROW_END) : -1);
    }

    static TableName name(byte[] event) {
        return name(PacketCursor.of(event, BinlogEvent.HEADER + 8));
    }

    private static TableName name(PacketCursor in) {
        String schema = in.text(in.packed());
        in.skip(1);
        String table = in.text(in.packed());
        in.skip(1);
        return new TableName(schema, table);
    }

    static TableMapEvent of(byte[] event, MysqlCharsets charsets, boolean maria) {
        return UnreadableChangeException.guard(() -> read(event, charsets, maria));
    }

    private static TableMapEvent read(byte[] event, MysqlCharsets charsets, boolean maria) {
        PacketCursor in = PacketCursor.of(event, BinlogEvent.HEADER + 8);
        var unused = name(in);
        int count = (int) in.packed();
        PacketCursor codes = in.slice(count);
        PacketCursor metadata = in.slice(in.packed());
        in.skip((count + 7) / 8);
        Map<Integer, PacketCursor> fields = new HashMap<>();
        while (in.hasMore()) {
            fields.put(in.u8(), in.slice(in.packed()));
        }
        if (!fields.containsKey(NAMES)) {
            throw new UnreadableChangeException("is logged without its columns' names", SETTING);
        }
        ColumnReader reader = new ColumnReader(metadata, fields, charsets, maria);
        List<Logged> columns =
                Stream.generate(() -> reader.next(codes.u8())).limit(count).toList();
        Set<String> key = new HashSet<>();
        for (PacketCursor parts = reader.field(fields.containsKey(KEY) ? KEY : PREFIXED_KEY); parts.hasMore(); ) {
            key.add(columns.get((int) parts.packed()).name());
            if (!fields.containsKey(KEY)) {
                parts.packed();
            }
        }
        return new TableMapEvent(columns, key);
    }

    /** Reads one column after another from the types' metadata and the optional fields. Each lists only the columns that it concerns. */
    private static final class ColumnReader {
        private final PacketCursor metadata;
        private final Map<Integer, PacketCursor> fields;
        private final MysqlCharsets charsets;
        private final boolean maria;
        private final Supplier<String> texts;
        private final Supplier<String> labelled;
        private int numbers;
        private String name = "";

        ColumnReader(PacketCursor metadata, Map<Integer, PacketCursor> fields, MysqlCharsets charsets, boolean maria) {
            this.metadata = metadata;
            this.fields = fields;
            this.charsets = charsets;
            this.maria = maria;
            this.texts = collations(field(COMMON_CHARSET), field(CHARSETS));
            this.labelled = collations(field(COMMON_LABEL_CHARSET), field(LABEL_CHARSETS));
        }

        PacketCursor field(int kind) {
            return fields.getOrDefault(kind, new PacketCursor());
        }

        /** Either the common one followed by its exceptions, or one for each column. */
        private Supplier<String> collations(PacketCursor common, PacketCursor each) {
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

        /** {@code code} is the server's number for the column's type. */
        Logged next(int code) {
            name = field(NAMES).text(field(NAMES).packed());
            return switch (code) {
                case 1 -> number("tinyint", 1);
                case 2 -> number("smallint", 2);
                case 9 -> number("mediumint", 3);
                case 3 -> number("int", 4);
                case 8 -> number("bigint", 8);
                case 4 -> number("float", metadata.u8());
                case 5 -> number("double", metadata.u8());
                case 246 -> decimal(metadata.u8(), metadata.u8());
                case 16 -> bit(metadata.u8() + 8 * metadata.u8());
                case 13 -> {
                    var unused = unsigned();
                    yield fixed(new MysqlColumnType("year", 0), 1);
                }
                case 10 -> fixed(new MysqlColumnType("date", 0), 3);
                case 19 -> time("time", 3);
                case 17 -> time("timestamp", 4);
                case 18 -> time("datetime", 5);
                case 245 -> large("json", "");
                case 255 -> large("geometry", maria ? texts.get() : "");
                case 242 -> large("vector", texts.get());
                case 254 -> string(metadata.u8(), metadata.u8());
                case 15, COMPRESSED_VARCHAR -> text("varchar", (int) metadata.little(2), code == COMPRESSED_VARCHAR);
                case 252, COMPRESSED_BLOB -> blob(metadata.u8(), code == COMPRESSED_BLOB);
                default ->
                    throw new UnreadableChangeException(
                            "has the column " + name + " of the type number " + code + ", which Tidemark does not know",
                            "Rebuild the table with ALTER TABLE … FORCE, or leave it out with `exclude_tables`.");
            };
        }

        private boolean unsigned() {
            PacketCursor signs = field(SIGNS);
            int place = numbers++;
            return (signs.data[Objects.checkIndex(signs.at + place / 8, signs.end)] & 0x80 >> place % 8) != 0;
        }

        private Logged fixed(MysqlColumnType type, int bytes) {
            return new Logged(name, type, "", bytes, 0, false);
        }

        private Logged number(String type, int bytes) {
            return fixed(MysqlColumnType.number(type, unsigned(), ""), bytes);
        }

        private Logged decimal(int digits, int scale) {
            return fixed(MysqlColumnType.decimal(digits, scale, unsigned(), ""), decimalBytes(digits, scale));
        }

        private Logged bit(int bits) {
            return fixed(new MysqlColumnType("bit", bits), (bits + 7) / 8);
        }

        private Logged time(String type, int wholeBytes) {
            int digits = metadata.u8();
            return fixed(new MysqlColumnType(type, digits), wholeBytes + MysqlTimeFormatter.fractionBytes(digits));
        }

        private Logged large(String type, String collation) {
            return new Logged(name, new MysqlColumnType(type, 0), collation, 0, metadata.u8(), false);
        }

        /** Two bits of the real type are flipped for the high bits of the length. */
        private Logged string(int real, int low) {
            return switch (real) {
                case 247 -> labels("enum", low, field(ENUM_LABELS));
                case 248 -> labels("set", low, field(SET_LABELS));
                default -> text("char", low | (~real & 0x30) << 4, false);
            };
        }

        private Logged text(String kind, int bytes, boolean compressed) {
            String collation = texts.get();
            int size = (compressed ? bytes - 1 : bytes) / charsets.width(collation);
            MysqlColumnType type = new MysqlColumnType(kind, size).in(collation);
            return new Logged(name, type, collation, bytes, bytes > 255 ? 2 : 1, compressed);
        }

        private Logged blob(int prefix, boolean compressed) {
            String collation = texts.get();
            MysqlColumnType type = new MysqlColumnType(MysqlColumnType.TEXTS.get(prefix - 1), 0);
            return new Logged(name, type.in(collation), collation, 0, prefix, compressed);
        }

        private Logged labels(String kind, int bytes, PacketCursor in) {
            String collation = labelled.get();
            Supplier<String> label = () -> charsets.transcoder(collation).read(in, in.packed());
            List<String> labels = Stream.generate(label).limit(in.packed()).toList();
            return new Logged(name, new MysqlColumnType(kind, 0, 0, false, labels, ""), collation, bytes, 0, false);
        }
    }
}
