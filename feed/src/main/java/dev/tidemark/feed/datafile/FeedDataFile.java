package dev.tidemark.feed.datafile;

import dev.tidemark.feed.layout.FeedFile;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.SpillableBytes;
import dev.tidemark.format.Compressor;
import dev.tidemark.format.RandomAccessBytes;
import dev.tidemark.format.avro.AvroToJsonReader;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.parquet.ParquetToJsonReader;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Fingerprint;
import dev.tidemark.spi.row.FingerprintAccumulator;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.task.WorkerPool;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A data file that is being read. It is fetched and unpacked once, when it is first needed. */
public final class FeedDataFile implements AutoCloseable {
    private static final int USUAL_READ = 128 << 10;

    private final ObjectStore store;
    private final FeedFile.Data file;
    private Supplier<RandomAccessBytes> fetch;
    private boolean fetching;
    private @Nullable RandomAccessBytes stored;
    private @Nullable RandomAccessBytes lines;

    public FeedDataFile(ObjectStore store, FeedFile.Data file) {
        this.store = store;
        this.file = file;
        this.fetch = () -> store.open(file.path());
    }

    public FeedFile.Data file() {
        return file;
    }

    /** Begins to fetch it, if that takes time. */
    public void prefetch() {
        if (store.isRemote() && !fetching && stored == null) {
            fetching = true;
            fetch = WorkerPool.beside(fetch);
        }
    }

    private RandomAccessBytes stored() {
        stored = stored == null ? fetch.get() : stored;
        return stored;
    }

    public RandomAccessBytes lines() {
        if (file.isCsv()) {
            throw Failure.fatal(
                    "The feed's file " + file.path() + " is CSV, which has no stamps and cannot be read.",
                    "Load it with your database's own command, or write the feed as JSON, Parquet or Avro.");
        }
        lines = lines != null ? lines : file.path().endsWith(".ndjson") ? stored() : unpack(stored());
        return lines;
    }

    private RandomAccessBytes unpack(RandomAccessBytes packed) {
        Compressor compressor = Compressor.of(file.path());
        SpillableBytes plain = new SpillableBytes();
        try {
            if (file.path().endsWith(FeedFile.PARQUET)) {
                ParquetToJsonReader.read(packed, file.stamp(), plain);
            } else if (file.path().endsWith(FeedFile.AVRO)) {
                AvroToJsonReader.read(packed, plain);
            } else {
                try (InputStream in = compressor.expand(packed.stream())) {
                    in.transferTo(plain);
                }
            }
            return plain;
        } catch (IOException e) {
            plain.close();
            String kind = compressor.kind().toString().toLowerCase(Locale.ROOT);
            throw RecordCursor.damaged(
                    file, file.isBinary() ? String.valueOf(e.getMessage()) : "it is not whole " + kind);
        } catch (RuntimeException e) {
            plain.close();
            throw e;
        }
    }

    /** The stamp of its last record, which is its greatest. */
    public Stamp lastStamp() {
        int length = JsonRecordEncoder.LONGEST_TAIL;
        byte[] tail = lines().read(Math.max(0, lines().size() - length), length);
        return JsonRecordEncoder.stampAtEnd(tail, 0, tail.length).orElseGet(() -> {
            // Reading it through finds the line that is at fault.
            RecordCursor cursor = new RecordCursor(this);
            Stamp last = cursor.stamp();
            while (cursor.next()) {
                last = cursor.stamp();
            }
            return last;
        });
    }

    /** The count of its lines, and the sum of their hashes. Of a binary file it is the hash of its bytes. */
    public Fingerprint fingerprint() {
        FingerprintAccumulator sum = new FingerprintAccumulator(1);
        long offset = 0;
        for (int length = USUAL_READ; ; ) {
            byte[] data = lines().read(offset, length);
            int line = 0;
            for (int end = RecordCursor.lineEnd(data, 0); end > 0; end = RecordCursor.lineEnd(data, line)) {
                sum.add(0, data, line, end);
                line = end;
            }
            if (data.length < length) {
                if (line < data.length) {
                    sum.add(0, data, line, data.length);
                }
                Fingerprint all = sum.get(0);
                return file.isBinary() ? StagedOutputStream.fingerprint(all.rows(), stored()) : all;
            }
            offset += line;
            length = line == 0 ? Math.multiplyExact(length, 2) : USUAL_READ;
        }
    }

    /** The first line of one of Tidemark's files that is no record of its schema, if there is one. */
    public Optional<Failure> firstFault() {
        try {
            FeedFormatDialect dialect = new TidemarkFeedDialect(store);
            RecordCursor cursor = new RecordCursor(this);
            do {
                cursor.requireObject();
                var unused = dialect.decode(cursor);
            } while (cursor.next());
            return Optional.empty();
        } catch (Failure failure) {
            return Optional.of(failure);
        }
    }

    @Override
    public void close() {
        Stream.of(stored, lines).filter(Objects::nonNull).forEach(RandomAccessBytes::close);
    }
}
