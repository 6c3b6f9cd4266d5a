package dev.tidemark.merge;

import dev.tidemark.row.ShardName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A shard as the coordinator weighs it: its lane's saved word on it, and its seat. */
final class Member {
    final ShardName name;
    final Shard shard;
    /** Whether its last copy is finished. */
    final boolean copied;

    Merger.Seat seat;
    private final boolean releasing;
    private final boolean portable;
    private final Map<Long, Step> steps = new HashMap<>();

    /** A stage as it looks through the shard's lens. */
    record Step(Stage stage, Layout layout, String shape) {}

    /** With {@code portable}, types are compared in the words that all engines share. */
    Member(ShardName name, Shard shard, Merger.Seat seat, boolean releasing, boolean copied, boolean portable) {
        this.name = name;
        this.shard = shard;
        this.seat = seat;
        this.releasing = releasing;
        this.copied = copied;
        this.portable = portable;
    }

    Ruling ruling() {
        return seat.ruling();
    }

    void rule(Ruling ruling) {
        seat = seat.with(ruling);
        steps.clear();
    }

    /** Whether its lane has done all that was ruled. Then its rows from before its next stage are durable. */
    boolean settled() {
        return !releasing && shard.ruling().equals(ruling());
    }

    /** Whether its rows flow, or have flowed up to a stage that waits. */
    boolean joined() {
        return shard.place(ruling().admitted()) >= 0;
    }

    Step step(Stage stage) {
        return steps.computeIfAbsent(stage.serial(), unused -> {
            Layout seen = ruling().lens().on(stage.layout());
            Layout layout = portable ? seen.portable() : seen;
            return new Step(stage, layout, layout.shape());
        });
    }

    Step head() {
        return step(shard.stages().get(shard.place(ruling().admitted())));
    }

    /** The stages that are not admitted. */
    List<Stage> waiting() {
        return ruling().excludes()
                ? List.of()
                : shard.stages()
                        .subList(
                                shard.place(ruling().admitted()) + 1,
                                shard.stages().size());
    }

    /** Those of them that can be admitted without a user's answer. */
    List<Step> pending() {
        return waiting().stream()
                .takeWhile(stage -> !ruling().asks(stage))
                .map(this::step)
                .toList();
    }

    /** The first stage that waits for a user's answer. */
    Optional<Stage> asking() {
        return waiting().stream().filter(ruling()::asks).findFirst();
    }

    Optional<Stage.Question> question() {
        return asking().map(Stage::question);
    }

    /** Its sequence from its head, without the changes that it has taken back. Each shape has the last stage that had it. */
    List<Step> path() {
        List<Step> path = new ArrayList<>(joined() ? List.of(head()) : List.of());
        for (Step step : pending()) {
            int earlier = shapes(path).indexOf(step.shape());
            path.subList(earlier < 0 ? path.size() : earlier, path.size()).clear();
            path.add(step);
        }
        return path;
    }

    static List<String> shapes(List<Step> steps) {
        return steps.stream().map(Step::shape).toList();
    }

    /** The stages that it leaves out on its way to one. */
    List<Step> before(Step step) {
        return pending().stream()
                .takeWhile(other -> other.stage().serial() != step.stage().serial())
                .toList();
    }
}
