package dev.tidemark.merge;

import dev.tidemark.row.Tuple;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Column;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.Sharding;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.source.SourceTable;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.structure.Definitions;
import dev.tidemark.task.Tasks;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns the changes of a lane's shards into those of their merged tables. Each change of a shard's structure begins a
 * {@link Stage}, whose rows wait in the {@link Spool} while all other rows flow.
 *
 * <p>The coordinator sees a stage only in a saved checkpoint, so all earlier rows of that shard are durable by then (P6). The
 * gate takes up its rulings between two transactions that no earlier epoch has passed, and the lane stands still until that
 * checkpoint is saved and the admitted rows are released. So a second read of the log lets the same rows through (P4, P5).
 */
public final class Gate {
    private static final int MOST_ROUTES = 4096;

    /** What a gate needs of its lane. */
    public interface Downstream {
        void send(ChangeBatch batch);

        /** Holds back all later output until some work has called back. */
        void await(long bytes, Consumer<Runnable> work);

        /** Holds back the next checkpoint until some work has called back. */
        void depend(Consumer<Runnable> work);

        /** The floor of the last cut. */
        long floor();
    }

    /**
     * Where a gate stands in its pipeline.
     *
     * @param exact whether the sink holds nothing past the checkpoint
     */
    public record Site(
            String source,
            int node,
            long epoch,
            boolean toFeed,
            boolean exact,
            StateStore store,
            Witnesses witnesses) {}

    private final Site site;
    private final Pipeline pipeline;
    private final Downstream downstream;
    private final LongSupplier clock;
    private final Spool spool;
    private final Shards shards;
private final Tuple tuple = new Tuple();
    private final SpotCheck spotCheck;
    private final Map<TableName, Merged> tables = new LinkedHashMap<>();
    private final Map<Schema, Route> routes = new HashMap<>();
    private final Map<List<Object>, Table> outputs = new HashMap<>();
    /** Shards whose copy has begun in this epoch and has met no logged change, so that each of its rows is new. */
    private final Set<TableName> untouched = new HashSet<>();
    /** Shards that the source has dropped or replaced, and that the log still has changes of. */
    private final Set<TableName> lingering = new HashSet<>();

    private Runnable enrolAgain = () -> {};
    private List<String> selection;
    private List<Shard> leaving = List.of();
    private GateState state;
    private @Nullable Mergers offered;
    /** How many bytes a change of the last batch gained, and a few more. */
private int growth;

private long lastChange;
    private long cursor;
    private long floor;
    private long awaitedTurn;
    private long savedTurn;
    private boolean reading;
    /** Whether this epoch has had the rulings, which may call for a copy. */
    private boolean heard;

    /** What becomes of a shard's changes at one schema: they flow, wait, or with neither are left out. */
    private record Route(@Nullable Projection flows, Spool.@Nullable Head waits) {
        static final Route NOWHERE = new Route(null, null);
    }

    public Gate(Site site, Pipeline pipeline, GateState saved, LongSupplier clock, Tasks tasks, Downstream downstream) {
        this.site = site;
        this.pipeline = pipeline;
        this.downstream = downstream;
        this.clock = clock;
        this.state = saved;
        this.selection = saved.selection();
        this.cursor = saved.cursor();
        this.floor = saved.floor();
        this.spool =
                new Spool(site.store(), site.node(), site.epoch(), pipeline.laneMemory(), saved, tasks, downstream);
        this.spotCheck = new SpotCheck(site.witnesses(), tasks, downstream);
        this.shards = new Shards(saved, spool, clock, routes::clear);
        saved.tables().forEach(table -> tables.put(table.name(), table));
        lastChange = saved.tables().stream().mapToLong(Merged::since).max().orElse(0);
        saved.shards().stream()
                .filter(shard -> !site.exact() && shard.ruling().admitted() != 0)
                .forEach(shard -> shards.note(shard.with(Shard.Mark.STORED, true)));
        if (pipeline.selection().merges()) {
            spool.sweep();
        }
    }

