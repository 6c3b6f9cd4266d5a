package dev.tidemark.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.Committer;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import dev.tidemark.spi.task.RetryPolicy;
import dev.tidemark.spi.task.WorkerPool;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.iceberg.exceptions.CommitFailedException;

/** Commits each table that has changes, and then looks after the lake. Each table keeps its own stamp, so a commit can be repeated. */
final class IcebergCommitter implements Committer, AutoCloseable {
    /** In the warehouse's own folder, for readers. */
    private static final String LATEST_TAG = "latest-tag";

    private static final DateTimeFormatter TAG = DateTimeFormatter.ofPattern(
                    "'tidemark_'uuuuMMdd'T'HHmmssSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final int WORKERS = 4;
    private static final RetryPolicy CONFLICTS =
            RetryPolicy.backoff(Duration.ofMillis(100), Duration.ofSeconds(1)).withAttempts(4);

    private final Warehouse warehouse;
    private final LakeCatalog catalog;
    private final IcebergOptions options;
    private final PipelineConfig pipeline;
    private final StateDocument<LakeState> document;
    private final Map<TableName, LakeTable> tables = new ConcurrentHashMap<>();
    private LakeState state;

    /** Whether a table may have changed since the last tag. */
    private boolean untagged = true;

    IcebergCommitter(Warehouse warehouse, IcebergOptions options, PipelineConfig pipeline) {
        this.warehouse = warehouse;
        this.catalog = LakeCatalog.of(options, warehouse);
        this.options = options;
        this.pipeline = pipeline;
        this.document = LakeState.in(warehouse.state());
        this.state = document.read()
                .orElseGet(() -> document.update(found ->
                        found.orElse(new LakeState(UUID.randomUUID().toString(), List.of(), List.of(), 0, 0))));
    }

    @Override
    public void commit(Stamp stamp, List<String> prepared) {
        if (!prepared.isEmpty() && stamp.nanos() > state.committed()) {
            Set<TableName> changed = commitTables(stamp, prepared);
            forEach(changed, name -> table(name).compact());
            untagged = true;
        }
        if (untagged
                && stamp.nanos() >= state.committed()
                && stamp.nanos() - state.tagged() >= options.tagEvery().toNanos()) {
            tagAndExpire(stamp);
        }
    }

    private Set<TableName> commitTables(Stamp stamp, List<String> prepared) {
        List<StagedChanges> staged = warehouse.store.each(
                prepared, name -> new StagedChanges(warehouse.store.open(StagedChanges.FOLDER + name)));
        try {
            Map<TableName, List<StagedChanges.Step>> steps = StagedChanges.byTable(staged);
            requireKnownTables(steps);
            if (!Set.copyOf(state.tables()).containsAll(steps.keySet())) {
                save(found -> found.with(steps.keySet()));
            }
            publish(steps.keySet(), name -> table(name).prepare(stamp, requireNonNull(steps.get(name)), state));
            List<TableName> existing =
                    steps.keySet().stream().filter(name -> table(name).exists()).toList();
            save(found -> found.committedAt(stamp, existing));
            warehouse.store.deleteAll(warehouse.store.list(StagedChanges.FOLDER).stream()
                    .filter(name -> StagedChanges.endsBy(name, stamp))
                    .map(StagedChanges.FOLDER::concat)
                    .toList());
            return steps.keySet();
        } finally {
            staged.forEach(StagedChanges::close);
        }
    }

    /** All tables are prepared first, so that they commit at once if the catalog can, and close together if not. */
    private void publish(Set<TableName> names, Consumer<TableName> prepare) {
        forEach(names, prepare);
        Map<TableName, UncommittedOperations> changes = new TreeMap<>();
        names.forEach(name -> table(name)
                .prepared()
                .filter(change -> change.base != null)
                .ifPresent(change -> changes.put(name, change)));
        boolean together = changes.size() > 1 && commitTogether(changes);
        forEach(names, name -> {
            // Preparing again reads the table, and finds what is left to do.
            if (table(name).prepared().isEmpty() || (together && changes.containsKey(name))) {
                prepare.accept(name);
            }
            table(name).publish();
        });
    }

    private boolean commitTogether(Map<TableName, UncommittedOperations> changes) {
        try {
            return catalog.commitTogether(changes);
        } catch (RuntimeException e) {
            throw explain(e, "one of " + changes.size() + " tables");
        }
    }

    private Failure explain(RuntimeException thrown, String what) {
        if (thrown instanceof CommitFailedException) {
            return Failure.passing(
                    "Another program has committed to " + what + " at the same time.",
                    "Nothing is lost meanwhile.",
                    thrown);
        }
        return catalog.explain(thrown);
    }

    /** The first commit has every table, unless none is copied. */
    private void requireKnownTables(Map<TableName, List<StagedChanges.Step>> steps) {
        if (state.committed() == 0 && pipeline.get(PipelineOption.INITIAL_SCAN) != PipelineOption.InitialScan.NO) {
            options.requireNamesOf(steps.values().stream()
                    .map(ofTable -> TableUpdate.latest(null, ofTable).rows())
                    .toList());
        }
    }

    private void save(UnaryOperator<LakeState> change) {
        state = document.update(found -> change.apply(found.orElse(state)));
    }

    private LakeTable table(TableName name) {
        return tables.computeIfAbsent(
                name,
                absent -> new LakeTable(
                        warehouse,
                        catalog,
                        options,
                        pipeline,
                        name,
                        pipeline.get(PipelineOption.MEMORY) / (2 * WORKERS)));
    }

    /** Does some work on each table, anew if another program has come between. All of it has ended when this does. */
    private void forEach(Collection<TableName> names, Consumer<TableName> work) {
        List<Optional<Failure>> outcomes = WorkerPool.map(WORKERS, List.copyOf(names), name -> {
            try {
                return CONFLICTS.call(again -> attempt(name, work));
            } catch (Failure failure) {
                return Optional.of(failure);
            }
        });
        outcomes.stream().flatMap(Optional::stream).findFirst().ifPresent(failure -> {
            throw failure;
        });
    }

    private Optional<Failure> attempt(TableName name, Consumer<TableName> work) {
        try {
            work.accept(name);
            return Optional.empty();
        } catch (RuntimeException e) {
            Optional.ofNullable(tables.remove(name)).ifPresent(LakeTable::close);
            throw explain(e, "the table " + name);
        }
    }

    /** The new tag comes first, so that there is always one that all tables have. */
    private void tagAndExpire(Stamp stamp) {
        String tag = TAG.format(stamp.time());
        forEach(
                state.tables(),
                name -> new TableUpkeep(warehouse, catalog.table(name), options.retention()).tag(tag, stamp));
        StateStore own = warehouse.store.state(Warehouse.OWN_FOLDER);
        byte[] before = own.read(LATEST_TAG).orElse(null);
        String previous = before == null ? "" : new String(before, UTF_8);
        if (tag.compareTo(previous) > 0 && !own.swap(LATEST_TAG, before, tag.getBytes(UTF_8))) {
            throw Failure.fenced();
        }
        save(found -> found.taggedAt(stamp));
        untagged = false;
        // A reader may just have been told of the previous one.
        String oldest = TAG.format(stamp.time().minus(options.retention()));
        Predicate<String> isOutdated = other ->
                other.matches("tidemark_\\d{8}T\\d{9}Z") && other.compareTo(oldest) < 0 && !other.equals(previous);
        forEach(
                state.tables(),
                name -> new TableUpkeep(warehouse, catalog.table(name), options.retention()).expire(isOutdated));
    }

    @Override
    public void close() {
        tables.values().forEach(LakeTable::close);
        catalog.close();
    }
}
