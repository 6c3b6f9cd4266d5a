package dev.tidemark.testkit.spanner;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Value;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.testkit.FeedReplay;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A database with the change stream {@code changes}, and all its history. Thread-safe. */
public final class FakeDatabase {
    public static final String STREAM = "changes";

    final String name;
    final boolean postgres;
    final FakeStream stream;
    final NavigableMap<Long, Map<String, FakeTable>> schemas = new TreeMap<>(Map.of(0L, Map.of()));
    final Random random = new Random(1);
    final List<String> queries = new ArrayList<>();
    final Set<String> unwatched = new HashSet<>();
    final Map<String, String> options = new HashMap<>();
    long recordsSince;
    long versionsSince;
    int faultRarity;
    boolean denied;
    String stalled = "";
    private long clock;
    private int churn;

    /** The given columns of a row, as the API's values in JSON; a delete has the key's. */
    public record Write(String table, JsonNode values, boolean deletes) {
        public static Write put(String table, String json) {
            return new Write(table, FeedReplay.json(json), false);
        }

        public static Write delete(String table, String json) {
            return new Write(table, FeedReplay.json(json), true);
        }
    }

    FakeDatabase(String name, boolean postgres, boolean mutable, int partitions) {
        this.name = name;
        this.postgres = postgres;
        this.recordsSince = now();
        this.stream = new FakeStream(mutable, partitions, recordsSince);
        options.putAll(mutable ? Map.of("partition_mode", "MUTABLE_KEY_RANGE") : Map.of());
    }

    /** A time in whole microseconds that no other call gets. */
    public synchronized long now() {
        clock = Math.max(clock + 1000, Stamp.nanosOf(Instant.now()) / 1000 * 1000);
        return clock;
    }

    Map<String, FakeTable> tablesAt(long time) {
        return schemas.floorEntry(time).getValue();
    }

    /** Creates or alters a table. Each column is a name and a type in GoogleSQL; those of the key come first, and the first may end in DESC. */
    public synchronized void define(String table, int keyWidth, String... columns) {
        Map<String, String> types = new LinkedHashMap<>();
        Stream.of(columns)
                .map(column -> column.replace(" DESC", "").split(" ", 2))
                .forEach(parts -> types.put(parts[0], parts[1]));
        FakeTable old = tablesAt(clock).get(table);
        alter(tables -> tables.put(
                table,
                old == null
                        ? FakeTable.of(table, types, keyWidth, columns[0].endsWith(" DESC"))
                        : new FakeTable(table, types, keyWidth, old.descending(), old.rows())));
    }

    public synchronized void drop(String table) {
        alter(tables -> tables.remove(table));
    }

    private void alter(Consumer<Map<String, FakeTable>> change) {
        Map<String, FakeTable> tables = new TreeMap<>(tablesAt(clock));
        change.accept(tables);
        schemas.put(now(), tables);
    }

    public long commit(Write... writes) {
        return commit(List.of(List.of(writes)));
    }

    /** Commits transactions that write different rows, all at the time that it returns. */
    public synchronized long commit(List<List<Write>> transactions) {
        if (churn > 0 && random.nextInt(churn) == 0) {
            reshape();
        }
        long time = now();
        String capture = options.getOrDefault("value_capture_type", "OLD_AND_NEW_VALUES");
        for (List<Write> writes : transactions) {
            stream.add(
                    time,
                    Long.toHexString(random.nextLong()),
                    capture,
                    writes.stream()
                            .flatMap(write -> apply(write, time, capture).stream())
                            .filter(mod -> !unwatched.contains(mod.table().name()))
                            .toList());
        }
        return time;
    }

    private Optional<FakeStream.Mod> apply(Write write, long time, String capture) {
        FakeTable table = requireNonNull(tablesAt(time).get(write.table()));
        Map<String, Value> key = new LinkedHashMap<>();
        table.key().forEach(column -> key.put(column, value(write.values().required(column), table, column)));
        Optional<Map<String, Value>> old = table.row(List.copyOf(key.values()), time);
        Map<String, Value> row = new HashMap<>(old.orElse(key));
        write.values().forEachEntry((column, value) -> row.put(column, value(value, table, column)));
        List<String> all = table.columns().keySet().stream()
                .skip(table.keyWidth())
                .filter(column -> !table.isGenerated(column))
                .toList();
        Map<String, Value> was = old.orElse(Map.of());
        List<String> written = old.isEmpty() || write.deletes()
                ? all
                : all.stream()
                        .filter(column -> !row.getOrDefault(column, FakeTable.NULL)
                                .equals(was.getOrDefault(column, FakeTable.NULL)))
                        .toList();
        if (write.deletes() ? old.isEmpty() : old.isPresent() && written.isEmpty()) {
            return Optional.empty();
        }
        table.rows()
                .computeIfAbsent(List.copyOf(key.values()), unused -> new TreeMap<>())
                .put(time, write.deletes() ? Optional.empty() : Optional.of(row));
        return Optional.of(new FakeStream.Mod(
                table,
                write.deletes() ? "DELETE" : old.isEmpty() ? "INSERT" : "UPDATE",
                key,
                pick(row, write.deletes() ? List.of() : capture.startsWith("NEW_ROW") ? all : written),
                pick(was, old.isPresent() && capture.contains("OLD") ? written : List.of())));
    }

    private static Map<String, Value> pick(Map<String, Value> row, List<String> columns) {
        return columns.isEmpty()
                ? Map.of()
                : columns.stream().collect(toMap(column -> column, column -> row.getOrDefault(column, FakeTable.NULL)));
    }

    private static Value value(JsonNode json, FakeTable table, String column) {
        if (json.isArray()) {
            return FakeTable.list(json.valueStream().map(element -> value(element, table, column)));
        } else if (json.isNumber()
                && requireNonNull(table.columns().get(column)).contains("FLOAT")) {
            return Value.newBuilder().setNumberValue(json.asDouble()).build();
        }
        return json.isNull()
                ? FakeTable.NULL
                : json.isBoolean()
                        ? Value.newBuilder().setBoolValue(json.asBoolean()).build()
                        : FakeTable.text(json.asText());
    }

    /** Splits or merges partitions at random, and keeps them few. */
    public synchronized void reshape() {
        stream.reshape(random, random.nextInt(12) >= stream.size(), now());
    }

    /** From now on about one commit in so many reshapes the partitions, and one message in so many ends its stream; none with 0. Results then come in odd chunks too. */
    public synchronized void disturb(int commits, int messages) {
        churn = commits;
        faultRarity = messages;
    }

    public synchronized void set(String option, String value) {
        options.put(option, value);
    }

    public synchronized void unwatch(String table) {
        unwatched.add(table);
    }

    public synchronized void deny(boolean denies) {
        denied = denies;
    }

    /** Keeps a partition silent; none with empty text. */
    public synchronized void stall(String token) {
        stalled = token;
    }

    /** Lets the stream's retention pass. */
    public synchronized void expireRecords() {
        recordsSince = now();
    }

    /** Lets the retention of old versions pass. */
    public synchronized void expireVersions() {
        versionsSince = now();
    }

    /** Each {@code began TOKEN} and {@code ended TOKEN} of a partition's query so far. */
    public synchronized List<String> queries() {
        return List.copyOf(queries);
    }

    /** Each partition's parents. */
    public synchronized Map<String, List<String>> lineage() {
        return stream.parts.values().stream().collect(toMap(part -> part.token, part -> part.parents));
    }
}