    /**
     * Takes in the lane's merged tables. A shard that the user no longer chooses leaves its rows as they are.
     *
     * @param awaitsClearing tells of a table that is gone whether the lane has yet to pass its last change
     */
    public void enrol(List<SourceTable> carried, List<String> patterns, Predicate<TableName> awaitsClearing) {
        if (pipeline.selection().merges() && !patterns.equals(selection)) {
            selection = patterns;
            shards.nextTurn();
        }
        Map<TableName, String> ids = carried.stream().collect(toMap(SourceTable::name, SourceTable::id));
        enrolAgain = () -> enrol(carried, patterns, awaitsClearing);
        lingering.clear();
        for (Shard shard : shards.all()) {
            if (shard.is(Shard.Mark.GONE) || shard.id().equals(ids.get(shard.name()))) {
                continue;
            }
            if (!pipeline.selection().matches(shard.name())) {
                shards.remove(shard);
            } else if (awaitsClearing.test(shard.name())) {
                lingering.add(shard.name());
            } else {
                shards.drop(shard, asks(shard));
            }
        }
        boolean stored = pipeline.get(Option.INITIAL_SCAN) == Option.InitialScan.NO;
        carried.stream()
                .filter(table -> shards.find(table.name()) == null)
                .forEach(table -> shards.add(table, pipeline.selection().into(table.name()), stored));
    }

    private boolean asks(Shard shard) {
        return pipeline.selection().shardColumn(shard.name()).orElse("").isEmpty();
    }

    /** Takes in what a replica's source says of its tables at this place. */
    public void define(List<Definitions> changes, Consumer<TableName> copyAgain) {
        if (shards.all().isEmpty()) {
            return;
        }
        Map<String, Layouts.Described> described = Layouts.described(changes);
        Enums enums = new Enums(changes);
        for (Shard shard : shards.all()) {
            if (shard.is(Shard.Mark.GONE)) {
                continue;
            }
            Layouts.Described found = described.get(shard.id());
            Layout layout = found == null
                    ? shard.layout()
                    : Layouts.next(
                            shard.layout(),
                            found.table(),
                            found.parts(),
                            pipeline.selection().excludedColumns(shard.name()));
            shards.follow(shard, enums.label(layout));
            if (enums.rename(layout)) {
                copyAgain.accept(shard.name());
            }
        }
    }

    /** Takes in the schema that a shard has at this place. */
    public void define(Schema schema) {
        Shard shard = shards.find(schema.name());
        if (shard != null && shard.id().equals(schema.id()) && !schema.columns().isEmpty()) {
            shards.follow(shard, Layouts.next(shard.layout(), schema, true));
        }
    }

    /** Changes with a shard's layout, and is 0 until that is known. */
    public long stage(TableName name) {
        Shard shard = shards.find(name);
        return shard == null || shard.stages().isEmpty() ? 0 : shard.last().serial();
    }

    /** Whether a table's copy had better not begin, since its rows would only wait. */
    public boolean defers(TableName name) {
        Shard shard = shards.find(name);
        return shard != null && shard.waits() && !lingering.contains(name);
    }

    /** Hands a batch on. While {@code copying}, the sink may lack rows that the log changes. */
    public void send(ChangeBatch batch, boolean copying) {
        if (!batch.hasShards()) {
            downstream.send(batch);
            return;
        }
        Rows rows = batch.rows();
        int bytes = rows.bytes(batch.row(0), batch.row(batch.size() - 1)) + growth * batch.size();
ChangeBatch out = new ChangeBatch(new Rows(bytes, batch.size()), batch.copied(), batch.size());
        for (int change = 0; change < batch.size(); change++) {
            Table table = batch.table(change);
            int row = batch.row(change);
            if (table.sharding() != Sharding.SHARD) {
                out.rows().addCopy(rows, row);
                out.add(out.rows().size() - 1, table, batch.nanos(change), batch.count(change));
                continue;
            }
            boolean isRow = rows.isRow(row);
            Route route = isRow ? route(table) : command(rows.op(row), table);
            if (!untouched.isEmpty() && isRow && !(batch.copied() && rows.op(row) == Op.INSERT)) {
                untouched.remove(table.name());
            }
            boolean loose = batch.copied() ? !untouched.contains(table.name()) : copying;
            if (route.flows() != null) {
                route.flows().add(rows, row, tuple, out.rows());
                out.add(out.rows().size() - 1, route.flows().table(loose), batch.nanos(change), batch.count(change));
            } else if (route.waits() != null) {
                floor = floor < 0 ? downstream.floor() : floor;
                spool.add(route.waits(), batch, change, loose);
            }
        }
        growth = Math.max(0, growth + (out.rows().data().size() - bytes) / batch.size() + 8);
pass(out); }

    private void pass(ChangeBatch batch) {
        if (site.toFeed()) {
            spotCheck.note(batch);
        }
        downstream.send(batch);
    }

    private Route route(Table table) {
        Route route = routes.get(table.schema());
        if (route == null) {
            Shard shard = shardOf(table);
            route = shard == null
                    ? Route.NOWHERE
                    : route(
                            shards.follow(shard, Layouts.next(shard.layout(), table.schema(), false)),
                            table.schema().columns());
            if (routes.size() > MOST_ROUTES) {
                routes.clear();
            }
            routes.put(table.schema(), route);
        }
        return route;
    }

