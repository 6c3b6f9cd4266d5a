package dev.tidemark.iceberg;

import static java.util.Objects.requireNonNull;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** Takes a table's rows through the staged steps between two clock values. Nothing is written but temporary files. */
final class TableUpdate {
    /** The data files of copies that have become the table's own. */
    final List<DataFile> adopted = new ArrayList<>();

    private final Warehouse warehouse;
    private final PipelineConfig pipeline;
    private final TableRows rows;
    private final RowCodec codec;
    private final RowChangeBuffer changes;

    /** The rows are to have the {@code schema}. */
    TableUpdate(Warehouse warehouse, PipelineConfig pipeline, TableRows rows, LakeSchema schema, long budget) {
        this.warehouse = warehouse;
        this.pipeline = pipeline;
        this.rows = rows;
        this.codec = new RowCodec(schema, pipeline);
        this.changes = new RowChangeBuffer(rows, codec, budget);
    }

    static List<StagedChanges.Step> between(List<StagedChanges.Step> steps, long after, long through) {
        return steps.stream()
                .filter(step -> step.segment().last() > after && step.segment().first() <= through)
                .toList();
    }

    /** The version that a table has after some steps. */
    static LakeSchema.Origin latest(@Nullable LakeSchema schema, List<StagedChanges.Step> steps) {
        Stream<LakeSchema.Origin> defined = steps.stream()
                .filter(step -> step.segment().kind() == StagedChanges.Kind.DEFINE)
                .map(StagedChanges.Step::origin);
        return Stream.concat(Stream.ofNullable(schema).map(LakeSchema::origin), defined)
                .reduce(LakeSchema.Origin::followedBy)
                .orElseGet(() -> steps.get(0).origin());
    }

    /**
     * Applies steps to rows that have an {@code old} schema, unless there are none.
     *
     * @param adopts whether the table takes data files that are neither partitioned nor sorted
     */
    void apply(@Nullable LakeSchema old, List<StagedChanges.Step> steps, long after, long through, boolean adopts) {
        int cleared = steps.stream().map(step -> step.segment().kind()).toList().lastIndexOf(StagedChanges.Kind.CLEAR);
        if (cleared >= 0 || old == null) {
            rows.close();
        } else if (!old.servesFor(codec.schema)) {
            rewrite(old);
        } else if (!old.keysAlike(codec.schema)) {
            rows.forgetKeys();
        }
        for (StagedChanges.Step step : steps.subList(cleared + 1, steps.size())) {
            if (step.segment().kind() == StagedChanges.Kind.CHANGES) {
                applyChanges(step, after, through);
            } else if (step.segment().kind() == StagedChanges.Kind.COPY) {
                applyCopy(step.dataFile(), step.schema(), adopts);
            }
        }
        changes.apply();
        if (!adopted.isEmpty() && codec.schema.rows().keyed()) {
            rows.deleteSuperseded(codec);
        }
    }

    /** For a column whose type has changed in a way that Iceberg cannot follow in place. */
    private void rewrite(LakeSchema old) {
        Projection projection = new Projection(old.placesOf(codec.schema.origin()));
        PendingRowFile file = new PendingRowFile();
        rows.read(new RowCodec(old, pipeline), old.all(), row -> {
            Tuple projected = projection.of(row);
            file.add(projected.data(), projected.offset(), projected.end());
        });
        rows.close();
        rows.add(file);
    }

    private void applyChanges(StagedChanges.Step step, long after, long through) {
        List<Integer> places = codec.schema.rows().placesIn(step.origin().rows());
        Projection older = new Projection(places);
        Projection newer = new Projection(places);
        // Under another key, a shard's rows are copied again.
        boolean keepsKey = codec.schema.rows().key().stream()
                .map(places::get)
                .toList()
                .equals(step.origin().rows().key());
        step.unpack((op, before, next, nanos, count) -> {
            if (nanos <= after || nanos > through) {
                return;
            } else if (op == Operation.EVICT) {
                changes.apply();
                rows.deleteWhere(
                        codec,
                        codec.columns() - 1,
                        requireNonNull(before)
                                .text(step.origin().rows().columns().size() - 1));
            } else if (keepsKey) {
                changes.add(op, before == null ? null : older.of(before), next == null ? null : newer.of(next));
            }
        });
    }

    /** A file that was written for other fields is read back, and its rows are written anew. */
    private void applyCopy(DataFile file, LakeSchema written, boolean adopts) {
        CommittedRowFile copy = new CommittedRowFile(warehouse, file, List.of());
        if (adopts
                && written.iceberg().asStruct().equals(codec.schema.iceberg().asStruct())
                && written.placesOf(codec.schema.origin()).equals(written.all())) {
            changes.apply();
            rows.add(copy);
            adopted.add(file);
        } else {
            Projection projection = new Projection(written.placesOf(codec.schema.origin()));
            copy.read(
                    new RowCodec(written, pipeline),
                    written.all(),
                    copy.live(),
                    (row, position) -> changes.add(Operation.INSERT, null, projection.of(row)));
        }
    }

    /** Carries rows over to another version of their table. A column that they lack is null. */
    private static final class Projection {
        private final int[] places;
        private final ByteBuilder packed = new ByteBuilder(256);
        private final Tuple projected = new Tuple();

        Projection(List<Integer> places) {
            this.places = places.stream().mapToInt(Integer::intValue).toArray();
        }

        Tuple of(Tuple row) {
            packed.truncate(0);
            for (int place : places) {
                if (place < 0) {
                    packed.addInt(Tuple.NULL);
                } else {
                    row.addValue(place, packed);
                }
            }
            return projected.wrap(packed.array(), 0, places.length);
        }
    }
}
