package dev.tidemark.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.sandbox.Folders;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.SqlClient;
import dev.tidemark.testkit.Unchecked;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A table's rows, as a hash for each id, against which every run's output is checked. */
final class ExpectedRows {
    static final ObjectMapper JSON = new ObjectMapper();

    private final int records;
    private final int[] wholeRows;
    private final int[] counters;

    /** It closes the client. */
    ExpectedRows(SqlClient client, String rowsAsJson, int records) {
        this.records = records;
        wholeRows = new int[records + 1];
        counters = new int[records + 1];
        try (client) {
            client.forEach(rowsAsJson, text -> {
                JsonNode row = parse(text);
                wholeRows[row.required("id").asInt()] = hash(row);
                counters[row.required("id").asInt()] = hash(row.required("k"));
            });
        }
    }

    static JsonNode parse(String json) {
        return Unchecked.get(() -> JSON.readTree(json));
    }

    /** Never 0, which stands for no row. */
    private static int hash(JsonNode value) {
        return value.toString().hashCode() * 2 + 1;
    }

    /** Every value of every row must be right, and all must precede the last marker. It deletes the feed. */
    void checkFeed(Path feed) throws IOException {
        List<String> names = FeedReplay.files(feed);
        if (!names.get(names.size() - 1).endsWith(".RESOLVED")) {
            throw new IllegalStateException(feed + " does not end with a marker");
        }
        check(dataFiles(feed), "/key/0", "/after", wholeRows);
        Folders.delete(feed);
    }

    static List<Path> dataFiles(Path feed) {
        Stream<String> names = FeedReplay.files(feed).stream();
        return names.filter(name -> name.endsWith(".ndjson")).map(feed::resolve).toList();
    }

    void checkRecords(Path file) throws IOException {
        check(List.of(file), "/key/0", "/after", wholeRows);
    }

    /** Debezium writes some types in forms of its own, so only the ids and the updated column are compared. It deletes the file. */
    void checkDebezium(Path file) throws IOException {
        checkCounters(file, "/before/id");
    }

    /** As Avro's reader prints them, which also has forms of its own. */
    void checkAvro(Path file) throws IOException {
        checkCounters(file, "/key/id");
    }

    private void checkCounters(Path file, String deletedId) throws IOException {
        check(List.of(file), deletedId, "/after/k", counters);
        Files.delete(file);
    }

    private void check(List<Path> files, String deletedId, String value, int[] expected) throws IOException {
        int[] replayed = new int[expected.length];
        long count = 0;
        for (Path file : files) {
            try (BufferedReader lines = Files.newBufferedReader(file)) {
                for (String line = lines.readLine(); line != null; line = lines.readLine(), count++) {
                    JsonNode record = JSON.readTree(line);
                    boolean deletes = record.required("after").isNull();
                    int id =
                            record.requiredAt(deletes ? deletedId : "/after/id").asInt();
                    replayed[id] = deletes ? 0 : hash(record.requiredAt(value));
                }
            }
        }
        if (count != records || !Arrays.equals(replayed, expected)) {
            throw new IllegalStateException(files.get(0) + " and on: " + count + " records of " + records
                    + "; first wrong id: " + Arrays.mismatch(replayed, expected));
        }
    }
}
