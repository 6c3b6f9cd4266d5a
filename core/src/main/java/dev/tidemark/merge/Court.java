package dev.tidemark.merge;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.TableName;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** One round of decisions on all merged tables. It changes nothing outside itself, so commands use it to look. */
public final class Court {
    private final Mergers saved;
    private final List<Arbiter> arbiters;
    /** Those with a decision that waits for a lane. */
    private final Set<Arbiter> paused = new HashSet<>();

    private long decided;

    /** {@code lanes} are the saved states by their sources' names. */
    public Court(Mergers saved, Map<String, LaneState> lanes, Requests requests, Pipeline pipeline, boolean toReplica) {
        this.saved = saved;
        this.decided = saved.decided();
        Map<TableName, Merger> tables = new LinkedHashMap<>();
        saved.tables().forEach(table -> tables.put(table.name(), table));
        lanes.values().stream()
                .flatMap(lane -> lane.checkpoint().gate().shards().stream())
                .forEach(shard -> tables.computeIfAbsent(
                        shard.into(),
                        name -> Merger.unfounded(
                                name,
                                pipeline.selection().shardColumn(shard.name()).orElse(""))));
        this.arbiters = tables.values().stream()
                .map(table -> new Arbiter(table, lanes, pipeline, toReplica))
                .toList();
        // A decision that waits for a lane is given up when a later one has been carried out.
        for (Requests.Decision decision : requests.decisions()) {
            Arbiter arbiter = arbiters.stream()
                    .filter(some -> some.member(decision.shard()).isPresent())
                    .findFirst()
                    .orElse(null);
            if (decision.number() <= saved.decided()) {
                continue;
            }
            if (arbiter == null
                    || new Decisions(arbiter, arbiter.member(decision.shard()).orElseThrow()).carryOut(decision)) {
                decided = decision.number();
            } else {
                paused.add(arbiter);
            }
        }
        arbiters.stream().filter(arbiter -> !paused.contains(arbiter)).forEach(Arbiter::decide);
    }

    /** The saved document if nothing has changed. */
    Mergers result() {
        List<Merger> tables = arbiters.stream().map(Arbiter::result).toList();
        boolean made = tables.stream()
                .allMatch(table -> table.task() == Merger.Task.NONE
                        && table.layout()
                                .equals(saved.find(table.name())
                                        .map(Merger::layout)
                                        .orElse(Layout.EMPTY)));
        return new Mergers(saved.epoch(), tables, decided, made, saved.warnings());
    }

    /** Whether the lanes have yet to take up what has been decided. */
    boolean awaitsLanes() {
        return !paused.isEmpty() || arbiters.stream().anyMatch(Arbiter::awaitsLanes);
    }

    public List<Lock> locks() {
        return arbiters.stream()
                .flatMap(arbiter -> Diagnosis.of(arbiter).stream())
                .toList();
    }

    /** The names of all shards. */
    public List<String> shards() {
        return members().map(member -> member.name.toString()).distinct().toList();
    }

    public List<ShardName> excluded() {
        return members()
                .filter(member -> member.ruling().excludes() && !member.shard.is(Shard.Mark.GONE))
                .map(member -> member.name)
                .toList();
    }

    private Stream<Member> members() {
        return arbiters.stream().flatMap(arbiter -> arbiter.members.stream());
    }

    /** What a decision on one of the {@link #shards} is about. It fails if that cannot be carried out. */
    public String subject(String shard, Requests.Action action) {
        Decisions decisions = arbiters.stream()
                .flatMap(arbiter -> arbiter.member(shard).map(member -> new Decisions(arbiter, member)).stream())
                .findFirst()
                .orElseThrow();
        decisions.refusal(action).ifPresent(refusal -> {
            throw Failure.input(refusal.cause(), refusal.remedy());
        });
        return decisions.subject();
    }
}
