package dev.tidemark.format.avro;

import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** The parts that schemas are made of, and names that Avro allows. */
public final class AvroSchemas {
    public static final Schema STRING = Schema.create(Schema.Type.STRING);

    /** An underscore is forbidden only where it would begin an escape, so no two names become the same. */
    private static final Pattern FORBIDDEN = Pattern.compile("^\\d|\\W|_(?=u\\p{XDigit}{4})");

    private static final Pattern ESCAPE = Pattern.compile("_u(\\p{XDigit}{4})");

    private AvroSchemas() {}

    /** Each UTF-16 unit that Avro forbids becomes {@code _uXXXX}. */
    public static String escape(String name) {
        return FORBIDDEN
                .matcher(name)
                .replaceAll(found -> found.group()
                        .chars()
                        .mapToObj(unit -> "_u" + HexFormat.of().toHexDigits((char) unit))
                        .collect(joining()));
    }

    static String unescape(String name) {
        return ESCAPE.matcher(name)
                .replaceAll(
                        found -> Matcher.quoteReplacement(Character.toString(HexFormat.fromHexDigits(found.group(1)))));
    }

    public static Schema record(String fullName, Stream<Schema.Field> fields) {
        return Schema.createRecord(fullName, null, null, false, fields.toList());
    }

    public static Schema nullable(Schema type) {
        return Schema.createUnion(Schema.create(Schema.Type.NULL), type);
    }

    /** A field that is null by default, so that a registry lets it come and go. */
    public static Schema.Field optional(String name, Schema type) {
        return new Schema.Field(escape(name), nullable(type), null, Schema.Field.NULL_DEFAULT_VALUE);
    }

    /** The place in a union of null, or of the first other type. */
    static int branch(Schema union, boolean isNull) {
        return IntStream.range(0, union.getTypes().size())
                .filter(place -> union.getTypes().get(place).isNullable() == isNull)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("a value that its union does not allow"));
    }
}
