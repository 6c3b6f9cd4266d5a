package dev.tidemark.format.avro;

import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.io.Decoder;
import org.jspecify.annotations.Nullable;

/** Writes and reads one optional column, or a part of one. Its values come and go as canonical text. One thread uses it at a time. */
abstract sealed class AvroColumn permits AvroScalarColumn, AvroArrayColumn, AvroRecordColumn {
    final Schema schema;

    AvroColumn(Schema schema) {
        this.schema = schema;
    }

    /** The {@code path} is the namespace of a record within it. */
    static AvroColumn of(ColumnType type, String path) {
        if (type instanceof ColumnType.Array array) {
            return new AvroArrayColumn(of(array.element(), path), array.delimiter());
        } else if (type instanceof ColumnType.Composite composite
                && !composite.fields().isEmpty()) {
            return new AvroRecordColumn(path + ".Fields", composite.fields(), of(composite.fields(), path));
        }
        return AvroScalarColumn.of(type);
    }

    static List<AvroColumn> of(List<Column> columns, String path) {
        return columns.stream()
                .map(column -> of(column.type(), path + "." + AvroSchemas.escape(column.name())))
                .toList();
    }

    static Stream<Schema.Field> fields(List<Column> columns, List<AvroColumn> types) {
        return IntStream.range(0, columns.size())
                .mapToObj(place -> AvroSchemas.optional(columns.get(place).name(), types.get(place).schema));
    }

    /** Returns whether the value will be read back as the same text. It throws if Avro has no form for the value. */
    abstract boolean writeValue(byte[] data, int from, int end, ByteBuilder out);

    abstract void readValue(Decoder in, ByteBuilder out) throws IOException;

    /** Writes a row's value, and returns whether it will be read back as the same text. One that has no form is written as null. */
    final boolean write(Tuple row, int column, ByteBuilder out) {
        int length = row.length(column);
        int start = out.size();
        try {
            if (length >= 0) {
                out.add(AvroBinary.PRESENT);
                return writeValue(row.data(), row.start(column), row.start(column) + length, out);
            }
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException noForm) {
            // The caller keeps its text.
            out.truncate(start);
        }
        out.add(AvroBinary.NULL);
        return length < 0;
    }

    /** Writes the element or the field that a parser has read last. */
    final boolean writePart(boolean isNull, ArrayElementParser parser, ByteBuilder out) {
        return !AvroBinary.addPresence(!isNull, out)
                || writeValue(parser.text().array(), 0, parser.text().size(), out);
    }

    /** Packs the next value as a {@link Tuple} holds it. */
    final void read(Decoder in, ByteBuilder out) throws IOException {
        int at = out.size();
        out.addInt(Tuple.NULL);
        if (in.readIndex() != 0) {
            readValue(in, out);
            out.setInt(at, out.size() - at - Integer.BYTES);
        }
    }

    final @Nullable String readPart(Decoder in) throws IOException {
        if (in.readIndex() == 0) {
            return null;
        }
        ByteBuilder text = new ByteBuilder(16);
        readValue(in, text);
        return text.toString();
    }
}
