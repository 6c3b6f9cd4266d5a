package dev.tidemark.feed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.tidemark.failure.Failure;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.stamp.Stamp;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Steps through the records of one data file, holding no open file and little memory while it waits its turn. */
final class RecordCursor {
    private static final int FIRST_READ = 1 << 10;
    private static final int USUAL_READ = 128 << 10;
    private static final int LONGEST_TAIL = 48;
    private static final Pattern TAIL = Pattern.compile("\"updated\":\"(\\d{1,19}\\.\\d{10})\"}\n$");
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private final ObjectStore store;
    private final FeedFile.Data file;
    private byte[] buffer = {};
    private long bufferOffset;
    private int start;
    private int end;
    private long line;
    private Stamp stamp;

    RecordCursor(ObjectStore store, FeedFile.Data file) {
        this.store = store;
        this.file = file;
        this.stamp = file.stamp();
        if (!next()) {
            throw damaged(file, "it is empty");
        }
        if (buffer.length > FIRST_READ) {
            buffer = new byte[0];
        }
    }

    /** The stamp of a file's last record, which is its greatest. */
    static Stamp lastStamp(ObjectStore store, FeedFile file) {
        byte[] tail = store.read(file.path(), Math.max(0, store.size(file.path()) - LONGEST_TAIL), LONGEST_TAIL);
        return stampAtEnd(tail, 0, tail.length).orElseThrow(() -> damaged(file, "its last record is cut short"));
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

    FeedFile.Data file() {
        return file;
    }

    Stamp stamp() {
        return stamp;
    }

    /** Moves to the next record, or returns false at the end of the file. */
    boolean next() {
        start = end;
        end = lineEnd();
        for (int length = line == 0 ? FIRST_READ : USUAL_READ; end < 0; length = Math.multiplyExact(length, 2)) {
            bufferOffset += start;
            start = 0;
            buffer = store.read(file.path(), bufferOffset, length);
            end = lineEnd();
            if (buffer.length == 0) {
                return false;
            } else if (end < 0 && buffer.length < length) {
                throw damaged(file, "line " + (line + 1) + " is cut short");
            }
        }
        line++;
        Stamp found = stampAtEnd(buffer, start, end).orElseThrow(() -> damaged(file, "line " + line + " has no stamp"));
        if (stamp.isAfter(found)) {
            throw damaged(file, "line " + line + " is out of order");
        }
        stamp = found;
        return true;
    }

    private int lineEnd() {
        for (int at = start; at < buffer.length; at++) {
            if (buffer[at] == '\n') {
                return at + 1;
            }
        }
        return -1;
    }

    /** Writes the record with another opening in place of its brace, once it has proved to be one JSON object. */
    void write(byte[] opening, OutputStream out) throws IOException {
        if (buffer.length == 0) {
            buffer = store.read(file.path(), 0, end);
        }
        try (JsonParser parser = JSON.createParser(buffer, start, end - start)) {
            if (buffer[start] != '{'
                    || parser.nextToken() == null
                    || parser.skipChildren().nextToken() != null) {
                throw damaged(file, "line " + line + " is not one JSON object");
            }
        } catch (JsonProcessingException e) {
            throw damaged(file, "line " + line + " is not valid JSON");
        }
        out.write(opening);
        out.write(buffer, start + 1, end - start - 1);
    }

    static Failure damaged(FeedFile file, String how) {
        return Failure.fatal(
                "The feed's file " + file.path() + " is damaged: " + how + ".",
                "Put the file back as it was written. Otherwise `tidemark recopy` its table, and read from after that.");
    }
}
