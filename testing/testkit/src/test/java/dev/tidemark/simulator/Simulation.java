package dev.tidemark.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.feed.FeedSink;
import dev.tidemark.runtime.coordinator.SavedState;
import dev.tidemark.runtime.merge.MergeDecisionRound;
import dev.tidemark.runtime.merge.MergeState;
import dev.tidemark.runtime.merge.ShardSchemaLock;
import dev.tidemark.runtime.state.LaneState;
import dev.tidemark.runtime.state.TableState;
import dev.tidemark.runtime.state.UserRequests;
import dev.tidemark.spi.config.MergeRule;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PrivacyRules;
import dev.tidemark.spi.config.TablePattern;
import dev.tidemark.spi.config.TableRenameRule;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.ShardName;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.Sink;
import dev.tidemark.spi.source.Source;
import dev.tidemark.spi.state.StateStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/**
 * One seed's story: applications write while the pipeline crashes, stops, freezes and revives, loses connections and
 * writes, and gains a source. Then all calms down, and the pipeline must catch up.
 */
final class Simulation {
    private static final int STORMY_STEPS = 12_000;
    private static final int CALM_STEPS = 300_000;
    private static final long START = Stamp.nanosOf(Instant.parse("2026-03-14T23:59:50Z"));

    private final Random random;
    private final boolean claimsLargeTables;
    private final PlantedFault fault;
    private final List<SimulatedDatabase> databases = new ArrayList<>();
    private final Map<SimulatedDatabase, String> joined = new LinkedHashMap<>();
    private final Map<PipelineOption<?>, String> options = new LinkedHashMap<>();
    private final InvariantChecker judge;
    /** What the shards run; null if there are none. */
    private final List<SimulatedShards.Change> script;

    private final boolean keyedShards;
    private final String shardColumn;
    private final boolean meddles;
    private final SimulatedStore store;

    /** Null unless the sink is a replica. */
    private SimulatedReplica replica;

    private final int turmoil;
    /** Null unless the sink is one of commits. */
    private CommitChecker commits;

    private SimulatedProcess process;
    private SimulatedProcess frozen;
    private boolean revived;
    private boolean stormy = true;
    private long now;
    private int writes;
    private int fatalWrite = -1;
    private boolean dying;
    private boolean instructive;

