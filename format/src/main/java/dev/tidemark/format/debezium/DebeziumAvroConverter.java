package dev.tidemark.format.debezium;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.ValueWriter;
import dev.tidemark.format.avro.AvroBinary;
import dev.tidemark.format.avro.AvroJson;
import dev.tidemark.format.avro.AvroMessageFormat;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** As Confluent's Avro converter writes. */
final class DebeziumAvroConverter implements DebeziumConverter {
    private final AvroMessageFormat format;
    private final Map<TableName, Registered> tables = new HashMap<>();
    private final ByteBuilder message = new ByteBuilder(1024);
    private final ByteBuilder json = new ByteBuilder(64);

    /** @param source the start of that block */
    private record Registered(
            DebeziumTable table, List<Part> key, List<Part> row, ByteBuilder source, AvroMessageFormat.Ids ids) {}

    private record Part(DebeziumTable.Field field, boolean optional, ValueWriter fromJson) {}

    DebeziumAvroConverter(AvroMessageFormat format) {
        this.format = format;
    }

    private Registered register(DebeziumTable table) {
        Registered known = tables.get(table.schema.name());
        if (known != null && known.table.equals(table)) {
            return known;
        }
        ByteBuilder source = new ByteBuilder(64);
        table.origin.forEach(text -> addText(text.textValue(), source));
        // Debezium's own times are optional there, and a registry would not let them become required.
        ObjectNode envelope = table.envelope(true);
        AvroMessageFormat.Ids ids = format.register(
                table.topic,
                table.schema,
                new ConnectAvroSchemas().of(table.keySchema),
                new ConnectAvroSchemas().of(envelope));
        known = new Registered(table, parts(table.keyFields), parts(table.fields), source, ids);
        tables.put(table.schema.name(), known);
        return known;
    }

    private static List<Part> parts(List<DebeziumTable.Field> fields) {
        return fields.stream()
                .map(field -> new Part(
                        field,
                        field.isOptional(),
                        AvroJson.writer(new ConnectAvroSchemas().of(field.type.schema()), field.isOptional())))
                .toList();
    }

    @Override
    public byte[] key(DebeziumTable table, Tuple row) {
        Registered known = register(table);
        AvroMessageFormat.begin(known.ids.key(), message);
        addRow(known.key, row, false);
        return message.toArray();
    }

    @Override
    public byte @Nullable [] partitionKey(DebeziumTable table, Tuple row) {
        AvroMessageFormat.Ids ids = register(table).ids;
        return ids.key() == ids.firstKey() ? null : ids.partitionKey(key(table, row));
    }

    @Override
    public byte[] value(DebeziumTable table, Event event) {
        Registered known = register(table);
        AvroMessageFormat.begin(known.ids.value(), message);
        addOptionalRow(known.row, event.before(), false);
        addOptionalRow(known.row, event.after(), true);
        message.add(known.source.array(), 0, known.source.size());
        if (table.namesShard) {
            addText(event.shard(), message);
        }
        addText(Boolean.toString(event.kind() == 'r'), message);
        addText(event.stamp().toString(), message);
        addTimes(event.stamp().nanos());
        // Its transaction.
        message.add(AvroBinary.NULL);
        AvroBinary.addLong(1, message);
        message.add(event.kind());
        addTimes(System.currentTimeMillis() * 1_000_000);
        return message.toArray();
    }

    @Override
    public byte[] rewrite(ObjectNode changed) {
        return format.write(changed, changed);
    }

    private static void addText(@Nullable String text, ByteBuilder out) {
        if (AvroBinary.addPresence(text != null, out)) {
            AvroBinary.addString(requireNonNull(text), out);
        }
    }

    private void addTimes(long nanos) {
        for (long unit = 1_000_000; unit > 0; unit /= 1000) {
            message.add(AvroBinary.PRESENT);
            AvroBinary.addLong(nanos / unit, message);
        }
    }

    private void addOptionalRow(List<Part> parts, @Nullable Tuple row, boolean unchanged) {
        if (AvroBinary.addPresence(row != null, message)) {
            addRow(parts, requireNonNull(row), unchanged);
        }
    }

    private void addRow(List<Part> parts, Tuple row, boolean unchanged) {
        for (Part part : parts) {
            int column = part.field.column;
            if (part.optional && part.field.type.isPlainText() && row.length(column) >= 0) {
                message.add(AvroBinary.PRESENT);
                AvroBinary.addBytes(row.data(), row.start(column), row.start(column) + row.length(column), message);
                continue;
            }
            json.truncate(0);
            part.field.addJson(row, unchanged, json);
            try {
                part.fromJson.add(json.array(), 0, json.size(), message);
            } catch (IllegalArgumentException | ArithmeticException e) {
                throw part.field.unsupported(
                        row,
                        "Its Avro type cannot hold it. Choose the wrapped envelope, or leave the column out with exclude_columns.");
            }
        }
    }
}