    private @Nullable Shard shardOf(Table table) {
        Shard shard = shards.find(table.name());
        return shard != null && shard.id().equals(table.schema().id()) ? shard : null;
    }

    private Route route(Shard shard) {
        return route(shard, shard.layout().fields().stream().map(Field::column).toList());
    }

    private Route route(Shard shard, List<Column> columns) {
        if (shard.ruling().excludes()
                || shard.is(Shard.Mark.WIPED)
                || shard.stages().isEmpty()) {
            return Route.NOWHERE;
        } else if (!shard.is(Shard.Mark.STORED)) {
            shards.note(shard.with(Shard.Mark.STORED, true));
        }
        return shard.waits()
                ? new Route(null, new Spool.Head(shard.last().serial(), columns))
                : new Route(project(shard, shard.last(), columns), null);
    }

    /** For a change that is about no row. */
    private Route command(Op op, Table table) {
        if (op == Op.CLEAR && lingering.contains(table.name())) {
            enrolAgain.run();
        }
        Shard shard = shardOf(table);
        if (shard == null || op == Op.REDEFINE) {
            return Route.NOWHERE;
        } else if (op == Op.COPIED) {
            untouched.remove(table.name());
            return site.toFeed() ? route(shard) : Route.NOWHERE;
        } else if (op == Op.CLEAR) {
            shard = shards.note(shard.with(Shard.Mark.WIPED, false));
            routes.clear();
            if (pipeline.existingRows() != Option.ExistingRows.KEEP) {
                untouched.add(table.name());
            }
        }
        if (!shard.is(Shard.Mark.STORED)) {
            return Route.NOWHERE;
        } else if (op == Op.TRUNCATE
                && asks(shard)
                && shard.ruling().admitted() != 0
                && !shard.ruling().excludes()) {
            shard = shards.begin(shard, shard.layout(), Stage.Question.TRUNCATE);
        }
        return route(shard);
    }

    private Projection project(Shard shard, Stage stage, List<Column> logged) {
        Merged merged = requireNonNull(tables.get(shard.into()));
        Layout admitted = shard.ruling()
                .lens()
                .on(shard.stages().get(shard.place(shard.ruling().admitted())).layout());
        return new Projection(
                logged,
                stage.layout(),
                admitted,
                merged,
                site.toFeed(),
                new ShardName(site.source(), shard.name()),
                (columns, loose) -> output(merged, columns, loose));
    }

    private Table output(Merged merged, List<Column> columns, boolean loose) {
        return outputs.computeIfAbsent(List.of(merged.name(), columns, loose), unused -> merged.table(columns, loose));
    }

    private void emit(Rows rows, Table table, Stamp stamp) {
        ChangeBatch batch = new ChangeBatch(rows, true);
        batch.add(0, table, stamp.nanos(), stamp.count());
        downstream.send(batch);
    }

    /**
     * Removes the rows of the shards that have been dropped, at the end of a transaction. The drop is saved by then, so no later
     * epoch lets a row of theirs through.
     */
    public void evict(Supplier<Stamp> stamps, Consumer<TableName> copyAgain) {
        for (Shard shard : leaving) {
            Merged merged = tables.get(shard.into());
            if (shards.all().stream().anyMatch(present -> present.born() == shard.born())) {
                shards.remove(shard);
                if (merged != null && shard.is(Shard.Mark.STORED)) {
                    Table table = output(merged, merged.columns(), false);
                    Rows rows = new Rows(0);
                    rows.addEviction(
                            table.schema(),
                            new ShardName(site.source(), shard.name())
                                    .toString()
                                    .getBytes(UTF_8));
                    emit(rows, table, stamps.get());
                    // A feed is replayed by stamps, and the rows that wait under that name have earlier ones.
                    Shard successor = site.toFeed() ? shards.find(shard.name()) : null;
                    if (successor != null) {
                        shards.wipe(successor);
                        copyAgain.accept(shard.name());
                    }
                }
            }
        }
        leaving = List.of();
    }

    public void offer(Mergers rulings) {
        offered = rulings;
        spotCheck.know(rulings);
    }

