package dev.tidemark.feed.read;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonParser;
import dev.tidemark.failure.Failure;
import dev.tidemark.feed.json.ChangeRecord;
import dev.tidemark.feed.json.RecordParser;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.fingerprint.Fingerprint;
import dev.tidemark.fingerprint.Tally;
import dev.tidemark.row.Schema;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Steps through the records of one data file, holding no open file and little memory while it waits its turn. */
public final class RecordCursor {
    public static final String REMEDY =
            "Put the file back as it was written. Otherwise `tidemark recopy` its table, and read from after that.";

    private static final int FIRST_READ = 1 << 10;
    private static final int USUAL_READ = 128 << 10;
    private static final int LONGEST_TAIL = 48;
    private static final Pattern TAIL = Pattern.compile("\"updated\":\"(\\d{1,19}\\.\\d{10})\"}\n$");

    private final ObjectStore store;
    private final String path;
    private final FeedFile.Data file;
    private final LongUnaryOperator origins;
    private byte[] buffer = {};
    private long bufferOffset;
    private int start;
    private int end;
    private long line;
    private Stamp stamp;

    RecordCursor(ObjectStore store, FeedFile.Data file) {
        this(store, requirePlainJson(file).path(), file, line -> line);
        if (file.stamp().isAfter(stamp)) {
            throw damaged("is out of order");
        }
    }

    /** Reads a file's records from a sorted copy, and tells by {@code origins} which line each of them had. */
    RecordCursor(ObjectStore store, String path, FeedFile.Data file, LongUnaryOperator origins) {
        this.store = store;
        this.path = path;
        this.file = file;
        this.origins = origins;
        this.stamp = Stamp.ZERO;
        if (!next()) {
            throw damaged(file, "it is empty");
        }
        if (buffer.length > FIRST_READ) {
            buffer = new byte[0];
        }
    }

    /** The stamp of a file's last record, which is its greatest. */
    public static Stamp lastStamp(ObjectStore store, FeedFile file) {
        byte[] tail = store.read(file.path(), Math.max(0, store.size(file.path()) - LONGEST_TAIL), LONGEST_TAIL);
        return stampAtEnd(tail, 0, tail.length).orElseGet(() -> {
            // Reading it through finds the line that is at fault.
            RecordCursor cursor = new RecordCursor(store, (FeedFile.Data) file);
            Stamp last = cursor.stamp;
            while (cursor.next()) {
                last = cursor.stamp;
            }
            return last;
        });
    }

    /** The count of a file's lines, and the sum of their hashes. */
    public static Fingerprint fingerprint(ObjectStore store, FeedFile file) {
        Tally lines = new Tally(1);
        long offset = 0;
        for (int length = USUAL_READ; ; ) {
            byte[] data = store.read(file.path(), offset, length);
            int line = 0;
            for (int end = lineEnd(data, 0); end > 0; end = lineEnd(data, line)) {
                lines.add(0, data, line, end);
                line = end;
            }
            if (data.length < length) {
                if (line < data.length) {
                    lines.add(0, data, line, data.length);
                }
                return lines.get(0);
            }
            offset += line;
            length = line == 0 ? Math.multiplyExact(length, 2) : USUAL_READ;
        }
    }

    private static Optional<Stamp> stampAtEnd(byte[] data, int from, int end) {
        int tail = Math.max(from, end - LONGEST_TAIL);
        Matcher updated = TAIL.matcher(new String(data, tail, end - tail, US_ASCII));
        try {
            return updated.find() ? Optional.of(Stamp.parse(updated.group(1))) : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public FeedFile.Data file() {
        return file;
    }

    public Stamp stamp() {
        return stamp;
    }

    /** Moves to the next record, or returns false at the end of the file. */
    boolean next() {
        start = end;
        end = lineEnd(buffer, start);
        for (int length = line == 0 ? FIRST_READ : USUAL_READ; end < 0; length = Math.multiplyExact(length, 2)) {
            bufferOffset += start;
            start = 0;
            buffer = store.read(path, bufferOffset, length);
            end = lineEnd(buffer, start);
            if (buffer.length == 0) {
                return false;
            } else if (end < 0 && buffer.length < length) {
                throw damaged(file, "line " + (line + 1) + " is cut short");
            }
        }
        line++;
        Stamp found = stampAtEnd(buffer, start, end).orElseThrow(() -> damaged("has no stamp at its end"));
        if (stamp.isAfter(found)) {
            throw damaged("is out of order");
        }
        stamp = found;
        return true;
    }

    private static int lineEnd(byte[] buffer, int start) {
        for (int at = start; at < buffer.length; at++) {
            if (buffer[at] == '\n') {
                return at + 1;
            }
        }
        return -1;
    }

    /** Writes the record with another opening in place of its brace, once it has proved to be one JSON object. */
    void write(byte[] opening, OutputStream out) throws IOException {
        requireObject();
        out.write(opening);
        out.write(buffer, start + 1, end - start - 1);
    }

    private void requireObject() {
        load();
        try (JsonParser parser = RecordParser.JSON.createParser(buffer, start, end - start)) {
            if (buffer[start] != '{'
                    || parser.nextToken() == null
                    || parser.skipChildren().nextToken() != null) {
                throw damaged("is not one JSON object");
            }
        } catch (IOException e) {
            throw damaged("is not valid JSON");
        }
    }

    ChangeRecord parse(Schema schema) {
        load();
        try {
            return RecordParser.record(buffer, start, end, schema);
        } catch (RecordParser.Malformed e) {
            throw damaged(String.valueOf(e.getMessage()));
        }
    }

    private void load() {
        if (buffer.length == 0) {
            buffer = store.read(path, 0, end);
        }
    }

    long line() {
        return origins.applyAsLong(line);
    }

    Failure damaged(String how) {
        return damaged(file, "line " + line() + " " + how);
    }

    static FeedFile.Data requirePlainJson(FeedFile.Data file) {
        if (!file.path().endsWith(".ndjson")) {
            throw Failure.fatal(
                    "The feed's file " + file.path() + " is in a format that cannot be read.",
                    "Write the feed as JSON, uncompressed.");
        }
        return file;
    }

    /** The first line of one of Tidemark's files that is no record of its schema, if there is one. */
    public static Optional<Failure> firstFault(ObjectStore store, FeedFile.Data file) {
        try (Dialect dialect = new OwnDialect(store)) {
            RecordCursor cursor = new RecordCursor(store, file);
            do {
                cursor.requireObject();
                var unused = dialect.decode(cursor);
            } while (cursor.next());
            return Optional.empty();
        } catch (Failure failure) {
            return Optional.of(failure);
        }
    }

    public static Failure damaged(FeedFile file, String how) {
        return Failure.fatal("The feed's file " + file.path() + " is damaged: " + how + ".", REMEDY);
    }
}
