package dev.tidemark.iceberg;

import static java.util.Objects.requireNonNull;

import dev.tidemark.feed.store.SpillableBytes;
import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.parquet.ParquetChangeBuffer;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.FileCommitWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SchemaParser;
import org.jspecify.annotations.Nullable;

/** Stages a lane's changes. The bulk of a copy goes straight into data files, which a commit only has to add to their table. */
final class IcebergWriter implements FileCommitWriter {
    private static final int MOST_BUFFERED = 2 << 20;
    private static final int WORTH_A_DATA_FILE = 64 << 10;
    private static final int MOST_DATA_FILES = 4;

    private final Warehouse warehouse;
    private final IcebergOptions options;
    private final PipelineConfig pipeline;
    private final int node;
    private final ChangeEncoder encoder = new ParquetChangeBuffer(new JsonRecordEncoder.Views());
    private final Tuple tuple = new Tuple();

    // All since the last prepare.
    private final List<LakeSchema.Origin> tables = new ArrayList<>();
    private final Map<List<Object>, Integer> places = new HashMap<>();
    private final List<StagedChanges.Segment> segments = new ArrayList<>();
    private final Map<TableName, OpenSegment> open = new LinkedHashMap<>();
    private SpillableBytes blocks = new SpillableBytes();
    private long buffered;

    /** Has a block, or else a data file. */
    private static final class OpenSegment {
        final int table;
        final ByteBuilder block = new ByteBuilder(0);
        final @Nullable Copy copy;
        long first = Long.MAX_VALUE;
        long last;

        OpenSegment(int table, @Nullable Copy copy) {
            this.table = table;
            this.copy = copy;
        }
    }

    private record Copy(RowCodec codec, ParquetRowWriter file) {}

    IcebergWriter(Warehouse warehouse, IcebergOptions options, PipelineConfig pipeline, int node) {
        this.warehouse = warehouse;
        this.options = options;
        this.pipeline = pipeline;
        this.node = node;
    }

    private int place(OutputTable table) {
        return places.computeIfAbsent(
                List.of(
                        table.name(),
                        table.version().number(),
                        table.schema().id(),
                        table.schema().digest()),
                absent -> {
                    tables.add(LakeSchema.Origin.of(table, node));
                    return tables.size() - 1;
                });
    }

    @Override
    public void changeSchema(OutputTable table, Stamp from) {
        mark(StagedChanges.Kind.DEFINE, table, from.nanos());
    }

    private void mark(StagedChanges.Kind kind, OutputTable table, long nanos) {
        end(table.name());
        segments.add(new StagedChanges.Segment(kind, place(table), nanos, nanos, 0, 0, "", ""));
    }

    @Override
    public void write(ChangeBatch batch) {
        OutputTable current = null;
        OpenSegment segment = null;
        for (int change = 0; change < batch.size(); change++) {
            OutputTable table = batch.table(change);
            Operation op = batch.rows().op(batch.row(change));
            if (op == Operation.TRUNCATE || op == Operation.CLEAR) {
                mark(StagedChanges.Kind.CLEAR, table, batch.nanos(change));
                segment = null;
                continue;
            }
            if (segment == null || !table.equals(current) || (segment.copy != null && op != Operation.INSERT)) {
                current = table;
                segment = segment(batch, change);
            }
            segment.first = Math.min(segment.first, batch.nanos(change));
            segment.last = Math.max(segment.last, batch.nanos(change));
            if (segment.copy == null) {
                buffered -= segment.block.size();
                encoder.add(batch, change, segment.block);
                buffered += segment.block.size();
            } else {
                Tuple row = batch.rows().after(batch.row(change), tuple);
                segment.copy.file.add(segment.copy.codec.parse(row), row.end() - row.offset());
            }
        }
        if (buffered > MOST_BUFFERED) {
            names(false).forEach(this::end);
        }
    }

    private List<TableName> names(boolean copies) {
        return open.entrySet().stream()
                .filter(entry -> (entry.getValue().copy != null) == copies)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The one that takes a change and those like it. */
    private OpenSegment segment(ChangeBatch batch, int change) {
        OutputTable table = batch.table(change);
        int place = place(table);
        OpenSegment segment = open.get(table.name());
        boolean copying = segment != null && segment.copy != null;
        boolean copies = batch.copied()
                && batch.rows().op(batch.row(change)) == Operation.INSERT
                && (copying || batch.rows().bytes() >= WORTH_A_DATA_FILE)
                && table.sharding() == OutputShardRole.NONE
                && options.partitioning(table.name()).orElse(List.of()).isEmpty()
                && options.sortOrder(table.name()).orElse(List.of()).isEmpty();
        if (segment != null
                && segment.table == place
                && copying == copies
                && (segment.copy == null || !segment.copy.file.isFull())) {
            return segment;
        }
        end(table.name());
        OpenSegment next = new OpenSegment(place, copies ? beginCopy(tables.get(place), batch.nanos(change)) : null);
        open.put(table.name(), next);
        return next;
    }

    private Copy beginCopy(LakeSchema.Origin origin, long nanos) {
        List<TableName> others = names(true);
        if (others.size() == MOST_DATA_FILES) {
            end(others.get(0));
        }
        LakeSchema schema = LakeSchema.fresh(origin, options);
        String location =
                ParquetRowWriter.newLocation(warehouse.location(origin.rows().name()), nanos, FileFormat.PARQUET);
        return new Copy(new RowCodec(schema, pipeline), new ParquetRowWriter(warehouse, location, schema.iceberg()));
    }

    private void end(TableName table) {
        OpenSegment ended = open.remove(table);
        if (ended != null && ended.copy == null) {
            segments.add(new StagedChanges.Segment(
                    StagedChanges.Kind.CHANGES,
                    ended.table,
                    ended.first,
                    ended.last,
                    blocks.size(),
                    ended.block.size(),
                    "",
                    ""));
            blocks.write(ended.block.array(), 0, ended.block.size());
            buffered -= ended.block.size();
        } else if (ended != null) {
            Copy copy = requireNonNull(ended.copy);
            PartitionSpec spec = PartitionSpec.unpartitioned();
            String file = ContentFileParser.toJson(copy.file.finish(spec).build(), spec);
            segments.add(new StagedChanges.Segment(
                    StagedChanges.Kind.COPY,
                    ended.table,
                    ended.first,
                    ended.last,
                    0,
                    0,
                    file,
                    SchemaParser.toJson(copy.codec.schema.iceberg())));
        }
    }

    @Override
    public String prepare() {
        List.copyOf(open.keySet()).forEach(this::end);
        ByteBuilder trailer =
                ByteBuilder.of(LakeJson.write(new StagedChanges.Trailer(StagedChanges.FORMAT, tables, segments)));
        trailer.addInt(trailer.size());
        blocks.write(trailer.array(), 0, trailer.size());
        String name = StagedChanges.newName(
                segments.stream().mapToLong(StagedChanges.Segment::last).max().orElse(0));
        try (SpillableBytes whole = blocks;
                OutputStream out = warehouse.create(StagedChanges.FOLDER + name)) {
            whole.stream().transferTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        blocks = new SpillableBytes();
        tables.clear();
        places.clear();
        segments.clear();
        return name;
    }

    @Override
    public void close() {
        blocks.close();
        warehouse.discard();
    }
}
