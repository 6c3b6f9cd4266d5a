package dev.tidemark.feed.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.row.Column;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.row.ValueType;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The description of one schema version that a feed keeps. */
public final class SchemaFile {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON = new ObjectMapper();

    private SchemaFile() {}

    public static String of(Table table) {
        ObjectNode file = JSON.createObjectNode()
                .put("format", FORMAT)
                .put("schema", table.name().schema())
                .put("table", table.name().table())
                .put("version", table.version());
        List<Column> columns = table.schema().columns();
        describe(columns, file.putArray("columns"));
        ArrayNode key = file.putArray("key");
        table.schema().key().forEach(column -> key.add(columns.get(column).name()));
        return file + "\n";
    }

    /** The table that a schema file describes. */
    public static Optional<TableName> tableOf(byte[] file) {
        try {
            JsonNode root = JSON.readTree(file);
            return Optional.of(new TableName(
                    root.required("schema").asText(), root.required("table").asText()));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private static void describe(List<Column> columns, ArrayNode into) {
        for (Column column : columns) {
            describe(column.type(), into.addObject().put("name", column.name()).put("declared", column.declared()));
        }
    }

    private static void describe(ValueType type, ObjectNode into) {
        if (type instanceof ValueType.Array array) {
            describe(array.element(), into.put("type", "array").putObject("element"));
        } else if (type instanceof ValueType.Composite composite) {
            describe(composite.fields(), into.put("type", "composite").putArray("fields"));
        } else {
            into.put("type", type.toString().toLowerCase(Locale.ROOT));
        }
    }
}
