package dev.tidemark.format.avro;

import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.schema.Column;
import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;
import org.apache.avro.io.Decoder;

/** A composite, as a record. */
final class AvroRecordColumn extends AvroColumn {
    private final List<AvroColumn> parts;
    private final ArrayElementParser parser = new ArrayElementParser();

    AvroRecordColumn(String name, List<Column> fields, List<AvroColumn> parts) {
        super(AvroSchemas.record(name, fields(fields, parts)));
        this.parts = parts;
    }

    @Override
    boolean writeValue(byte[] data, int from, int end, ByteBuilder out) {
        boolean exact = true;
        int at = from + 1;
        for (AvroColumn part : parts) {
            int next = parser.read(data, at, end, ',', ')');
            exact &= part.writePart(next == at, parser, out);
            at = next + 1;
        }
        if (at != end) {
            throw new IllegalArgumentException("the type has gained or lost a field");
        }
        return exact;
    }

    @Override
    void readValue(Decoder in, ByteBuilder out) throws IOException {
        StringJoiner text = new StringJoiner(",", "(", ")");
        for (AvroColumn part : parts) {
            text.add(ArrayElementParser.field(part.readPart(in)));
        }
        out.add(text.toString());
    }
}
