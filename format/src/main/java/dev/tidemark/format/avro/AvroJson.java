package dev.tidemark.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.NumberText;
import dev.tidemark.format.ValueWriter;
import dev.tidemark.format.json.JsonRecordParser;
import dev.tidemark.spi.row.ByteBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.Decoder;
import org.jspecify.annotations.Nullable;

/** Converts between Avro values and JSON. Bytes are base64 there, and a record leaves out its nulls. */
public final class AvroJson {
    private static final ObjectMapper JSON = new ObjectMapper(JsonRecordParser.JSON.copy());
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final byte[] NULL = "null".getBytes(UTF_8);

    private static final String UNWANTED_NULL = "a null that its schema does not allow";

    private AvroJson() {}

    static JsonNode read(Schema schema, Decoder in) throws IOException {
        return tree(new GenericDatumReader<>(schema).read(null, in));
    }

    private static JsonNode tree(@Nullable Object value) {
        if (value instanceof GenericRecord record) {
            ObjectNode object = NODES.objectNode();
            record.getSchema().getFields().stream()
                    .filter(field -> record.get(field.pos()) != null)
                    .forEach(field -> object.set(AvroSchemas.unescape(field.name()), tree(record.get(field.pos()))));
            return object;
        } else if (value instanceof Map<?, ?> map) {
            ObjectNode object = NODES.objectNode();
            map.forEach((name, entry) -> object.set(name.toString(), tree(entry)));
            return object;
        } else if (value instanceof List<?> list) {
            return NODES.arrayNode().addAll(list.stream().map(AvroJson::tree).toList());
        }
        return value instanceof CharSequence text ? NODES.textNode(text.toString()) : JSON.valueToTree(value);
    }

    /** It throws an {@link IllegalArgumentException} or an {@link ArithmeticException} for a value that the schema cannot hold. */
    static void write(Schema schema, JsonNode value, ByteBuilder out) throws IOException {
        boolean isNull = value.isNull() || value.isMissingNode();
        if (isNull && !schema.isNullable()) {
            throw new IllegalArgumentException(UNWANTED_NULL);
        }
        switch (schema.getType()) {
            case NULL -> {}
            case UNION -> {
                int branch = AvroSchemas.branch(schema, isNull);
                AvroBinary.addLong(branch, out);
                write(schema.getTypes().get(branch), value, out);
            }
            case BOOLEAN -> out.add((byte) (value.asBoolean() ? 1 : 0));
            case INT -> AvroBinary.addInt(value.bigIntegerValue().longValueExact(), out);
            case LONG -> AvroBinary.addLong(value.bigIntegerValue().longValueExact(), out);
            case FLOAT -> AvroBinary.addFloat(Float.floatToIntBits(Float.parseFloat(value.asText())), out);
            case DOUBLE -> AvroBinary.addDouble(Double.doubleToLongBits(Double.parseDouble(value.asText())), out);
            case STRING -> AvroBinary.addString(value.asText(), out);
            case BYTES -> AvroBinary.addBytes(value.binaryValue(), out);
            case RECORD -> {
                for (Schema.Field field : schema.getFields()) {
                    write(field.schema(), value.path(AvroSchemas.unescape(field.name())), out);
                }
            }
            case ARRAY, MAP -> writeBlock(schema, value, out);
            case ENUM, FIXED -> throw new IllegalArgumentException("a type that no envelope has");
        }
    }

    private static void writeBlock(Schema schema, JsonNode value, ByteBuilder out) throws IOException {
        if (!value.isEmpty()) {
            AvroBinary.addLong(value.size(), out);
        }
        Iterator<String> names = value.fieldNames();
        for (JsonNode item : value) {
            if (value.isObject()) {
                AvroBinary.addString(names.next(), out);
            }
            write(value.isObject() ? schema.getValueType() : schema.getElementType(), item, out);
        }
        out.add(AvroBinary.NULL);
    }

    /** Writes values that are given as JSON text. The usual ones need no tree. */
    public static ValueWriter writer(Schema type, boolean optional) {
        ValueWriter present = switch (type.getType()) {
            case BOOLEAN -> (data, from, end, out) -> out.add((byte) (data[from] == 't' ? 1 : 0));
            case INT -> (data, from, end, out) -> AvroBinary.addInt(NumberText.unscaled(data, from, end, 0), out);
            case LONG -> (data, from, end, out) -> AvroBinary.addLong(NumberText.unscaled(data, from, end, 0), out);
            case BYTES ->
                (data, from, end, out) -> AvroBinary.addBytes(
                        Base64.getDecoder().decode(Arrays.copyOfRange(data, from + 1, end - 1)), out);
            case STRING ->
                (data, from, end, out) -> {
                    if (hasEscape(data, from, end)) {
                        writeParsed(type, data, from, end, out);
                    } else {
                        AvroBinary.addBytes(data, from + 1, end - 1, out);
                    }
                };
            default -> (data, from, end, out) -> writeParsed(type, data, from, end, out);
        };
        return (data, from, end, out) -> {
            boolean isNull = Arrays.equals(data, from, end, NULL, 0, NULL.length);
            if (optional) {
                AvroBinary.addPresence(!isNull, out);
            } else if (isNull) {
                throw new IllegalArgumentException(UNWANTED_NULL);
            }
            if (!isNull) {
                present.add(data, from, end, out);
            }
        };
    }

    private static boolean hasEscape(byte[] data, int from, int end) {
        for (int at = from; at < end; at++) {
            if (data[at] == '\\') {
                return true;
            }
        }
        return false;
    }

    private static void writeParsed(Schema type, byte[] data, int from, int end, ByteBuilder out) {
        try {
            write(type, JSON.readTree(data, from, end - from), out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