    Simulation(long seed, PlantedFault fault, boolean merges) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.claimsLargeTables = seed % 5 % 2 == 1;
        this.fault = fault;
        this.script = merges ? SimulatedShards.script(random) : null;
        this.keyedShards = !merges || !oneIn(6);
        this.shardColumn = merges && oneIn(3) ? "" : "origin";
        this.meddles = merges && oneIn(4);
        boolean optimistic = merges && oneIn(3);
        options.put(PipelineOption.SHARD_MODE, optimistic ? "optimistic" : "pessimistic");
        this.judge = new InvariantChecker(databases, optimistic, meddles);
        this.store = new SimulatedStore(fault != PlantedFault.NO_FENCE, this::mishap, judge::published);
        this.turmoil = pick(1500, 4000, 12_000);
        options.put(PipelineOption.RESOLVED, pick("300ms", "1s"));
        options.put(PipelineOption.FILE_SIZE, pick("1", "400", "1MiB"));
        options.put(PipelineOption.CHECKPOINT_LIMIT, pick("1", "4", "1024"));
        options.put(PipelineOption.MEMORY, pick("8KiB", "1MiB"));
        options.put(PipelineOption.COPY_WORKERS, pick("1", "3"));
        options.put(PipelineOption.PARTITION_FORMAT, pick("daily", "hourly", "flat"));
        addSource();
        for (int more = merges ? random.nextInt(3) : 0; more > 0; more--) {
            addSource();
        }
    }

    /** Makes the process die just before or just after one of its lasting writes, and no other mishap happen. */
    Simulation dyingAt(int write) {
        fatalWrite = write;
        return this;
    }

    /** Writes to a sink of commits in place of the feed. */
    Simulation committing() {
        commits = new CommitChecker(store.state(""), this::mishap);
        return this;
    }

    /** Makes the output a replica in place of a feed. */
    Simulation intoReplica() {
        replica = new SimulatedReplica(oneIn(2), databases, fault, ddl -> stormy && oneIn(ddl ? 60 : turmoil / 5));
        options.put(PipelineOption.NAME, SimulatedReplica.NAME);
        // With little memory, a few changes fill a run.
        options.put(PipelineOption.MEMORY, pick("1KiB", "2KiB", "8KiB", "1MiB"));
        options.put(PipelineOption.CHECKPOINT_LIMIT, pick("4", "1024", "1024"));
        options.put(PipelineOption.APPLY_WORKERS, pick("1", "2", "4", "4"));
        databases.forEach(database -> database.renamesColumns = true);
        databases.forEach(database -> database.estimatedRows = claimsLargeTables ? 1_000_000 : 0);
        return this;
    }

    SimulatedReplica replica() {
        return replica;
    }

    private StateStore state() {
        return replica == null ? store.state("") : replica.state();
    }

    /** Whether the storm saw two changes applied to shards of two sources, with rows that waited for them. */
    boolean isInstructive() {
        return instructive;
    }

    /** How many such places the story has had. */
    int writes() {
        return writes;
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    private void noteKnownTables(SimulatedDatabase database) {
        if (database.created.stream().anyMatch(table -> table.published && !table.known)) {
            SavedState.read(state()).map(saved -> saved.lanes().get(database.name)).stream()
                    .flatMap(lane -> lane.tables().stream())
                    .forEach(saved -> database.created.forEach(table ->
                            table.known |= table.id.equals(saved.source().id())));
        }
    }

    private void mishap(boolean lasts) {
        if (lasts) {
            databases.forEach(this::noteKnownTables);
        }
        dying |= stormy && lasts && writes++ == fatalWrite;
        if (dying || (stormy && fatalWrite < 0 && oneIn(turmoil / 5))) {
            throw Failure.passing("A write failed.", "None.");
        }
    }

    /** Its clock may be behind the others'. */
    private void addSource() {
        long skew = databases.isEmpty() ? 0 : pick(0L, Duration.ofSeconds(20).toNanos());
        databases.add(new SimulatedDatabase(
                "s" + databases.size(),
                random,
                () -> START + now - skew,
                database -> script == null ? null : new SimulatedShards(database, script, keyedShards, random)));
    }

    void run() throws IOException {
        for (int step = 0; step < (fatalWrite < 0 ? STORMY_STEPS : STORMY_STEPS / 4); step++) {
            storm();
            step();
        }
        stormy = false;
        instructive = databases.size() == 2
                && SavedState.read(state())
                        .filter(saved -> saved.merged().tables().stream().anyMatch(table -> table.version() > 2)
                                && saved.lanes().values().stream()
                                        .allMatch(lane ->
                                                lane.checkpoint().merger().firstPage() > 0)
                                && options.get(PipelineOption.SHARD_MODE).equals("pessimistic"))
                        .isPresent();
        databases.forEach(database -> List.copyOf(database.invisible).forEach(database::reveal));
        databases.stream().filter(database -> script != null).forEach(database -> database.shards.finish());
        now += Duration.ofMinutes(2).toNanos();
        // A run that begins now reaches its goal only when all that is committed is resolved.
        end();
        for (int step = 0;
                process == null || !process.caughtUp() || !round().excluded().isEmpty();
                step++) {
            if (step >= CALM_STEPS) {
                throw new AssertionError("the pipeline does not catch up: " + round().locks());
            }
            if (step % 300 == 0 || (process != null && process.caughtUp())) {
                answer();
            }
            step();
        }
        end();
        if (replica != null) {
            replica.finish();
        } else if (commits != null) {
            commits.finish(meddles);
        } else {
            judge.finish(store, joined);
        }
    }

    private void storm() {
        SimulatedDatabase database = databases.get(random.nextInt(databases.size()));
        if (fatalWrite >= 0 && oneIn(120)) {
            database.shards.act();
        } else if (oneIn(60)) {
            database.act();
        } else if (oneIn(150)) {
            database.revealAny();
        } else if (oneIn(3000)) {
            store.deletedBefore = judge.lastMarker();
        } else if (oneIn(5000)) {
            requestRecopy(database);
        } else if (fatalWrite < 0 && oneIn(1500)) {
            requestRepair(database);
        } else if (script != null && process != null && oneIn(700)) {
            answer();
        } else if (process != null && fatalWrite < 0 && oneIn(turmoil / 4)) {
            disturb();
        }
    }

    private MergeDecisionRound round() {
        return SavedState.read(state()).orElseThrow().round(process.setup);
    }

    /** A user lets each truncate and drop take effect. One who meddles also leaves shards out for a while. */
    private void answer() {
        if (script == null || process == null) {
            return;
        }
        MergeDecisionRound round = round();
        round.locks().stream()
                .flatMap(lock -> lock.shards().stream())
                .filter(shard -> shard.state() == ShardSchemaLock.State.CONFLICT
                        && !shard.statements()
                                .get(shard.statements().size() - 1)
                                .startsWith("ALTER"))
                .forEach(shard -> decide(round, shard.shard(), UserRequests.Action.APPLY));
        for (ShardName shard : round.excluded()) {
            if (stormy || process.caughtUp()) {
                decide(round, shard.toString(), UserRequests.Action.INCLUDE);
            }
        }
        if (!stormy && process.caughtUp()) {
            end();
        }
        if (meddles && stormy && !round.shards().isEmpty() && oneIn(2)) {
            decide(round, pick(round.shards().toArray(String[]::new)), UserRequests.Action.EXCLUDE);
        }
    }

    private void decide(MergeDecisionRound round, String shard, UserRequests.Action action) {
        try {
            String subject = round.subject(shard, action);
            request(requests -> requests.plus(
                    shard, action, subject, MergeState.in(state()).require().decided()));
        } catch (Failure refused) {
            assertThat(refused.kind()).isEqualTo(Failure.Kind.INPUT);
        }
    }

    private void request(UnaryOperator<UserRequests> change) {
        boolean was = stormy;
        stormy = false;
        UserRequests.in(state()).update(requests -> change.apply(requests.orElse(UserRequests.NONE)));
        stormy = was;
    }

    private void requestRecopy(SimulatedDatabase database) {
        TableName table = pick(database.tables.keySet().toArray(TableName[]::new));
        request(requests -> requests.plus(Set.of(table)));
    }

    /** Of rows that are right, and of keys that are not there. The feed must stay right all the same. */
    private void requestRepair(SimulatedDatabase database) {
        List<TableState> tables = SavedState.read(state())
                .map(saved -> saved.lanes().get(database.name))
                .map(LaneState::carried)
                .orElse(List.of());
        if (tables.isEmpty()) {
            return;
        }
        TableState table = pick(tables.toArray(TableState[]::new));
        List<List<String>> keys = random.ints(random.nextInt(20), 0, SimulatedDatabase.KEYS)
                .distinct()
                .mapToObj(key -> List.of("" + key))
                .toList();
        request(requests -> requests.repairing(
                List.of(new UserRequests.Repair(
                        database.name, table.name(), table.order().generation(), requests.lastRepair() + 1, keys)),
                List.of()));
    }

    private void disturb() {
        switch (random.nextInt(5)) {
            case 0 -> process.loseConnection();
            case 1 -> process.stop();
            case 2 -> {
                if (frozen == null) {
                    frozen = process;
                    revived = false;
                    process = null;
                }
            }
            default -> {
                end();
                now += pick(0L, Duration.ofSeconds(6).toNanos());
                if (databases.size() < 3 && oneIn(4)) {
                    addSource();
                }
            }
        }
    }

    private void end() {
        if (process != null) {
            process.kill();
            process = null;
        }
    }

    private void step() {
        now += random.nextInt(4_000_000);
        try {
            if (process == null) {
                process = start();
            }
            process.step(now);
            if (process.finished() || dying) {
                end();
            }
        } catch (Failure failure) {
            // Only an injected failure may end the latest copy of the pipeline.
            assertThat(failure.kind()).as("P7: %s", failure.getMessage()).isEqualTo(Failure.Kind.PASSING);
            end();
        }
        dying = false;
        revived |= frozen != null && process != null && oneIn(200);
        if (frozen != null && revived) {
            try {
                frozen.step(now);
            } catch (Failure failure) {
                frozen.kill();
                frozen = null;
            }
        }
    }

    private SimulatedProcess start() {
        Map<String, Source> sources = new LinkedHashMap<>();
        Map<String, String> uris = new LinkedHashMap<>();
        for (SimulatedDatabase database : databases) {
            sources.put(database.name, new SimulatedSource(database, random, fault, position -> {
                if (replica != null) {
                    replica.confirmed(database, position);
                } else if (commits == null) {
                    judge.confirmed(database, position);
                }
            }));
            uris.put(database.name, database.name);
        }
        PipelineConfig.Builder builder =
                new PipelineConfig.Builder().sources(uris).sink("memory");
        options.forEach((option, value) -> builder.set(option, value, "simulation"));
        if (script != null) {
            TablePattern shards = new TablePattern(SimulatedShards.PREFIX + "*");
            builder.selection(new TableSelection(
                    List.of(new TablePattern("*.*")),
                    PrivacyRules.NONE,
                    List.of(new TableRenameRule(shards, "public", InvariantChecker.MERGED)),
                    List.of(new MergeRule(shards, MergeRule.When.ALWAYS, shardColumn)),
                    true,
                    Set.of(),
                    IdentifierRules.ANY,
                    false,
                    null));
        }
        PipelineConfig pipeline = builder.build();
        Sink sink = replica != null
                ? replica.sink(pipeline)
                : commits != null ? commits.sink : new FeedSink(store, pipeline);
        SimulatedProcess started = new SimulatedProcess(random, fault, pipeline, sources, sink);
        for (SimulatedDatabase database : databases) {
            if (joined.putIfAbsent(database, judge.lastMarker()) == null) {
                judge.admitted(joined.size());
                if (commits != null) {
                    commits.join(
                            database,
                            LaneState.in(store.state(""), joined.size())
                                    .require()
                                    .checkpoint()
                                    .floor());
                }
            }
        }
        return started;
    }
}
