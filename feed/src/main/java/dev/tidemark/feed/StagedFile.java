package dev.tidemark.feed;

import dev.tidemark.feed.datafile.StagedOutputStream;
import dev.tidemark.feed.layout.FeedFile;
import dev.tidemark.feed.layout.FeedFileNames;
import dev.tidemark.feed.seal.Seal;
import dev.tidemark.feed.store.StagingArea;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Fingerprint;
import dev.tidemark.spi.row.FingerprintAccumulator;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.task.TaskRunner;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongConsumer;

/** A file on its way into the staging area, piece by piece. */
final class StagedFile {
    static final int FIRST_BUFFER = 256;

    final StagingArea.Draft draft;

    /** The cut that it is named for. */
    final long cut;

    final CompletableFuture<Void> published = new CompletableFuture<>();

    /** Takes the file's next bytes. */
    ByteBuilder buffer = new ByteBuilder(FIRST_BUFFER);

    /** The greatest stamp of its records. */
    Stamp last = Stamp.ZERO;

    boolean sealed;
    boolean finished;
    private final StagedOutputStream out;
    private final DataFileWriter writer;
    private final TaskRunner inOrder;
    private final FingerprintAccumulator records = new FingerprintAccumulator(1);
    private final boolean isBinary;
    private long spilled;
    private long packed;
    private Extent extent = new Extent(0, 0);

    /** How large the pieces have become that are packed, and how much of that is in memory. */
    private record Extent(long stored, long held) {}

    StagedFile(StagingArea.Draft draft, long cut, Function<OutputStream, DataFileWriter> format, TaskRunner tasks) {
        this.draft = draft;
        this.cut = cut;
        this.isBinary = FeedFile.isBinary(draft.name());
        this.out = new StagedOutputStream(draft);
        this.writer = format.apply(out);
        this.inOrder = tasks.limitedTo(1);
    }

    /** As it will be stored, if the rest shrinks as its beginning has. */
    long size() {
        long rest = spilled - packed + buffer.size();
        return extent.stored() + (packed == extent.stored() ? rest : (long) ((double) rest * extent.stored() / packed));
    }

    long held() {
        return extent.held();
    }

    /** Counts the record that the buffer has from an offset on. A binary file is hashed as it is stored instead. */
    void count(int from) {
        records.add(0, buffer.array(), from, isBinary ? from : buffer.size());
    }

    /** What its seal is to say, if it is a data file. */
    Optional<Seal.Entry> entry() {
        Fingerprint lines = records.get(0);
        return FeedFileNames.data(draft.name())
                .filter(file -> !last.equals(Stamp.ZERO))
                .map(file -> new Seal.Entry(file, last, isBinary ? out.fingerprint(lines.rows()) : lines));
    }

    /** Starts to write the buffer out, and replaces it. {@code written} is told how many more bytes are held since. */
    void spill(ByteBuilder next, LongConsumer written) {
        ByteBuilder piece = buffer;
        int size = piece.size();
        buffer = next;
        spilled += size;
        if (size > 0) {
            take(() -> writer.add(piece), more -> {
                packed += size;
                written.accept(more);
            });
        }
    }

    void finish(LongConsumer then) {
        sealed = true;
        Runnable end = () -> {
            writer.finish();
            draft.finish();
        };
        take(end, more -> {
            finished = true;
            then.accept(more);
        });
    }

    private void take(Runnable step, LongConsumer then) {
        Callable<Extent> work = () -> {
            step.run();
            return new Extent(out.size() + writer.held(), draft.held() + writer.held());
        };
        inOrder.call(work, now -> {
            long more = now.held() - extent.held();
            extent = now;
            then.accept(more);
        });
    }
}
