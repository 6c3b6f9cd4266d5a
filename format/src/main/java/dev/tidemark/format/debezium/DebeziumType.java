package dev.tidemark.format.debezium;

import static dev.tidemark.format.ValueWriter.ofStrings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.MessageEnvelope;
import dev.tidemark.format.ValueWriter;
import dev.tidemark.format.json.JsonStringWriter;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.ValueEncoding;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;

/**
 * A column as Debezium has it by default.
 *
 * @param value writes a value, given in its canonical form, as JSON
 * @param placeholder stands for a large value that an update has left as it was
 */
record DebeziumType(ObjectNode schema, ValueWriter value, String placeholder) {
    private static final String UNAVAILABLE = "__debezium_unavailable_value";
    private static final ValueWriter QUOTED = JsonStringWriter::add;
    private static final ColumnType.Decimal MONEY = new ColumnType.Decimal(19, 2, false);
    private static final ColumnType.Decimal ANY_DECIMAL = new ColumnType.Decimal(ColumnType.UNBOUNDED, 0, false);

    /** A value that has no form. The message is the remedy. */
    static final class UnsupportedValue extends RuntimeException {
        private static final long serialVersionUID = 1;

        UnsupportedValue(String remedy) {
            super(remedy);
        }
    }

    /** Where Debezium has no placeholder, it writes null, which a consumer would take for the new value. */
    String unchanged() {
        if (placeholder.equals("null") || placeholder.equals("[null]")) {
            throw new UnsupportedValue(
                    "The log has left this large value out of an update. " + MessageEnvelope.WHOLE_ROWS);
        }
        return placeholder;
    }

    /** Whether a value is a string of its canonical text. */
    boolean isPlainText() {
        return value.equals(QUOTED);
    }

    /** Whether Debezium's connector for MySQL would read it, and not the one for PostgreSQL. */
    static boolean isMysql(Column column) {
        return column.engine().equals("mysql");
    }

    static DebeziumType of(String type, String name, ValueWriter value) {
        ObjectNode schema = JsonNodeFactory.instance.objectNode().put("type", type);
        if (!name.isEmpty()) {
            schema.put("name", name.contains("connect") ? name : "io.debezium." + name)
                    .put("version", 1);
        }
        String binary = type.equals("bytes") ? base64(UNAVAILABLE.getBytes(UTF_8)) : "null";
        return new DebeziumType(schema, value, type.equals("string") ? JsonStringWriter.quote(UNAVAILABLE) : binary);
    }

    static DebeziumType of(Column column, DebeziumOptions options) {
        // The model has no sign for such a number, but consumers know this type as a double, and keys are hashed as
        // such.
        return of(column.declared().equals("float unsigned") ? new ColumnType.Real(64) : column.type(), options);
    }

    /** An opaque type, such as a domain, gets the widest form of its encoding. */
    private static DebeziumType of(ColumnType type, DebeziumOptions options) {
        DebeziumTimes times = new DebeziumTimes(type, options.zeroDates());
        return switch (type.encoding()) {
            case BOOLEAN -> flag("t");
            case INTEGER -> integer(type);
            case FLOAT -> real(type instanceof ColumnType.Real real && real.bits() <= Float.SIZE);
            case DECIMAL -> decimal(type instanceof ColumnType.Decimal sized ? sized : ANY_DECIMAL, options);
            case BYTES ->
                of("bytes", "", ofStrings(text -> base64(HexFormat.of().parseHex(text, 2, text.length()))));
            case DATE -> times.date();
            case TIMESTAMP -> times.timestamp();
            case INSTANT -> times.instant();
            case JSON -> string("data.Json");
            case ARRAY -> array((ColumnType.Array) type, options);
            case TEXT, COMPOSITE ->
                switch (type.kind()) {
                    case TIME, DURATION -> times.time();
                    case INTERVAL -> DebeziumTimes.interval();
                    case UUID -> string("data.Uuid");
                    case XML -> string("data.Xml");
                    case MONEY -> money(decimal(MONEY, options));
                    case BITS ->
                        ((ColumnType.Bits) type).length() == 1
                                ? flag("1")
                                : of("bytes", "data.Bits", ofStrings(DebeziumType::bits));
                    default -> string("");
                };
        };
    }

    private static DebeziumType string(String name) {
        return of("string", name, QUOTED);
    }

    private static DebeziumType flag(String set) {
        return of("boolean", "", ofStrings(text -> Boolean.toString(text.equals(set))));
    }

    private static DebeziumType integer(ColumnType type) {
        if (type == ColumnType.Simple.YEAR) {
            return of("int32", "time.Year", ValueWriter.VERBATIM);
        }
        int bits = type instanceof ColumnType.Int sized ? sized.bits() + (sized.unsigned() ? 1 : 0) : Long.SIZE;
        return of(bits <= 8 ? "int8" : bits <= 16 ? "int16" : bits <= 32 ? "int32" : "int64", "", ValueWriter.VERBATIM);
    }

