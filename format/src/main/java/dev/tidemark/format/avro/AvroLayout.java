package dev.tidemark.format.avro;

import static dev.tidemark.format.avro.AvroSchemas.STRING;
import static dev.tidemark.format.avro.AvroSchemas.optional;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.TableSchema;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** The schema of one table's records. Its fields are those of a record in JSON, and each is null where JSON leaves it out. */
final class AvroLayout {
    /** The field of a key that has it as JSON where its columns cannot, or that stands for a key where there is none. */
    static final String KEY_TEXT = "__tidemark__text";

    static final String RESOLVED = "resolved";

    final List<AvroColumn> columns;
    final List<AvroColumn> keyColumns;
    final Schema key;
    final Schema record;

    AvroLayout(TableSchema table) {
        String namespace = AvroSchemas.escape(table.name().schema()) + "."
                + AvroSchemas.escape(table.name().table());
        List<Column> inKey = table.key().stream().map(table.columns()::get).toList();
        if (inKey.stream().anyMatch(column -> column.name().equals(KEY_TEXT))) {
            throw Failure.fatal(
                    "The table " + table.name() + " has a key column " + KEY_TEXT
                            + ", which Avro keys have for themselves.",
                    "Rename it, or choose the format json.");
        }
        columns = AvroColumn.of(table.columns(), namespace + ".Value");
        keyColumns = AvroColumn.of(inKey, namespace + ".Key");
        key = AvroSchemas.record(
                namespace + ".Key",
                Stream.concat(AvroColumn.fields(inKey, keyColumns), Stream.of(optional(KEY_TEXT, STRING))));
        Schema row = AvroSchemas.record(namespace + ".Value", AvroColumn.fields(table.columns(), columns));
        record = AvroSchemas.record(
                namespace + ".Envelope",
                Stream.of(
                        optional("after", row),
                        optional("unchanged", Schema.createArray(STRING)),
                        optional("exact", Schema.createMap(STRING)),
                        optional("before", row),
                        optional("missing_before", Schema.createArray(STRING)),
                        optional("exact_before", Schema.createMap(STRING)),
                        optional("key", key),
                        optional("old_key", key),
                        optional("truncate", Schema.create(Schema.Type.BOOLEAN)),
                        optional("shard", STRING),
                        optional("updated", STRING),
                        optional(RESOLVED, STRING)));
    }
}
