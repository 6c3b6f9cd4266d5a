package dev.tidemark.feed;

import static java.util.Objects.requireNonNull;

import dev.tidemark.feed.datafile.DataFileFormat;
import dev.tidemark.feed.layout.CopyMarkerFile;
import dev.tidemark.feed.layout.FeedFileNames;
import dev.tidemark.feed.layout.FeedTopicName;
import dev.tidemark.feed.seal.Seal;
import dev.tidemark.feed.store.StagingArea;
import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.SchemaFile;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.NonBlockingWriter;
import dev.tidemark.spi.task.TaskRunner;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes one lane's files. A file is named {@code <floor>-<epoch>-<node>-1-<number>}, where the floor is the stamp after
 * the last cut. Why a reader that takes files in name order sees P1, P2 and P6:
 *
 * <ol>
 *   <li>A table has one open file, sealed before the next is opened, also at a new schema version. Files are numbered as
 *       they are opened and published in that order. So within an epoch, name order is writing order.
 *   <li>A file is published only once the cut that names it is a saved checkpoint. A later epoch starts at that
 *       checkpoint or a later one and has a greater epoch field. So its names follow all that were published, and it
 *       repeats every change after the checkpoint, in order.
 *   <li>A marker is at most a saved cut, before which all is published. Every name still to come is above that cut, so
 *       no file appears before a marker.
 * </ol>
 *
 * <p>Rows that wait at a schema lock keep their stamps. So the floor stays at the cut before them until all are released,
 * and no marker comes meanwhile.
 */
final class FeedWriter implements NonBlockingWriter {
    private static final int PARALLEL_WRITES = 4;
    private static final int PIECE = 512 << 10;
    private static final int WHOLE_BUFFER = PIECE + PIECE / 16;

    private static final int MOST_WAITING = 10_000;

    private final StagingArea staging;
    private final BiConsumer<List<StagingArea.Draft>, List<Seal.Entry>> publisher;
    private final DataFileFormat format;
    /** Whether an open file takes memory even after its buffer is written out. */
    private final boolean holds;

    private final FeedFileNames.Author author;
    private final long reach;
    private final TaskRunner tasks;
    private final TaskRunner writes;
    private final PipelineOption.PartitionFormat partitions;
    private final long fileSize;
    private final long budget;

    private final JsonRecordEncoder.Views views = new JsonRecordEncoder.Views();

    private final Map<TableName, Output> outputs = new HashMap<>();
    private final Set<Output> open = new LinkedHashSet<>();
    private final Deque<StagedFile> unpublished = new ArrayDeque<>();

    /** The publication of each file that the batch being written has gone to. */
    private final Set<CompletableFuture<Void>> awaited = new LinkedHashSet<>();
    /** Whole buffers that have been written out. There are never more than were once in use together. */
    private final Deque<ByteBuilder> spare = new ArrayDeque<>();

    private int number;
    private long cut;
    private long saved = -1;
    private long gathered;
    private long writing;
    private long heldOpen;
    private long heldSealed;
    private boolean publishing;

    /** A table at one version, and its open file. */
    private static final class Output {
        OutputTable table;
        ChangeEncoder encoder;

        @Nullable
        StagedFile file;

        Output(OutputTable table, ChangeEncoder encoder) {
            this.table = table;
            this.encoder = encoder;
        }
    }

    FeedWriter(
            PipelineConfig pipeline,
            DataFileFormat format,
            StagingArea staging,
            BiConsumer<List<StagingArea.Draft>, List<Seal.Entry>> publisher,
            FeedFileNames.Author author,
            long reach,
            TaskRunner tasks) {
        this.staging = staging;
        this.publisher = publisher;
        this.format = format;
        this.holds = staging.holds() || format.holds();
        this.author = author;
        this.reach = reach;
        this.tasks = tasks;
        this.writes = tasks.limitedTo(PARALLEL_WRITES);
        this.partitions = pipeline.get(PipelineOption.PARTITION_FORMAT);
        this.fileSize = pipeline.get(PipelineOption.FILE_SIZE);
        this.budget = pipeline.laneMemory() / (holds ? 4 : 8);
    }

    @Override
    public long reach() {
        return reach;
    }

    @Override
    public boolean hasRoom() {
        return writing + heldSealed <= budget && unpublished.size() - open.size() <= MOST_WAITING;
    }

    @Override
    public CompletableFuture<Void> write(ChangeBatch batch) {
        awaited.clear();
        for (int change = 0; change < batch.size(); ) {
            Operation op = batch.rows().op(batch.row(change));
            OutputTable table = batch.table(change);
            if (op == Operation.REDEFINE || op == Operation.CLEAR || op == Operation.COPIED) {
                note(op, table, batch.stamp(change));
            }
            if (op == Operation.REDEFINE || op == Operation.COPIED) {
                change++;
                continue;
            }
            Output output = outputFor(table);
            if (output.file == null) {
                String name = FeedFileNames.data(partitions, new Stamp(cut + 1, 0), author, number++, table);
                output.file = begin(name + format.extension(), out -> format.writer(table, out));
                open.add(output);
            }
            StagedFile file = output.file;
            awaited.add(file.published);
            change = encode(batch, change, output.encoder, file);
            if (file.size() >= fileSize) {
                seal(output);
            } else if (file.buffer.size() >= PIECE) {
                spill(file, true);
            }
        }
        if (holds && gathered + heldOpen > budget) {
            flush();
        } else if (gathered > budget) {
            open.forEach(output -> spill(requireNonNull(output.file), false));
        }
        return CompletableFuture.allOf(awaited.toArray(CompletableFuture<?>[]::new));
    }