    private static DebeziumType real(boolean single) {
        return of(single ? "float" : "double", "", ofStrings(DebeziumType::number));
    }

    private static DebeziumType money(DebeziumType amount) {
        return new DebeziumType(
                amount.schema, ofStrings(text -> amount.value.apply(text.replaceAll("[$,]", ""))), "null");
    }

    /** The lowest byte comes first. */
    private static String bits(String digits) {
        byte[] bytes = new byte[(digits.length() + 7) / 8];
        for (int bit = 0; bit < digits.length(); bit++) {
            bytes[bit / 8] |= (byte) ((digits.charAt(digits.length() - 1 - bit) - '0') << (bit % 8));
        }
        return base64(bytes);
    }

    private static String base64(byte[] bytes) {
        return '"' + Base64.getEncoder().encodeToString(bytes) + '"';
    }

    private static boolean isFinite(String text) {
        return Character.isDigit(text.charAt(text.length() - 1));
    }

    private static String number(String text) {
        return isFinite(text) ? text : '"' + text + '"';
    }

    private static DebeziumType decimal(ColumnType.Decimal type, DebeziumOptions options) {
        return switch (options.decimals()) {
            case DOUBLE -> of("double", "", ofStrings(text -> number(Double.toString(Double.parseDouble(text)))));
            case STRING -> of("string", "", ofStrings(DebeziumType::decimalString));
            case PRECISE -> precise(type, ofStrings(text -> unscaled(text, type, options.nonFinite())));
        };
    }

    private static String decimalString(String text) {
        String special = text.equals("NaN") ? "NAN" : text.startsWith("-") ? "NEGATIVE_INFINITY" : "POSITIVE_INFINITY";
        return JsonStringWriter.quote(isFinite(text) ? text : special);
    }

    private static String unscaled(String text, ColumnType.Decimal type, PipelineOption.Rule nonFinite) {
        if (!isFinite(text) && nonFinite == PipelineOption.Rule.STOP) {
            throw new UnsupportedValue(
                    "Put decimal_handling=string into the URI, or set `non_finite: null` to write null as Debezium does.");
        } else if (!isFinite(text)) {
            return "null";
        }
        BigDecimal number = new BigDecimal(text.contains(".") ? text.replaceFirst("\\.?0*$", "") : text);
        return type.precision() == ColumnType.UNBOUNDED
                ? "{\"scale\":" + number.scale() + ",\"value\":"
                        + base64(number.unscaledValue().toByteArray()) + "}"
                : base64(number.setScale(type.scale()).unscaledValue().toByteArray());
    }

    private static DebeziumType precise(ColumnType.Decimal type, ValueWriter value) {
        if (type.precision() == ColumnType.UNBOUNDED) {
            DebeziumType struct = of("struct", "data.VariableScaleDecimal", value);
            struct.schema.putArray("fields").add(field("scale", "int32", false)).add(field("value", "bytes", false));
            return struct;
        }
        DebeziumType bytes = of("bytes", "org.apache.kafka.connect.data.Decimal", value);
        ObjectNode parameters = bytes.schema.putObject("parameters").put("scale", Integer.toString(type.scale()));
        parameters.put("connect.decimal.precision", Integer.toString(type.precision()));
        return bytes;
    }

    /** The schema of a struct's field. */
    static ObjectNode field(String name, String type, boolean optional) {
        ObjectNode schema = JsonNodeFactory.instance.objectNode();
        return schema.put("type", type).put("optional", optional).put("field", name);
    }

    private static DebeziumType array(ColumnType.Array array, DebeziumOptions options) {
        DebeziumType element = of(array.element(), options);
        ObjectNode schema = JsonNodeFactory.instance.objectNode().put("type", "array");
        schema.set("items", element.schema.put("optional", true));
        byte[] unavailable = UNAVAILABLE.getBytes(UTF_8);
        String placeholder = array.element() == ColumnType.Simple.UUID
                ? "[\"" + UUID.nameUUIDFromBytes(unavailable) + "\"]"
                : array.element().encoding() == ValueEncoding.INTEGER
                        ? Arrays.toString(unavailable).replace(" ", "")
                        : "[" + element.placeholder + "]";
        return new DebeziumType(schema, ofStrings(text -> element.list(text, array.delimiter())), placeholder);
    }

    private String list(String array, char delimiter) {
        try {
            return ArrayElementParser.elements(array, delimiter).stream()
                    .map(element -> element == null ? "null" : value.apply(element))
                    .collect(joining(",", "[", "]"));
        } catch (IllegalArgumentException e) {
            throw new UnsupportedValue(
                    "It has arrays of one dimension only. Leave the column out with exclude_columns.");
        }
    }
}
