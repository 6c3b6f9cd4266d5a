package dev.tidemark.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.format.NumberText;
import dev.tidemark.format.ScalarType;
import dev.tidemark.format.TimeText;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Rule;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.FloatFormatter;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.NonPortableValueKind;
import dev.tidemark.spi.schema.ValueEncoding;
import dev.tidemark.spi.spill.ExternalGrouper;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A value without parts. One that Iceberg cannot hold follows the rules that hold across engines (P8). */
final class ScalarCodec implements ValueCodec {
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final Pattern NANOSECONDS = Pattern.compile("\\.\\d{7}");
    private static final byte[] YEAR_ZERO = "0000".getBytes(UTF_8);

    private final Type stored;
    private final Type.TypeID kind;
    private final ScalarType scalar;
    private final PipelineConfig rules;
    /** Whether it is a decimal whose zeros at the end may not be the source's. It is printed without, so that equal keys are alike. */
    private final boolean rescaled;

    private final boolean hasNanoseconds;
    private final ByteBuilder bytes = new ByteBuilder(0);

    ScalarCodec(ColumnType source, Type stored, PipelineConfig rules) {
        this.stored = stored;
        this.kind = stored.typeId();
        this.scalar = ScalarType.of(source);
        this.rules = rules;
        this.rescaled = source.encoding() == ValueEncoding.DECIMAL
                && !(stored instanceof Types.DecimalType decimal
                        && source instanceof ColumnType.Decimal sized
                        && sized.precision() != ColumnType.UNBOUNDED
                        && sized.scale() == decimal.scale());
        this.hasNanoseconds = source instanceof ColumnType.Timestamp time && time.digits() > ColumnType.MICROSECONDS;
    }

    @Override
    public @Nullable Object parse(byte[] data, int from, int end) {
        return switch (kind) {
            case STRING -> new Utf8(Arrays.copyOfRange(data, from, end));
            case BOOLEAN -> data[from] == 't';
            case INTEGER -> Math.toIntExact(number(data, from, end));
            case LONG -> number(data, from, end);
            case FLOAT -> Float.intBitsToFloat((int) number(data, from, end));
            case DOUBLE -> Double.longBitsToDouble(number(data, from, end));
            case DECIMAL -> decimal(data, from, end, (Types.DecimalType) stored);
            case DATE, TIMESTAMP -> time(data, from, end);
            default -> {
                ByteBuilder binary = new ByteBuilder((end - from) / 2);
                scalar.parse().add(data, from, end, binary);
                yield ByteBuffer.wrap(binary.array(), 0, binary.size());
            }
        };
    }

    private long number(byte[] data, int from, int end) {
        bytes.truncate(0);
        scalar.parse().add(data, from, end, bytes);
        return ByteBuilder.longAt(bytes.array(), 0);
    }

    private Rule rule(PipelineOption<Rule> option, NonPortableValueKind value) {
        Rule rule = rules.get(option);
        if (rule == Rule.STOP) {
            throw new Unfit(value.description, "`" + option.key() + "` to " + value.rules);
        }
        return rule;
    }

    private @Nullable Object nonFinite() {
        var unused = rule(PipelineOption.NON_FINITE, NonPortableValueKind.NON_FINITE);
        return null;
    }

    private @Nullable Object decimal(byte[] data, int from, int end, Types.DecimalType type) {
        if (data[end - 1] > '9') {
            return nonFinite();
        }
        try {
            BigDecimal value = end - from + type.scale() <= NumberText.LONG_DIGITS
                    ? BigDecimal.valueOf(NumberText.unscaled(data, from, end, type.scale()), type.scale())
                    : new BigDecimal(new String(data, from, end - from, UTF_8)).setScale(type.scale());
            if (value.precision() <= type.precision()) {
                return value;
            }
        } catch (ArithmeticException wouldBeRounded) {
            // It is refused as one that is too large is.
        }
        throw new Unfit("a number with too many digits before or after its point", "");
    }

    private @Nullable Object time(byte[] data, int from, int end) {
        if (TimeText.isInfinite(data, end)) {
            return nonFinite();
        } else if (hasNanoseconds
                && NANOSECONDS
                        .matcher(new String(data, from, end - from, UTF_8))
                        .find()) {
            var unused = rule(PipelineOption.NANOSECONDS, NonPortableValueKind.NANOSECONDS);
        }
        try {
            if (!Arrays.equals(data, from, from + YEAR_ZERO.length, YEAR_ZERO, 0, YEAR_ZERO.length)) {
                return boxed(number(data, from, end));
            }
        } catch (ArithmeticException e) {
            throw new Unfit("a time that is too far from 1970", "");
        } catch (DateTimeException notInTheCalendar) {
            // Nor is the year 0.
        }
        boolean isNull = rule(PipelineOption.ZERO_DATES, NonPortableValueKind.ZERO_DATE) == Rule.NULL;
        return isNull ? null : boxed(FIRST_DAY * unitsPerDay());
    }

    private long unitsPerDay() {
        return kind == Type.TypeID.DATE ? 1 : TimeText.DAY;
    }

    private Object boxed(long time) {
        return kind == Type.TypeID.DATE ? (Object) Math.toIntExact(time) : (Object) time;
    }

    @Override
    public void print(Object value, ByteBuilder out) {
        switch (kind) {
            case STRING -> {
                String text = value.toString();
                out.add(
                        rescaled && text.contains(".")
                                ? new BigDecimal(text).stripTrailingZeros().toPlainString()
                                : text);
            }
            case BOOLEAN -> out.add((Boolean) value ? 't' : 'f');
            case INTEGER, LONG -> NumberText.addLong(((Number) value).longValue(), out);
            case FLOAT -> out.add(FloatFormatter.text((Float) value));
            case DOUBLE -> out.add(FloatFormatter.text((Double) value));
            case DECIMAL ->
                out.add((rescaled ? ((BigDecimal) value).stripTrailingZeros() : (BigDecimal) value).toPlainString());
            case DATE, TIMESTAMP -> printTime(((Number) value).longValue(), out);
            default -> {
                byte[] binary = ExternalGrouper.bytes((ByteBuffer) value);
                scalar.print().add(binary, 0, binary.length, out);
            }
        }
    }

    /** ISO 8601 has its own way with years before 1 and after 9999. */
    private void printTime(long time, ByteBuilder out) {
        int start = out.size();
        bytes.truncate(0);
        bytes.addLong(time);
        scalar.print().add(bytes.array(), 0, Long.BYTES, out);
        long day = Math.floorDiv(time, unitsPerDay());
        if (day < FIRST_DAY || day > LAST_DAY) {
            String iso = new String(out.array(), start, out.size() - start, UTF_8);
            int year = LocalDate.ofEpochDay(day).getYear();
            out.truncate(start);
            out.add(String.format(
                    Locale.ROOT,
                    "%04d%s%s",
                    year < 1 ? 1 - year : year,
                    iso.substring(iso.indexOf('-', 1)),
                    year < 1 ? " BC" : ""));
        }
    }
}
