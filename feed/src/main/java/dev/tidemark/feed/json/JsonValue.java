package dev.tidemark.feed.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.ValueType;

/** Writes values of one logical type, given in canonical form, as JSON. */
interface JsonValue {
    byte[] NULL = "null".getBytes(UTF_8);

    /** Returns false if the JSON does not tell exactly which value this was. */
    boolean add(byte[] data, int from, int end, Bytes out);

    static JsonValue of(ValueType type) {
        if (type instanceof ValueType.Array array) {
            return new JsonArray(array);
        } else if (type instanceof ValueType.Composite composite) {
            return new JsonComposite(composite);
        }
        return switch ((ValueType.Scalar) type) {
            case BOOLEAN -> JsonScalar.BOOLEAN;
            case INTEGER, DECIMAL, FLOAT -> JsonScalar.NUMBER;
            case TEXT, BYTES, DATE -> JsonScalar.STRING;
            case TIMESTAMP, INSTANT -> JsonScalar.TIME;
            case JSON -> JsonScalar.DOCUMENT;
        };
    }
}
