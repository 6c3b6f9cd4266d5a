package dev.tidemark.iceberg;

import dev.tidemark.format.ScalarType;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.ValueEncoding;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** The Iceberg type of each column. Times of day and UUIDs are strings, since not every engine reads those types. */
final class TypeMapping {
    private final IcebergOptions options;
    private final TableName table;
    private final Column column;

    private TypeMapping(IcebergOptions options, TableName table, Column column) {
        this.options = options;
        this.table = table;
        this.column = column;
    }

    /** Its parts have no ids yet. */
    static Type of(IcebergOptions options, TableName table, Column column) {
        return options.isText(table, column)
                ? Types.StringType.get()
                : new TypeMapping(options, table, column).of(column.type());
    }

    private Type of(ColumnType type) {
        if (type instanceof ColumnType.Array array) {
            return Types.ListType.ofOptional(0, of(array.element()));
        } else if (type instanceof ColumnType.Composite composite
                && !composite.fields().isEmpty()) {
            return Types.StructType.of(composite.fields().stream()
                    .map(field -> Types.NestedField.optional(0, field.name(), of(field.type())))
                    .toList());
        } else if (type.encoding() == ValueEncoding.DECIMAL) {
            return decimal(type);
        }
        ScalarType scalar = ScalarType.of(type);
        return switch (scalar.kind()) {
            case BOOLEAN -> Types.BooleanType.get();
            case INT -> Types.IntegerType.get();
            case LONG -> Types.LongType.get();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case DECIMAL, WIDE_DECIMAL -> Types.DecimalType.of(scalar.precision(), scalar.scale());
            case DATE -> Types.DateType.get();
            case TIMESTAMP -> Types.TimestampType.withoutZone();
            case INSTANT -> Types.TimestampType.withZone();
            case BYTES -> Types.BinaryType.get();
            case TIME, UUID, TEXT, JSON -> Types.StringType.get();
        };
    }

    /** PostgreSQL's scale may be negative, or above the precision. */
    private Type decimal(ColumnType type) {
        int own = IcebergOptions.MOST_DIGITS;
        if (type instanceof ColumnType.Decimal sized && sized.precision() != ColumnType.UNBOUNDED) {
            own = Math.max(0, sized.scale());
            int digits = Math.max(0, sized.precision() - sized.scale()) + own;
            if (digits <= IcebergOptions.MOST_DIGITS) {
                return Types.DecimalType.of(digits, own);
            }
        }
        return Types.DecimalType.of(IcebergOptions.MOST_DIGITS, options.scale(table, column, own));
    }

    /** Whether a field can take another type in place, with the files that it has. */
    static boolean becomes(Type old, Type wanted) {
        return wanted.isPrimitiveType()
                ? TypeUtil.isPromotionAllowed(old, wanted.asPrimitiveType())
                : renumbered(old).equals(renumbered(wanted));
    }

    private static Type renumbered(Type type) {
        return TypeUtil.assignFreshIds(type, new AtomicInteger()::incrementAndGet);
    }
}
