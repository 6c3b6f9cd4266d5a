package dev.tidemark.postgres.cutover;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.PostgresCatalog;
import dev.tidemark.postgres.catalog.PostgresRelation;
import dev.tidemark.postgres.cutover.PostgresSequences.Sequence;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.cutover.CutoverSource;
import dev.tidemark.spi.cutover.CutoverTarget;
import dev.tidemark.spi.cutover.DataHoldingObject;
import dev.tidemark.spi.cutover.SequenceCounter;
import dev.tidemark.spi.cutover.UnloggedData;
import dev.tidemark.spi.cutover.WriteFence;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A PostgreSQL database that an application leaves. {@code owner} tells the pipeline from others. */
public final class PostgresCutoverSource implements CutoverSource {
    private final ConnectionPool<PostgresConnection> pool;
    private final PipelineConfig pipeline;
    private final String owner;
    private final Map<List<Object>, String> digests = new HashMap<>();

    public PostgresCutoverSource(ConnectionPool<PostgresConnection> pool, PipelineConfig pipeline, String owner) {
        this.pool = pool;
        this.pipeline = pipeline;
        this.owner = owner;
    }

    @Override
    public List<DataHoldingObject> dataObjects() {
        TableSelection selection = pipeline.selection();
        return pool.with(sql -> {
            PostgresCatalog catalog = PostgresCatalog.whole(sql);
            Set<String> configured = Set.copyOf(sql.values("SELECT unnest(extconfig) FROM pg_extension"));
            List<DataHoldingObject> dataObjects = new ArrayList<>();
            Set<PostgresRelation> chosen = new LinkedHashSet<>(catalog.selected(selection));
            Set<PostgresRelation> inside = chosen.stream()
                    .flatMap(table -> catalog.leaves(table).stream())
                    .collect(toSet());
            for (PostgresRelation table : catalog.all()) {
                // An extension fills its own tables, but for those that it declares to hold its user's data.
                if (!table.partition() && (!table.extension() || configured.contains(table.id()))) {
                    List<PostgresRelation> outside = catalog.leaves(table).stream()
                            .filter(leaf -> !inside.contains(leaf))
                            .toList();
                    chosen.addAll(outside.equals(catalog.leaves(table)) ? List.of(table) : outside);
                }
            }
            chosen.forEach(table -> dataObjects.add(new DataHoldingObject(
                    catalog.leaves(table).stream().allMatch(PostgresRelation::logged)
                            ? DataHoldingObject.Kind.TABLE
                            : DataHoldingObject.Kind.UNLOGGED_TABLE,
                    table.name())));
            PostgresSequences.of(sql).stream()
                    .filter(sequence -> sequence.columns().isEmpty())
                    .forEach(sequence ->
                            dataObjects.add(new DataHoldingObject(DataHoldingObject.Kind.SEQUENCE, sequence.name())));
            if (LargeObjectCopy.hasAny(sql)) {
                dataObjects.add(new DataHoldingObject(DataHoldingObject.Kind.LARGE_OBJECT, null));
            }
            return dataObjects;
        });
    }

    @Override
    public Set<TableName> splitTables() {
        return pool.with(PostgresCatalog::whole).split(pipeline.selection()).stream()
                .map(PostgresRelation::name)
                .collect(toSet());
    }

    @Override
    public LiveCatalog catalog() {
        return PostgresLiveCatalog.of(pool, pipeline, false);
    }

    @Override
    public LiveCatalog catalogWithPasswords() {
        return PostgresLiveCatalog.of(pool, pipeline, true);
    }

    @Override
    public List<UnloggedData> unloggedData(CutoverTarget target) {
        if (!(target instanceof PostgresCutoverTarget postgres)) {
            return List.of();
        }
        List<UnloggedData> data = new ArrayList<>(UnloggedTableCopy.all(pool, postgres.pool(), pipeline, digests));
        if (pipeline.sources().size() == 1 && pool.with(LargeObjectCopy::hasAny)) {
            data.add(new LargeObjectCopy(pool, postgres.pool()));
        }
        return data;
    }

    @Override
    public List<SequenceCounter> counters(Set<TableName> tables) {
        TableSelection selection = pipeline.selection();
        return pool.with(sql -> {
            List<Sequence> wanted = new ArrayList<>();
            for (Sequence sequence : PostgresSequences.of(sql)) {
                List<SequenceCounter.ColumnName> carried = sequence.columns().stream()
                        .filter(name -> tables.contains(name.table()))
                        .filter(name -> !selection.excludedColumns(name.table()).contains(name.column()))
                        .toList();
                if (!carried.isEmpty() || (!sequence.owned() && selection.matches(sequence.name()))) {
                    wanted.add(new Sequence(sequence.name(), sequence.parameters(), sequence.owned(), carried));
                }
            }
            return PostgresSequences.read(sql, wanted, "SELECT");
        });
    }

    @Override
    public WriteFence fence(String admitted) {
        return new PostgresWriteFence(
                pool, admitted, owner, !pipeline.selection().explicit());
    }
}
