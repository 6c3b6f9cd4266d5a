package dev.tidemark.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.FloatFormatter;
import dev.tidemark.spi.schema.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;

/**
 * How a binary format stores a type without parts. A stored value is given as its bytes, or as a long if it is a number or a boolean.
 *
 * @param precision of a decimal, as is the {@code scale}
 * @param parse makes the stored value of canonical text, and throws if there is none
 * @param print does the opposite
 */
public record ScalarType(Kind kind, int precision, int scale, ValueWriter parse, ValueWriter print) {
    /** The length of a wide decimal and of a UUID. */
    public static final int FIXED_BYTES = 16;

    public static final ScalarType TEXT = text(Kind.TEXT);
    private static final int MOST_DIGITS = 38;
    private static final int DATE_LENGTH = "2026-03-14".length();
    private static final int TIMESTAMP_LENGTH = "2026-03-14 09:26:53".length();

    /** Times are in microseconds. */
    public enum Kind {
        BOOLEAN,
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        DECIMAL,
        /** One with more digits than a long holds. */
        WIDE_DECIMAL,
        DATE,
        TIME,
        TIMESTAMP,
        INSTANT,
        UUID,
        BYTES,
        TEXT,
        JSON
    }

    private interface LongParser {
        long parse(byte[] data, int from, int end);
    }

    private interface LongPrinter {
        void print(long value, ByteBuilder out);
    }

    private ScalarType(Kind kind, ValueWriter parse, ValueWriter print) {
        this(kind, 0, 0, parse, print);
    }

    public static ScalarType of(ColumnType type) {
        return switch (type.encoding()) {
            case BOOLEAN ->
                number(Kind.BOOLEAN, (data, from, end) -> data[from] == 't' ? 1 : 0, ScalarType::printBoolean);
            case INTEGER -> integer(type);
            case DECIMAL -> type instanceof ColumnType.Decimal sized ? decimal(sized.precision(), sized.scale()) : TEXT;
            case FLOAT -> real(type instanceof ColumnType.Real sized && sized.bits() <= Float.SIZE);
            case TEXT -> timeOrUuid(type);
            case BYTES -> new ScalarType(Kind.BYTES, ScalarType::parseBytes, ScalarType::printBytes);
            case DATE -> number(Kind.DATE, ScalarType::parseDate, TimeText::addDate);
            case TIMESTAMP -> timestamp(Kind.TIMESTAMP, "");
            case INSTANT -> timestamp(Kind.INSTANT, "+00");
            case JSON -> text(Kind.JSON);
            case ARRAY, COMPOSITE -> TEXT;
        };
    }

    /** Whether the stored value is the text itself. */
    public boolean isVerbatim() {
        return kind == Kind.TEXT || kind == Kind.JSON;
    }

    /** Whether a stored value gives back the text that it was made of. */
    public boolean isExact(ByteBuilder stored, byte[] text, int from, int end, ByteBuilder scratch) {
        if (isPlain(text, from, end)) {
            return true;
        }
        scratch.truncate(0);
        print.add(stored.array(), 0, stored.size(), scratch);
        return Arrays.equals(text, from, end, scratch.array(), 0, scratch.size());
    }

    /** Whether a text that could be parsed is in the form that is printed. That spares most values the printing. */
    private boolean isPlain(byte[] text, int from, int end) {
        int first = text[from] == '-' ? from + 1 : from;
        return switch (kind) {
            case BOOLEAN, BYTES, TEXT, JSON -> true;
            case INT, LONG -> text[first] != '0';
            case DECIMAL -> text[first] != '0' && scale > 0 && end - scale - 1 > first && text[end - scale - 1] == '.';
            case DATE -> end - from == DATE_LENGTH && text[from + 4] == '-';
            case TIMESTAMP, INSTANT -> isPlainTime(text, from, kind == Kind.INSTANT ? end - "+00".length() : end, end);
            case FLOAT, DOUBLE, WIDE_DECIMAL, TIME, UUID -> false;
        };
    }

    /** Its year has four digits, and its fraction has up to six, of which the last is no zero. */
    private static boolean isPlainTime(byte[] text, int from, int zone, int end) {
        int fraction = zone - from - TIMESTAMP_LENGTH - 1;
        return fraction >= -1
                && fraction <= ColumnType.MICROSECONDS
                && text[from + 4] == '-'
                && text[end - 1] <= '9'
                && (fraction < 0 || text[zone - 1] != '0');
    }

    private static ScalarType text(Kind kind) {
        return new ScalarType(kind, ValueWriter.VERBATIM, ValueWriter.VERBATIM);
    }

    private static ScalarType number(Kind kind, LongParser parser, LongPrinter printer) {
        return new ScalarType(
                kind,
                (data, from, end, out) -> out.addLong(parser.parse(data, from, end)),
                (data, from, end, out) -> printer.print(ByteBuilder.longAt(data, from), out));
    }

    private static void printBoolean(long value, ByteBuilder out) {
        out.add(value == 1 ? 't' : 'f');
    }

    private static ScalarType integer(ColumnType type) {
        int unsized = type == ColumnType.Simple.YEAR ? Short.SIZE : Long.SIZE;
        int bits = type instanceof ColumnType.Int sized ? sized.bits() + (sized.unsigned() ? 1 : 0) : unsized;
        LongParser parser = (data, from, end) -> NumberText.unscaled(data, from, end, 0);
        return bits > Long.SIZE
                ? decimal(20, 0)
                : number(bits <= Integer.SIZE ? Kind.INT : Kind.LONG, parser, NumberText::addLong);
    }

