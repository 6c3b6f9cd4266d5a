package dev.tidemark.iceberg;

import static java.util.Objects.requireNonNull;

import dev.tidemark.feed.ObjectStores;
import dev.tidemark.feed.datafile.StagedOutputStream;
import dev.tidemark.feed.layout.FeedTopicName;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.StagingArea;
import dev.tidemark.format.RandomAccessBytes;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.state.StateStore;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.regex.Matcher;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** The folder or bucket that has the tables, as Iceberg's library reads and writes it. Thread-safe. */
@SuppressWarnings("serial")
final class Warehouse implements FileIO {
    static final String OWN_FOLDER = "_tidemark";

    final ObjectStore store;
    private final String root;
    private final @Nullable StagingArea staging;

    private Warehouse(ObjectStore store, String root, @Nullable StagingArea staging) {
        this.store = store;
        this.root = root;
        this.staging = staging;
    }

    /** For reading. Engines know an Azure container by its account. */
    static Warehouse of(IcebergOptions options, long memory) {
        ObjectStore store = ObjectStores.of(options.place(), memory);
        String root = store.address().replaceFirst("/?$", "/");
        Optional<String> account = options.uri().get("AZURE_ACCOUNT_NAME");
        return new Warehouse(
                store,
                account.map(name -> root.replaceFirst(
                                "^azure://([^/]+)",
                                "abfss://$1@" + Matcher.quoteReplacement(name) + ".dfs.core.windows.net"))
                        .orElse(root),
                null);
    }

    /** For one epoch of a node, which fences off the earlier ones. */
    Warehouse writtenBy(int node, long epoch) {
        return new Warehouse(store, root, store.staging("lake-" + node, epoch));
    }

    /** Apart from a feed's. A run that lacks the {@code iceberg:} would otherwise take the lake's changes from it. */
    StateStore state() {
        return store.state(OWN_FOLDER + "/lake");
    }

    /** A table's location. Engines look for it under its schema's and its own name. */
    String location(TableName table) {
        String schema = FeedTopicName.of(table.schema());
        return root + (schema.equalsIgnoreCase(OWN_FOLDER) ? "%5F" + schema.substring(1) : schema) + "/"
                + FeedTopicName.of(table.table());
    }

    /** Hadoop writes local paths as URIs. */
    private static String path(String location) {
        return location.replaceFirst("^file:/+", "/").replaceFirst("^s3a:", "s3:");
    }

    boolean holds(String location) {
        return path(location).startsWith(root) && !location.contains("/../");
    }

    /** Its name in the store. */
    String name(String location) {
        if (!holds(location)) {
            throw Failure.fatal(
                    "A table has the file " + location + ", which is not in the warehouse " + root + ".",
                    "Iceberg's files name each other by their full paths, so put the warehouse back where it was made.");
        }
        return path(location).substring(root.length());
    }

    RandomAccessBytes open(String location) {
        return store.open(name(location));
    }

    /** The file appears when it is closed. */
    Output create(String name) {
        return new Output(requireNonNull(staging), name);
    }

    /** Removes the files that were begun and not closed. */
    void discard() {
        requireNonNull(staging).discard();
    }

    @Override
    public InputFile newInputFile(String location) {
        return newInputFile(location, -1);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return new WarehouseFile(this, location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return new WarehouseFile(this, location, -1);
    }

    @Override
    public void deleteFile(String location) {
        store.delete(name(location));
    }

    /** A file that is being written. */
    static final class Output extends PositionOutputStream {
        private final StagingArea staging;
        private final StagedOutputStream file;
        private final OutputStream buffered;
        private long position;
        private boolean closed;

        private Output(StagingArea staging, String name) {
            this.staging = staging;
            this.file = new StagedOutputStream(staging.draft(name));
            this.buffered = new BufferedOutputStream(file, 128 << 10);
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            buffered.write(value);
            position++;
        }

        @Override
        public void write(byte[] data, int from, int length) throws IOException {
            buffered.write(data, from, length);
            position += length;
        }

        @Override
        public void close() throws IOException {
            if (!closed) {
                closed = true;
                buffered.flush();
                file.publish(staging);
            }
        }
    }
}
