package dev.tidemark.format.debezium;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.format.avro.AvroSchemas;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Kafka Connect's schemas as its Avro converter has them. One serves one key or one value, which may use a name twice. */
final class ConnectAvroSchemas {
    private static final int DEFAULT_PRECISION = 64;

    private final Map<String, Schema> records = new HashMap<>();

    /** Without the null that it may allow. */
    Schema of(JsonNode described) {
        String type = described.path("type").asText();
        String name = described.path("name").asText();
        Schema known = records.get(name);
        if (known != null) {
            return known;
        }
        Schema schema = switch (type) {
            case "int8", "int16", "int32" -> Schema.create(Schema.Type.INT);
            case "int64" -> Schema.create(Schema.Type.LONG);
            case "array" -> Schema.createArray(AvroSchemas.nullable(of(described.path("items"))));
            case "struct" -> record(name, described.path("fields"));
            default -> Schema.create(Schema.Type.valueOf(type.toUpperCase(Locale.ROOT)));
        };
        JsonNode parameters = described.path("parameters");
        if (parameters.has("scale")) {
            schema.addProp("logicalType", "decimal");
            schema.addProp("scale", parameters.path("scale").asInt());
            schema.addProp(
                    "precision", parameters.path("connect.decimal.precision").asInt(DEFAULT_PRECISION));
        }
        if (type.equals("int8") || type.equals("int16")) {
            schema.addProp("connect.type", type);
        }
        Stream.of("name", "version", "parameters")
                .filter(described::has)
                .forEach(part -> schema.addProp("connect." + part, described.get(part)));
        return schema;
    }

    private Schema record(String name, JsonNode fields) {
        String legal =
                Stream.of(name.split("\\.+", -1)).map(AvroSchemas::escape).collect(joining("."));
        Schema record = AvroSchemas.record(legal, fields.valueStream().map(this::field));
        records.put(name, record);
        return record;
    }

    private Schema.Field field(JsonNode described) {
        String name = described.path("field").asText();
        return described.path("optional").asBoolean()
                ? AvroSchemas.optional(name, of(described))
                : new Schema.Field(AvroSchemas.escape(name), of(described));
    }
}