    /** Text, without a precision and a scale that query engines have. */
    private static ScalarType decimal(int precision, int scale) {
        if (precision <= 0 || precision > MOST_DIGITS || scale < 0 || scale > precision) {
            return TEXT;
        }
        ScalarType sized = precision <= NumberText.LONG_DIGITS
                ? number(
                        Kind.DECIMAL,
                        (data, from, end) -> NumberText.unscaled(data, from, end, scale),
                        (value, out) -> NumberText.addDecimal(value, scale, out))
                : new ScalarType(
                        Kind.WIDE_DECIMAL,
                        (data, from, end, out) -> parseWide(data, from, end, scale, out),
                        (data, from, end, out) -> printWide(data, from, scale, out));
        return new ScalarType(sized.kind, precision, scale, sized.parse, sized.print);
    }

    private static void parseWide(byte[] data, int from, int end, int scale, ByteBuilder out) {
        if (end - from + scale <= NumberText.LONG_DIGITS) {
            long value = NumberText.unscaled(data, from, end, scale);
            out.addLong(value < 0 ? -1 : 0);
            out.addLong(value);
        } else {
            BigDecimal number = new BigDecimal(new String(data, from, end - from, UTF_8));
            BigInteger value = number.setScale(scale).unscaledValue();
            out.addLong(value.shiftRight(Long.SIZE).longValueExact());
            out.addLong(value.longValue());
        }
    }

    private static void printWide(byte[] data, int from, int scale, ByteBuilder out) {
        long low = ByteBuilder.longAt(data, from + Long.BYTES);
        if (ByteBuilder.longAt(data, from) == (low < 0 ? -1 : 0) && scale <= NumberText.LONG_DIGITS) {
            NumberText.addDecimal(low, scale, out);
        } else {
            out.add(new BigDecimal(new BigInteger(data, from, FIXED_BYTES), scale).toPlainString());
        }
    }

    /** The long holds the number's bits. */
    private static ScalarType real(boolean single) {
        LongParser parser = (data, from, end) -> {
            String text = new String(data, from, end - from, UTF_8);
            return single
                    ? Float.floatToIntBits(NumberInput.parseFloat(text, true))
                    : Double.doubleToLongBits(NumberInput.parseDouble(text, true));
        };
        return single
                ? number(
                        Kind.FLOAT,
                        parser,
                        (bits, out) -> out.add(FloatFormatter.text(Float.intBitsToFloat((int) bits))))
                : number(
                        Kind.DOUBLE,
                        parser,
                        (bits, out) -> out.add(FloatFormatter.text(Double.longBitsToDouble(bits))));
    }

    /** A dash may come before a pair of hex digits, as in a UUID. */
    private static void parseBytes(byte[] data, int from, int end, ByteBuilder out) {
        for (int at = data[from] == '\\' ? from + 2 : from; at + 1 < end; at += 2) {
            at += data[at] == '-' ? 1 : 0;
            out.add((byte) (HexFormat.fromHexDigit(data[at]) << 4 | HexFormat.fromHexDigit(data[at + 1])));
        }
    }

    private static void printBytes(byte[] data, int from, int end, ByteBuilder out) {
        out.add('\\');
        out.add('x');
        for (int at = from; at < end; at++) {
            out.add(HexFormat.of().toHighHexDigit(data[at]));
            out.add(HexFormat.of().toLowHexDigit(data[at]));
        }
    }

    private static ScalarType timeOrUuid(ColumnType type) {
        if (type instanceof ColumnType.Time time && !time.zoned()) {
            LongParser parser =
                    (data, from, end) -> ChronoField.MICRO_OF_DAY.checkValidValue(TimeText.micros(data, from, end));
            return number(Kind.TIME, parser, TimeText::addTime);
        }
        ValueWriter print = (data, from, end, out) -> out.add(
                new UUID(ByteBuilder.longAt(data, from), ByteBuilder.longAt(data, from + Long.BYTES)).toString());
        return type == ColumnType.Simple.UUID ? new ScalarType(Kind.UUID, ScalarType::parseBytes, print) : TEXT;
    }

    private static long parseDate(byte[] data, int from, int end) {
        return TimeText.isInfinite(data, end)
                ? infinite(data[from], Integer.MAX_VALUE)
                : TimeText.epochDay(data, from, end);
    }

    private static long parseTimestamp(byte[] data, int from, int end) {
        return TimeText.isInfinite(data, end)
                ? infinite(data[from], Long.MAX_VALUE)
                : TimeText.epochMicros(data, from, end);
    }

    private static ScalarType timestamp(Kind kind, String zone) {
        byte[] suffix = zone.getBytes(UTF_8);
        return number(kind, ScalarType::parseTimestamp, (micros, out) -> {
            TimeText.addDate(Math.floorDiv(micros, TimeText.DAY), out);
            out.add(' ');
            TimeText.addTime(Math.floorMod(micros, TimeText.DAY), out);
            out.add(suffix);
        });
    }

    /** DuckDB takes these numbers for the infinities, and in any engine they compare as those would. */
    private static long infinite(byte first, long largest) {
        return first == '-' ? -largest : largest;
    }
}