    /** Writes under {@code _tidemark} what no record tells.  */
    private void note(Operation op, OutputTable table, Stamp stamp) {
        if (table.version().digest().equals(table.schema().digest())) {
            var unused = outputFor(table);
        }
        if (op != Operation.REDEFINE) {
            String id = FeedFileNames.tableId(author.node(), FeedTopicName.of(table.name()));
            note(new CopyMarkerFile(stamp, id, op == Operation.CLEAR).path(), "\n");
        }
    }

    private void note(String name, String text) {
        StagedFile file =
                begin(name, out -> DataFileFormat.lines(new Compressor(PipelineOption.Compression.NONE), out));
        awaited.add(file.published);
        file.buffer.add(text);
        gathered += file.size();
        seal(file);
    }

    /** Encodes a run of one table's changes, as far as the file and its buffer allow, and returns the next change. */
    private int encode(ChangeBatch batch, int first, ChangeEncoder encoder, StagedFile file) {
        ByteBuilder buffer = file.buffer;
        int start = buffer.size();
        long limit = Math.min(PIECE, start + fileSize - file.size());
        OutputTable table = batch.table(first);
        int change = first;
        do {
            int line = buffer.size();
            encoder.add(batch, change++, buffer);
            file.count(line);
        } while (change < batch.size()
                && buffer.size() < limit
                && batch.table(change).equals(table)
                && batch.rows().isRow(batch.row(change)));
        gathered += buffer.size() - start;
        file.last = Stamp.max(file.last, batch.stamp(change - 1));
        return change;
    }

    private Output outputFor(OutputTable table) {
        Output output = outputs.get(table.name());
        if (output == null || output.table.version().number() != table.version().number()) {
            if (output != null && output.file != null) {
                seal(output);
            }
            output = new Output(table, format.encoder(table, views));
            outputs.put(table.name(), output);
            note(FeedFileNames.schema(author.node(), table), SchemaFile.of(table));
        } else if (!output.table.schema().equals(table.schema())) {
            output.table = table;
            output.encoder = format.encoder(table, views);
        }
        return output;
    }

    private StagedFile begin(String name, Function<OutputStream, DataFileWriter> writer) {
        StagedFile file = new StagedFile(staging.draft(name), cut, writer, writes);
        unpublished.add(file);
        return file;
    }

    private void spill(StagedFile file, boolean more) {
        ByteBuilder piece = file.buffer;
        int bytes = piece.size();
        gathered -= bytes;
        writing += bytes;
        ByteBuilder next = !more
                ? new ByteBuilder(StagedFile.FIRST_BUFFER)
                : spare.isEmpty() ? new ByteBuilder(WHOLE_BUFFER) : spare.pop();
        file.spill(next, held -> {
            writing -= bytes;
            heldOpen += file.sealed ? 0 : held;
            heldSealed += file.sealed ? held : 0;
            if (piece.array().length == WHOLE_BUFFER) {
                piece.truncate(0);
                spare.push(piece);
            }
        });
    }

    private void seal(Output output) {
        seal(requireNonNull(output.file));
        output.file = null;
        open.remove(output);
    }

    private void seal(StagedFile file) {
        spill(file, false);
        heldOpen -= file.held();
        heldSealed += file.held();
        file.finish(more -> {
            heldSealed += more;
            publish();
        });
    }

    private void publish() {
        // The files that wait behind an open one must not use up the room that it needs to end.
        if (!open.isEmpty()
                && !unpublished.element().sealed
                && (heldSealed > budget / 2 || unpublished.size() - open.size() > MOST_WAITING / 2)) {
            flush();
        }
        List<StagedFile> ready = new ArrayList<>();
        while (!publishing
                && !unpublished.isEmpty()
                && unpublished.element().finished
                && unpublished.element().cut <= saved) {
            ready.add(unpublished.remove());
        }
        if (ready.isEmpty()) {
            return;
        }
        publishing = true;
        List<StagingArea.Draft> drafts = ready.stream().map(file -> file.draft).toList();
        List<Seal.Entry> entries =
                ready.stream().flatMap(file -> file.entry().stream()).toList();
        tasks.run(() -> publisher.accept(drafts, entries), () -> {
            publishing = false;
            for (StagedFile file : ready) {
                heldSealed -= file.held();
                file.published.complete(null);
            }
            publish();
        });
    }

    @Override
    public void flush() {
        List.copyOf(open).forEach(this::seal);
    }

    @Override
    public void cut(long floor) {
        flush();
        cut = floor;
    }

    @Override
    public void saved(long floor) {
        saved = floor;
        publish();
    }

    @Override
    public void close() {
        staging.discard();
    }
}
