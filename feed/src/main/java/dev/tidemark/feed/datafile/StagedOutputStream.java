package dev.tidemark.feed.datafile;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tidemark.feed.layout.FeedFile;
import dev.tidemark.feed.store.StagingArea;
import dev.tidemark.format.RandomAccessBytes;
import dev.tidemark.spi.row.Fingerprint;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes to a draft, and counts what it writes. Those of a binary file are hashed as well. */
public final class StagedOutputStream extends OutputStream {
    private final StagingArea.Draft draft;
    private final @Nullable HashStream128 hash;
    private long size;

    public StagedOutputStream(StagingArea.Draft draft) {
        this.draft = draft;
        this.hash = FeedFile.isBinary(draft.name()) ? Hashing.xxh3_128().hashStream() : null;
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] data, int from, int length) {
        draft.append(data, from, length);
        size += length;
        if (hash != null) {
            hash.putBytes(data, from, length);
        }
    }

    public long size() {
        return size;
    }

    public void publish(StagingArea staging) {
        draft.finish();
        staging.publish(List.of(draft));
    }

    public Fingerprint fingerprint(long rows) {
        return fingerprint(rows, requireNonNull(hash));
    }

    /** The same of a stored file. */
    public static Fingerprint fingerprint(long rows, RandomAccessBytes file) {
        HashStream128 hash = Hashing.xxh3_128().hashStream();
        long at = 0;
        for (byte[] some = file.read(0, 1 << 17); some.length > 0; some = file.read(at, 1 << 17)) {
            hash.putBytes(some);
            at += some.length;
        }
        return fingerprint(rows, hash);
    }

    private static Fingerprint fingerprint(long rows, HashStream128 hash) {
        HashValue128 value = hash.get();
        return new Fingerprint(rows, value.getMostSignificantBits(), value.getLeastSignificantBits());
    }
}
