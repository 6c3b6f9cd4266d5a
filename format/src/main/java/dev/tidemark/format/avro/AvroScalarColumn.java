package dev.tidemark.format.avro;

import dev.tidemark.format.ScalarType;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.schema.ColumnType;
import java.io.IOException;
import java.util.UUID;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.Decoder;
import org.apache.avro.util.Utf8;

/** A column without parts. */
final class AvroScalarColumn extends AvroColumn {
    private final ScalarType scalar;
    private final ByteBuilder stored = new ByteBuilder(0);
    private final ByteBuilder printed = new ByteBuilder(0);
    private final Utf8 bytes = new Utf8();

    private AvroScalarColumn(Schema schema, ScalarType scalar) {
        super(schema);
        this.scalar = scalar;
    }

    static AvroScalarColumn of(ColumnType type) {
        ScalarType scalar = ScalarType.of(type);
        Schema schema = switch (scalar.kind()) {
            case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
            case INT -> Schema.create(Schema.Type.INT);
            case LONG -> Schema.create(Schema.Type.LONG);
            case FLOAT -> Schema.create(Schema.Type.FLOAT);
            case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
            case DECIMAL, WIDE_DECIMAL ->
                logical(LogicalTypes.decimal(scalar.precision(), scalar.scale()), Schema.Type.BYTES);
            case DATE -> logical(LogicalTypes.date(), Schema.Type.INT);
            case TIME -> logical(LogicalTypes.timeMicros(), Schema.Type.LONG);
            case TIMESTAMP -> logical(LogicalTypes.localTimestampMicros(), Schema.Type.LONG);
            case INSTANT -> logical(LogicalTypes.timestampMicros(), Schema.Type.LONG);
            case UUID -> logical(LogicalTypes.uuid(), Schema.Type.STRING);
            case BYTES -> Schema.create(Schema.Type.BYTES);
            case TEXT, JSON -> AvroSchemas.STRING;
        };
        return new AvroScalarColumn(schema, schema.getType() == Schema.Type.STRING ? ScalarType.TEXT : scalar);
    }

    private static Schema logical(LogicalType meaning, Schema.Type stored) {
        return meaning.addToSchema(Schema.create(stored));
    }

    @Override
    boolean writeValue(byte[] data, int from, int end, ByteBuilder out) {
        if (scalar.isVerbatim()) {
            AvroBinary.addBytes(data, from, end, out);
            return true;
        } else if (scalar.kind() == ScalarType.Kind.BYTES) {
            // Two hex digits for each follow the \x.
            AvroBinary.addLong((end - from) / 2 - 1, out);
            scalar.parse().add(data, from, end, out);
            return true;
        }
        stored.truncate(0);
        scalar.parse().add(data, from, end, stored);
        switch (scalar.kind()) {
            case BOOLEAN -> out.add((byte) number());
            case INT, DATE -> AvroBinary.addInt(number(), out);
            case LONG, TIME, TIMESTAMP, INSTANT -> AvroBinary.addLong(number(), out);
            case FLOAT -> AvroBinary.addFloat((int) number(), out);
            case DOUBLE -> AvroBinary.addDouble(number(), out);
            case DECIMAL, WIDE_DECIMAL -> AvroBinary.addBytes(stored.array(), signBytes(), stored.size(), out);
            case BYTES, UUID, TEXT, JSON -> throw new IllegalStateException("written as it is");
        }
        return scalar.isExact(stored, data, from, end, printed);
    }

    private long number() {
        return ByteBuilder.longAt(stored.array(), 0);
    }

    /** How many bytes at the start of a number only repeat its sign. */
    private int signBytes() {
        int count = 0;
        while (count < stored.size() - 1 && stored.array()[count] == stored.array()[count + 1] >> 7) {
            count++;
        }
        return count;
    }

    @Override
    void readValue(Decoder in, ByteBuilder out) throws IOException {
        stored.truncate(0);
        switch (scalar.kind()) {
            case BOOLEAN -> stored.addLong(in.readBoolean() ? 1 : 0);
            case INT, DATE, LONG, TIME, TIMESTAMP, INSTANT -> stored.addLong(in.readLong());
            case FLOAT -> stored.addLong(Float.floatToIntBits(in.readFloat()));
            case DOUBLE -> stored.addLong(Double.doubleToLongBits(in.readDouble()));
            case DECIMAL -> readBytes(in, Long.BYTES);
            case WIDE_DECIMAL -> readBytes(in, ScalarType.FIXED_BYTES);
            case BYTES, UUID, TEXT, JSON -> readBytes(in, 0);
        }
        scalar.print().add(stored.array(), 0, stored.size(), out);
    }

    /** A number's sign is repeated up to a {@code width}. */
    private void readBytes(Decoder in, int width) throws IOException {
        in.readString(bytes);
        while (stored.size() + bytes.getByteLength() < width) {
            stored.add((byte) (bytes.getBytes()[0] >> 7));
        }
        stored.add(bytes.getBytes(), 0, bytes.getByteLength());
    }
}