    /** Takes up what the coordinator has decided. The lane stands between two transactions, and cuts there if it has {@link #turned}. */
    public void obey(Consumer<TableName> copyAgain) {
        Mergers rulings = offered;
        if (rulings == null || busy()) {
            return;
        }
        offered = null;
        heard = true;

        long before = shards.turn();
        for (Shard shard : shards.all()) {
            Merger merger = rulings.find(shard.into()).orElse(null);
            if (merger == null) {
                continue;
            } else if (merger.version() > 0) {
                adopt(merger.merged());
            }
            Ruling ruling = merger.ruling(new ShardName(site.source(), shard.name()), shard.born())
                    .orElse(shard.ruling());
            if (!ruling.equals(shard.ruling())
                    && shards.obey(site.toFeed() ? shard.with(Shard.Mark.STORED, true) : shard, ruling)) {
                copyAgain.accept(shard.name());
            }
        }
        if (shards.turn() != before) {
            spool.seal();
            awaitedTurn = shards.turn();
            cursor = shards.all().stream()
                    .flatMap(shard -> Shards.releasable(shard).stream())
                    .mapToLong(Stage::page)
                    .min()
                    .orElse(-1);
        }
    }

    private void adopt(Merged merged) {
        if (!merged.equals(tables.put(merged.name(), merged))) {
            shards.nextTurn();
            routes.clear();
            outputs.clear();
            lastChange = Math.max(lastChange, merged.since());
            if (site.toFeed()) {
                Table table = output(merged, merged.columns(), false);
                emit(
                        Rows.of(Op.REDEFINE, table.schema()),
                        table,
                        table.version().since());
            }
        }
    }

    /** Releases more of the admitted rows if it can, and then has the lane cut. */
    public void release(BooleanSupplier wanted, Runnable cut) {
        if (cursor < 0 || reading || savedTurn < awaitedTurn) {
            return;
        }
        reading = true;
        Release release = new Release();
        spool.read(cursor, release::add, next -> {
            reading = false;
            if (wanted.getAsBoolean()) {
                pass(release.batch);
                cursor = next < spool.end() ? next : -1;
                if (cursor < 0) {
                    shards.released();
                }
                shards.nextTurn();
                cut.run();
            }
        });
    }

    /** The admitted rows of some pages. No replica has had them, whatever their stamps. */
    private final class Release {
        final ChangeBatch batch = new ChangeBatch(new Rows(0), true, 0);
        private final Map<Long, Shard> owners = new HashMap<>();
        private final Map<Schema, Projection> projections = new HashMap<>();

        Release() {
            shards.all().forEach(shard -> Shards.releasable(shard).forEach(stage -> owners.put(stage.serial(), shard)));
        }

        void add(long page, long serial, Rows rows, int row, Stamp stamp, boolean loose) {
            Shard shard = owners.get(serial);
            if (shard == null) {
                return;
            }
            Stage stage = shard.stages().get(shard.place(serial));
            boolean kept = rows.op(row) == Op.TRUNCATE
                    && stage.question() != null
                    && shard.ruling().keeps().getOrDefault(serial, false);
            if (page >= stage.page() && !kept) {
                Projection projection = projections.computeIfAbsent(
                        rows.schema(row), schema -> project(shard, stage, schema.columns()));
                projection.add(rows, row, tuple, batch.rows());
                batch.add(batch.rows().size() - 1, projection.table(loose), stamp.nanos(), stamp.count());
            }
        }
    }

    /** Whether the lane must stand still. */
    public boolean busy() {
        // A feed's first rows must not pass before it knows which shards to look their keys up in.
        return cursor >= 0
                || savedTurn < awaitedTurn
                || (site.toFeed() && !tables.isEmpty() && !heard && offered == null);
    }

    /** Whether the merged tables are no state that their shards have had, as far as this lane can tell. */
    public boolean open() {
        return (!heard && !tables.isEmpty()) || shards.anyWaits() || cursor >= 0 || clock.getAsLong() < lastChange;
    }

    /** Whether the coordinator has something to hear since the last cut. */
    public boolean turned() {
        return shards.turn() != state.turn();
    }

    /** Whether a cut would store a page. */
    public boolean filling() {
        return spool.filling();
    }

    /** Its state at a cut. It is the same object for as long as nothing changes. */
    @SuppressWarnings("ReferenceEquality")
    public GateState cut() {
        spool.seal();
        spotCheck.cut();
        if (turned() || shards.all() != state.shards() || spool.end() != state.endPage()) {
            OptionalLong first = shards.firstPage();
            floor = first.isPresent() ? floor : -1;
            state = new GateState(
                    shards.turn(),
                    selection,
                    shards.all(),
                    List.copyOf(tables.values()),
                    first.orElse(spool.end()),
                    spool.end(),
                    cursor,
                    floor);
        }
        return state;
    }

    public void saved(GateState durable) {
        savedTurn = durable.turn();
        leaving = durable.shards().stream()
                .filter(shard -> shard.is(Shard.Mark.GONE) && shard.stages().isEmpty())
                .toList();
        spool.removeBefore(durable.firstPage());
    }
}
