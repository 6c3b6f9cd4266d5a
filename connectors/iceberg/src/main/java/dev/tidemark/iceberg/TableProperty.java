package dev.tidemark.iceberg;

import static java.util.stream.Collectors.joining;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.ShortHash;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** What Tidemark keeps in a table's properties, where it commits with the rows. */
final class TableProperty {
    /** The resolved stamp of the last commit. Each snapshot has its own under the same name in its summary. */
    static final String RESOLVED = "tidemark.resolved";

    /** The id of the pipeline's state. */
    static final String OWNER = "tidemark.owner";

    private static final String ORIGIN = "tidemark.origin";
    private static final String FIELDS = "tidemark.fields";

    private TableProperty() {}

    static Stamp resolved(TableMetadata table) {
        return Stamp.parse(table.property(RESOLVED, Stamp.ZERO.toString()));
    }

    static Optional<Stamp> resolved(Snapshot snapshot) {
        return Optional.ofNullable(snapshot.summary().get(RESOLVED)).map(Stamp::parse);
    }

    private static String fields(Schema schema) {
        return schema.columns().stream()
                .map(field -> field.fieldId() + " " + field.type())
                .collect(joining(","));
    }

    static Map<String, String> of(LakeSchema schema, String owner, Stamp stamp) {
        return Map.of(
                OWNER,
                owner,
                RESOLVED,
                stamp.toString(),
                ORIGIN,
                LakeJson.write(schema.origin()),
                FIELDS,
                ShortHash.of(fields(schema.iceberg()), 16));
    }

    /** Empty for a table that Tidemark has not written. */
    static Optional<LakeSchema> schema(TableMetadata table) {
        Optional<LakeSchema> schema = Optional.ofNullable(table.properties().get(ORIGIN))
                .map(json -> new LakeSchema(LakeJson.read(json, LakeSchema.Origin.class), table.schema()));
        if (schema.isPresent()
                && !ShortHash.of(fields(table.schema()), 16)
                        .equals(table.properties().get(FIELDS))) {
            throw Failure.fatal(
                    "Another program has changed the columns of "
                            + schema.get().rows().name() + " in the lake.",
                    "Undo that. Or remove the table, run once with `existing_rows: replace`, and `tidemark recopy` it.");
        }
        return schema;
    }
}
