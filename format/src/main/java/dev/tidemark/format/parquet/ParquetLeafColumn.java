package dev.tidemark.format.parquet;

import static java.util.Objects.requireNonNull;

import dev.tidemark.format.ScalarType;
import dev.tidemark.spi.row.ByteBuilder;
import java.util.List;
import java.util.UUID;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** A column without parts. Each row group gives it another of the library's writers or readers. */
final class ParquetLeafColumn extends ParquetColumn {

    private final ScalarType scalar;
    private final PrimitiveTypeName primitive;
    private final List<ParquetLeafColumn> leaves = List.of(this);
    private final ByteBuilder stored = new ByteBuilder(0);
    private final ByteBuilder printed = new ByteBuilder(0);

    @Nullable
    ColumnWriter writer;

    @Nullable
    ColumnReader reader;

    ParquetLeafColumn(String name, ScalarType scalar, int definition) {
        super(name, definition);
        this.scalar = scalar;
        this.primitive = switch (scalar.kind()) {
            case BOOLEAN -> PrimitiveTypeName.BOOLEAN;
            case INT, DATE -> PrimitiveTypeName.INT32;
            case LONG, DECIMAL, TIME, TIMESTAMP, INSTANT -> PrimitiveTypeName.INT64;
            case FLOAT -> PrimitiveTypeName.FLOAT;
            case DOUBLE -> PrimitiveTypeName.DOUBLE;
            case WIDE_DECIMAL, UUID -> PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
            case BYTES, TEXT, JSON -> PrimitiveTypeName.BINARY;
        };
    }

    @Override
    Type type() {
        boolean fixed = primitive == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
        return Types.optional(primitive)
                .length(fixed ? ScalarType.FIXED_BYTES : 0)
                .as(meaning())
                .named(name);
    }

    private @Nullable LogicalTypeAnnotation meaning() {
        return switch (scalar.kind()) {
            case BOOLEAN, INT, LONG, FLOAT, DOUBLE, BYTES -> null;
            case DECIMAL, WIDE_DECIMAL -> LogicalTypeAnnotation.decimalType(scalar.scale(), scalar.precision());
            case DATE -> LogicalTypeAnnotation.dateType();
            case TIME -> LogicalTypeAnnotation.timeType(false, TimeUnit.MICROS);
            case TIMESTAMP, INSTANT ->
                LogicalTypeAnnotation.timestampType(scalar.kind() == ScalarType.Kind.INSTANT, TimeUnit.MICROS);
            case UUID -> LogicalTypeAnnotation.uuidType();
            case TEXT -> LogicalTypeAnnotation.stringType();
            case JSON -> LogicalTypeAnnotation.jsonType();
        };
    }

    @Override
    List<ParquetLeafColumn> leaves() {
        return leaves;
    }

    ColumnReader reader() {
        return requireNonNull(reader);
    }

    @Override
    boolean write(byte[] data, int from, int end, int repetition, boolean dryRun) {
        if (scalar.isVerbatim()) {
            if (!dryRun) {
                requireNonNull(writer)
                        .write(Binary.fromReusedByteArray(data, from, end - from), repetition, definition);
            }
            return true;
        }
        stored.truncate(0);
        scalar.parse().add(data, from, end, stored);
        if (!dryRun) {
            store(requireNonNull(writer), repetition);
        }
        return scalar.isExact(stored, data, from, end, printed);
    }

    private void store(ColumnWriter out, int repetition) {
        switch (primitive) {
            case BOOLEAN -> out.write(number() == 1, repetition, definition);
            case INT32 -> out.write(Math.toIntExact(number()), repetition, definition);
            case INT64 -> out.write(number(), repetition, definition);
            case FLOAT -> out.write(Float.intBitsToFloat((int) number()), repetition, definition);
            case DOUBLE -> out.write(Double.longBitsToDouble(number()), repetition, definition);
            case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 ->
                out.write(Binary.fromReusedByteArray(stored.array(), 0, stored.size()), repetition, definition);
        }
    }

    private long number() {
        return ByteBuilder.longAt(stored.array(), 0);
    }

    @Override
    void writeNull(int repetition, int level) {
        requireNonNull(writer).writeNull(repetition, level);
    }

    @Override
    void readValue(ByteBuilder out) {
        ColumnReader in = reader();
        stored.truncate(0);
        switch (primitive) {
            case BOOLEAN -> stored.addLong(in.getBoolean() ? 1 : 0);
            case INT32 -> stored.addLong(in.getInteger());
            case INT64 -> stored.addLong(in.getLong());
            case FLOAT -> stored.addLong(Float.floatToIntBits(in.getFloat()));
            case DOUBLE -> stored.addLong(Double.doubleToLongBits(in.getDouble()));
            case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 ->
                stored.add(in.getBinary().getBytesUnsafe());
        }
        in.consume();
        scalar.print().add(stored.array(), 0, stored.size(), out);
    }
}
