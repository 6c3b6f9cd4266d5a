package dev.tidemark.feed.replay;

import static java.util.Objects.requireNonNull;

import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.source.RowRange;
import dev.tidemark.spi.spill.SpillBuffer;
import dev.tidemark.spi.view.ShardRowFilter;
import dev.tidemark.spi.view.UnorderedSnapshotView;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Rows that a replay has put aside, by table and shard. It is filled by one thread, and then read by any. */
final class ReplayedRowStore implements UnorderedSnapshotView {
    private static final int MEMORY = 16 << 20;

    private final Stamp time;
    private final SpillBuffer<Part> rows = new SpillBuffer<>(MEMORY);
    private final Map<TableSchema, Stored> tables = new LinkedHashMap<>();
    private final Map<TableName, TableSchema> names = new HashMap<>();
    private final Map<TableName, PreflightFinding> flaws = new HashMap<>();

    private record Part(TableSchema table, String shard) {}

    /** The schema of a table's rows as they lie here, and how many each shard has. */
    private record Stored(TableSchema schema, Map<String, Long> shards) {}

    ReplayedRowStore(Stamp time) {
        this.time = time;
    }

    /** Readers see the {@code shown} schema, which has some of the stored columns. */
    void declare(TableSchema shown, TableSchema stored) {
        tables.put(shown, new Stored(stored, new HashMap<>()));
        names.put(shown.name(), shown);
    }

    void add(TableSchema shown, String shard, byte[] row) {
        requireNonNull(tables.get(shown)).shards().merge(shard, 1L, Long::sum);
        rows.add(new Part(shown, shard), row, 0, row.length);
    }

    /** Damage counts for more than a consumer's deletes. */
    void flaw(TableName table, PreflightFinding finding) {
        flaws.merge(table, finding, (first, next) -> first.blocks() ? first : next);
    }

    @Override
    public Optional<PreflightFinding> flaw(TableName table) {
        return Optional.ofNullable(flaws.get(table));
    }

    @Override
    public List<TableSchema> tables() {
        return List.copyOf(tables.keySet());
    }

    @Override
    public Optional<TableSchema> describe(TableName table) {
        return Optional.ofNullable(names.get(table));
    }

    private TableSchema shown(TableSchema table) {
        return tables.containsKey(table) ? table : names.getOrDefault(table.name(), table);
    }

    private Stored stored(TableSchema table) {
        return tables.getOrDefault(shown(table), new Stored(table, Map.of()));
    }

    @Override
    public long estimate(TableSchema table) {
        return stored(table).shards().values().stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    @Override
    public void scan(TableSchema table, RowRange range, @Nullable ShardRowFilter share, Consumer<Tuple> each) {
        Stored stored = stored(table);
        List<String> columns =
                stored.schema().columns().stream().map(Column::name).toList();
        int[] places = table.columns().stream()
                .mapToInt(column -> columns.indexOf(column.name()))
                .toArray();
        Tuple tuple = new Tuple();
        ByteBuilder projected = new ByteBuilder(256);
        for (String shard : share == null ? stored.shards().keySet() : share.shards()) {
            rows.read(new Part(shown(table), shard), (data, from, end) -> {
                tuple.wrap(data, from, columns.size());
                projected.truncate(0);
                for (int place : places) {
                    tuple.addValue(place, projected);
                }
                each.accept(tuple.wrap(projected.array(), 0, places.length));
            });
        }
    }

    @Override
    public Stamp time() {
        return time;
    }

    void discard() {
        rows.close();
    }
}
