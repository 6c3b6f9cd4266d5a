package dev.tidemark.mysql.value;

import static dev.tidemark.spi.schema.ColumnType.UNBOUNDED;

import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.ColumnType.Style;
import dev.tidemark.spi.schema.DdlInterpreter;
import dev.tidemark.spi.schema.NativeDdl;
import dev.tidemark.spi.schema.NonPortableValueKind;
import dev.tidemark.spi.schema.TypeSystem;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Maps the types of MySQL and MariaDB to and from the model. */
public final class MysqlTypes implements TypeSystem {
    public static final String ENGINE = "mysql";

    /** Holds any value as its canonical text. */
    public static final MysqlColumnType ANY = new MysqlColumnType("longtext", 0);

    private static final List<Integer> INTEGER_BITS = List.of(8, 16, 24, 32, 64);
    private static final int LONGEST_VARCHAR = 1024;
    private static final int MOST_DIGITS = 65;
    private static final int LARGEST_SCALE = 30;

    @Override
    public String engine() {
        return ENGINE;
    }

    @Override
    public ColumnType parse(String declared, ColumnType portable) {
        return MysqlColumnType.read(MysqlTokenizer.of(declared))
                .map(MysqlTypes::toModel)
                .orElse(portable);
    }

    @Override
    public Set<NonPortableValueKind> specialValues() {
        return Set.of(NonPortableValueKind.ZERO_DATE, NonPortableValueKind.NUL_CHARACTER);
    }

    @Override
    public Optional<String> specialDefault(NativeDdl column) {
        return MysqlTokenizer.of(column.text())
                .after("default")
                .map(rest -> rest.next().value())
                .filter(value -> value.matches("\\d{4}-\\d\\d-\\d\\d.*"));
    }

    public static ColumnType toModel(MysqlColumnType type) {
        return switch (type.family()) {
            case INTEGER ->
                new ColumnType.Int(INTEGER_BITS.get(MysqlColumnType.INTEGERS.indexOf(type.name())), type.unsigned());
            case DECIMAL -> new ColumnType.Decimal(type.size(), type.scale(), type.unsigned());
            case FLOAT -> new ColumnType.Real(32);
            case DOUBLE -> new ColumnType.Real(64);
            case BIT -> new ColumnType.Bits(type.size(), false);
            case YEAR -> ColumnType.Simple.YEAR;
            case DATE -> ColumnType.Simple.DATE;
            case TIME -> new ColumnType.Duration(type.size());
            case DATETIME -> new ColumnType.Timestamp(type.size(), false);
            case TIMESTAMP -> new ColumnType.Timestamp(type.size(), true);
            case TEXT -> new ColumnType.Text(type.capacity(1), style(type));
            case BYTES ->
                type.spatial() || type.name().equals("vector")
                        ? ColumnType.Bytes.ANY.opaque()
                        : new ColumnType.Bytes(type.capacity(1), style(type));
            case ENUM -> new ColumnType.Enumeration(type.labels(), false);
            case SET -> new ColumnType.Enumeration(type.labels(), true);
            case JSON -> new ColumnType.Json(true);
            case UUID -> ColumnType.Simple.UUID;
            case INET -> new ColumnType.Inet(type.name().equals("inet4") ? 4 : 6);
        };
    }

    private static Style style(MysqlColumnType type) {
        return switch (type.name()) {
            case "char" -> Style.TRIMMED;
            case "binary" -> Style.PADDED;
            default -> type.large() ? Style.LARGE : Style.VARYING;
        };
    }

    /** The type that a replica gives to a column of another engine. */
    public static MysqlColumnType fromModel(ColumnType type) {
        return switch (type.kind()) {
            case BOOLEAN -> MysqlColumnType.BOOLEAN;
            case INT -> integer((ColumnType.Int) type);
            case DECIMAL -> decimal((ColumnType.Decimal) type);
            case REAL -> new MysqlColumnType(((ColumnType.Real) type).bits() <= 32 ? "float" : "double", 0);
            case TEXT -> text((ColumnType.Text) type);
            case BYTES -> new MysqlColumnType("longblob", 0);
            case BITS -> bits((ColumnType.Bits) type);
            case YEAR -> new MysqlColumnType("smallint", 0);
            case DATE -> new MysqlColumnType("date", 0);
            case TIME -> ((ColumnType.Time) type).zoned() ? ANY : time("time", ((ColumnType.Time) type).digits());
            case TIMESTAMP -> time("datetime", ((ColumnType.Timestamp) type).digits());
            case UUID -> new MysqlColumnType("char", 36);
            case JSON -> ((ColumnType.Json) type).binary() ? new MysqlColumnType("json", 0) : ANY;
            case MONEY, INTERVAL, DURATION, XML, INET, ENUMERATION, ARRAY, COMPOSITE, OPAQUE -> ANY;
        };
    }

    /** Whether a replica holds a type as one of its own kind, and not merely as text. */
    public static boolean hasCounterpart(ColumnType type) {
        return switch (type.kind()) {
            case TEXT, JSON, TIME, BITS -> true;
            default -> !fromModel(type).equals(ANY);
        };
    }

    private static MysqlColumnType integer(ColumnType.Int type) {
        int rank =
                (int) INTEGER_BITS.stream().filter(bits -> bits < type.bits()).count();
        return rank == INTEGER_BITS.size()
                ? ANY
                : MysqlColumnType.number(MysqlColumnType.INTEGERS.get(rank), type.unsigned(), "");
    }

    private static MysqlColumnType decimal(ColumnType.Decimal type) {
        boolean fits = type.precision() != UNBOUNDED
                && type.precision() <= MOST_DIGITS
                && type.scale() <= Math.min(type.precision(), LARGEST_SCALE);
        int digits = fits ? type.precision() : MOST_DIGITS;
        return type.scale() < 0 ? ANY : MysqlColumnType.decimal(digits, fits ? type.scale() : LARGEST_SCALE, false, "");
    }

    private static MysqlColumnType text(ColumnType.Text type) {
        return type.length() > 0 && type.length() <= LONGEST_VARCHAR
                ? new MysqlColumnType("varchar", (int) type.length())
                : ANY;
    }

    private static MysqlColumnType bits(ColumnType.Bits type) {
        return !type.varying() && type.length() > 0 && type.length() <= Long.SIZE
                ? new MysqlColumnType("bit", type.length())
                : ANY;
    }

    private static MysqlColumnType time(String name, int digits) {
        return new MysqlColumnType(name, Math.min(digits, ColumnType.MICROSECONDS));
    }

    @Override
    public Optional<DdlInterpreter> interpreter() {
        return Optional.of(new MysqlDdlInterpreter());
    }
}
