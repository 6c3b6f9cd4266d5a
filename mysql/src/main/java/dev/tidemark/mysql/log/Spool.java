package dev.tidemark.mysql.log;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.row.Bytes;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The events of one transaction, until it is known to commit. They wait on disk once they are many. */
final class Spool implements AutoCloseable {
    private static final int MOST_IN_MEMORY = 2 << 20;

    /** The events after those in the file. */
    private final Deque<byte[]> events = new ArrayDeque<>();

    private long bytes;
    private @Nullable FileChannel file;
    private long written;
    private long read;

    void add(byte[] event) {
        events.add(event);
        bytes += Integer.BYTES + event.length;
        if (bytes > MOST_IN_MEMORY) {
            spill();
        }
    }

    /** Where it ends now, for {@link #rewind}. */
    long mark() {
        return written + bytes;
    }

    void rewind(long mark) {
        while (!events.isEmpty() && mark() > mark) {
            bytes -= Integer.BYTES + events.removeLast().length;
        }
        written = Math.min(written, mark);
    }

    private void spill() {
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile("tidemark-transaction", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(bytes));
            events.forEach(event -> out.putInt(event.length).put(event));
            for (out.flip(); out.hasRemaining(); ) {
                written += file.write(out, written);
            }
            events.clear();
            bytes = 0;
        } catch (IOException e) {
            throw cannotSpill(e);
        }
    }

    /** Takes out the first event, if one is left. */
    byte @Nullable [] poll() {
        return read < written ? load(Bytes.intAt(load(Integer.BYTES), 0)) : events.poll();
    }

    private byte[] load(int length) {
        ByteBuffer in = ByteBuffer.allocate(length);
        try {
            while (in.hasRemaining()) {
                if (requireNonNull(file).read(in, read + in.position()) < 0) {
                    throw new EOFException("the file is shorter than it was");
                }
            }
        } catch (IOException e) {
            throw cannotSpill(e);
        }
        read += length;
        return in.array();
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw cannotSpill(e);
        }
    }

    private static Failure cannotSpill(IOException e) {
        return e instanceof ClosedChannelException
                ? Progress.ended()
                : new Failure(
                        Failure.Kind.FATAL,
                        "Cannot keep a large transaction in a temporary file: " + e.getMessage(),
                        "Free some space in the temporary folder, or name another with TMPDIR. Nothing is lost.",
                        e);
    }
}
