package dev.tidemark.format.avro;

import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import java.io.IOException;
import java.util.Arrays;
import java.util.StringJoiner;
import org.apache.avro.Schema;
import org.apache.avro.io.Decoder;

/** An array of one dimension. It has no place for bounds. */
final class AvroArrayColumn extends AvroColumn {
    private final AvroColumn element;
    private final char delimiter;
    private final ArrayElementParser parser = new ArrayElementParser();

    AvroArrayColumn(AvroColumn element, char delimiter) {
        super(Schema.createArray(AvroSchemas.nullable(element.schema)));
        this.element = element;
        this.delimiter = delimiter;
    }

    @Override
    boolean writeValue(byte[] data, int from, int end, ByteBuilder out) {
        int first = ArrayElementParser.firstElement(data, from);
        if (data[first] == '{') {
            throw new IllegalArgumentException("an array of several dimensions");
        }
        boolean exact = first == from + 1;
        int count = 0;
        int start = out.size();
        for (int at = first; at < end - 1; count++) {
            int next = parser.read(data, at, end, delimiter, '}');
            exact &= element.writePart(ArrayElementParser.isNull(data, at, next), parser, out);
            at = next + 1;
        }
        if (count > 0) {
            byte[] elements = Arrays.copyOfRange(out.array(), start, out.size());
            out.truncate(start);
            AvroBinary.addLong(count, out);
            out.add(elements);
        }
        out.add(AvroBinary.NULL);
        return exact;
    }

    @Override
    void readValue(Decoder in, ByteBuilder out) throws IOException {
        StringJoiner text = new StringJoiner(Character.toString(delimiter), "{", "}");
        for (long left = in.readArrayStart(); left > 0; left = left > 1 ? left - 1 : in.arrayNext()) {
            text.add(ArrayElementParser.element(element.readPart(in), delimiter));
        }
        out.add(text.toString());
    }
}
