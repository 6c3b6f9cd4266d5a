package dev.tidemark.merge;

import dev.tidemark.failure.Finding;
import dev.tidemark.row.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells why rows of a merged table wait, once its arbiter has admitted all that it can. */
final class Diagnosis {
    private static final String WAYS_OUT =
            " Or decide with `tidemark locks resolve`: --apply or --skip a shard's change, or --exclude the shard.";

    private final Arbiter arbiter;
    private final Map<Member, Finding> conflicts = new LinkedHashMap<>();
    /** The global sequence, and the shard that first made each of its changes. */
    private final List<Member.Step> sequence = new ArrayList<>();

    private final List<Member> authors = new ArrayList<>();

    private Diagnosis(Arbiter arbiter) {
        this.arbiter = arbiter;
    }

    static Optional<Lock> of(Arbiter arbiter) {
        return arbiter.members.stream().allMatch(member -> member.waiting().isEmpty())
                ? Optional.empty()
                : new Diagnosis(arbiter).lock();
    }

    private Optional<Lock> lock() {
        List<Member> ahead = arbiter.joined().stream()
                .filter(member -> member.path().size() > 1)
                .sorted(Comparator.comparingLong(
                        member -> member.pending().get(0).stage().since()))
                .toList();
        ahead.forEach(arbiter.optimistic ? member -> weigh(member, ahead.get(0)) : this::compare);
        List<Member> joiners = arbiter.heardAll()
                ? arbiter.joiners().stream().filter(Member::settled).toList()
                : List.of();
        joiners.forEach(this::place);
        arbiter.joined()
                .forEach(member ->
                        member.question().ifPresent(question -> conflicts.put(member, asks(member, question))));
        if (ahead.isEmpty() && joiners.isEmpty() && conflicts.isEmpty()) {
            return Optional.empty();
        }
        List<String> changes = IntStream.range(1, sequence.size())
                .mapToObj(place -> statement(arbiter.name(), clauses(authors.get(place), sequence.get(place))))
                .toList();
        List<Lock.Position> positions =
                arbiter.members.stream().map(this::position).toList();
        Finding reason = conflicts.values().stream().findFirst().orElseGet(() -> wait(positions, changes, joiners));
        return Optional.of(
                new Lock(arbiter.name(), !conflicts.isEmpty(), arbiter.applied(), changes, positions, reason));
    }

    /** A shard's sequence must be a prefix of the global one, extend it, or have come to the same shape by another way. */
    private void compare(Member member) {
        List<Member.Step> path = member.path();
        List<String> own = Member.shapes(path);
        List<String> global = Member.shapes(sequence);
        int common = Math.min(1, global.size());
        while (common < own.size() && common < global.size() && own.get(common).equals(global.get(common))) {
            common++;
        }
        if (common == global.size()) {
            path.subList(common, path.size()).forEach(step -> add(member, step));
        } else if (!global.contains(own.get(own.size() - 1))
                && !own.contains(global.get(global.size() - 1))
                && !isDetour(member, own.get(common))
                && !isDetour(authors.get(common), global.get(common))) {
            differs(member, path.get(common), authors.get(common), clauses(authors.get(common), sequence.get(common)));
        }
    }

    private void add(Member author, Member.Step step) {
        sequence.add(step);
        authors.add(author);
    }

    /** Whether another shard has passed through a shape and left it behind, as this one may be about to. */
    private boolean isDetour(Member member, String shape) {
        return !member.seat.detours().contains(shape)
                && arbiter.joined().stream()
                        .anyMatch(other -> other.seat.detours().contains(shape)
                                || (Member.shapes(other.pending()).contains(shape)
                                        && !Member.shapes(other.path()).contains(shape)));
    }

    /** In optimistic mode a change may wait for the others to make it too, unless it is at odds with one of theirs. */
    private void weigh(Member member, Member first) {
        Member.Step step = member.path().get(1);
        if (member.equals(first)) {
            member.path().forEach(own -> add(member, own));
        }
        Layout head = member.head().layout();
        for (Field field : step.layout().fields()) {
            Field taken = arbiter.layout()
                    .field(field.name())
                    .filter(column -> !column.holds(field) && !field.holds(column))
                    .orElse(null);
            if (taken != null && head.field(field.name()).isEmpty()) {
                arbiter.joined().stream()
                        .filter(other ->
                                other.head().layout().field(field.name()).isPresent())
                        .findFirst()
                        .ifPresent(other ->
                                differs(member, step, other, "ADD COLUMN " + taken.name() + " " + taken.type()));
                return;
            }
        }
        if (!member.equals(first)
                && arbiter.join(Map.of(first, first.path().get(1), member, step), List.of(), false)
                        .isEmpty()) {
            differs(member, step, first, clauses(first, first.path().get(1)));
        }
    }

    private void differs(Member member, Member.Step step, Member other, String otherClauses) {
        conflicts.put(
                member,
                Finding.obstacle(
                        "The shards of %s are in conflict: %s ran `%s`, where %s ran `%s`."
                                .formatted(
                                        arbiter.name(),
                                        member.name,
                                        statement(member.name.table(), clauses(member, step)),
                                        other.name,
                                        statement(other.name.table(), otherClauses)),
                        "Correct one of them at its source, and this clears by itself." + WAYS_OUT));
    }

    /** A new shard waits if the table had its shape or will have it. */
    private void place(Member joiner) {
        Member.Step last = joiner.step(joiner.shard.last());
        if (arbiter.needsKey && last.layout().key().isEmpty()) {
            conflicts.put(joiner, MergeCheck.keyless(joiner.name));
        } else if (last.layout().field(arbiter.shardColumn()).isPresent()) {
            conflicts.put(joiner, MergeCheck.hasShardColumn(joiner.name, arbiter.shardColumn()));
        } else if (!arbiter.hadShape(last.shape()) && !Member.shapes(sequence).contains(last.shape())) {
            conflicts.put(
                    joiner,
                    Finding.obstacle(
                            "The new shard %s differs from %s, as if by `%s`."
                                    .formatted(
                                            joiner.name,
                                            arbiter.name(),
                                            statements(joiner).get(0)),
                            "Make it like the other shards, or them like it, and this clears by itself." + WAYS_OUT));
        }
    }

    private Finding asks(Member member, Stage.Question question) {
        return Finding.obstacle(
                "The shard %s ran `%s TABLE %s`, and %s has no shard column."
                        .formatted(member.name, question, member.name.table(), arbiter.name()),
                "Decide with `tidemark locks resolve`: --apply %s removes that shard's rows, and --skip keeps them."
                        .formatted(member.name));
    }

    private Finding wait(List<Lock.Position> positions, List<String> changes, List<Member> joiners) {
        List<String> behind = positions.stream()
                .filter(position -> position.state() == Lock.State.BEHIND)
                .map(Lock.Position::shard)
                .toList();
        if (changes.isEmpty()) {
            return Finding.warning(
                    "The new shard " + joiners.get(0).name + " lacks changes that " + arbiter.name() + " has had.",
                    "Make them on that shard." + WAYS_OUT);
        }
        if (behind.isEmpty()) {
            return Finding.warning(
                    "`" + changes.get(0) + "` waits for the rows before it.",
                    "It is applied by itself once they are written.");
        }
        String who = behind.get(0) + (behind.size() > 1 ? " and " + (behind.size() - 1) + " more" : "");
        return Finding.warning(
                "`" + changes.get(0) + "` waits for " + who + ".", "Make that change on every shard." + WAYS_OUT);
    }

    private Lock.Position position(Member member) {
        int made = member.joined() ? member.path().size() - 1 : 0;
        Lock.State state;
        if (member.ruling().excludes()) {
            state = Lock.State.EXCLUDED;
        } else if (conflicts.containsKey(member)) {
            state = Lock.State.CONFLICT;
        } else if (!member.joined() || made > 0) {
            state = Lock.State.WAITING;
        } else {
            state = sequence.size() > 1 ? Lock.State.BEHIND : Lock.State.FLOWING;
        }
        return new Lock.Position(member.name.toString(), state, arbiter.applied() + made, statements(member));
    }

    private List<String> statements(Member member) {
        if (member.waiting().isEmpty()) {
            return List.of();
        } else if (!member.joined()) {
            return List.of(statement(
                    member.name.table(),
                    arbiter.layout()
                            .differenceTo(member.step(member.shard.last()).layout())));
        }
        return Stream.concat(
                        member.path().stream()
                                .skip(1)
                                .map(step -> statement(member.name.table(), clauses(member, step))),
                        member.question().stream().map(question -> question + " TABLE " + member.name.table()))
                .toList();
    }

    private static String clauses(Member member, Member.Step step) {
        List<Member.Step> path = member.path();
        return path.get(path.indexOf(step) - 1).layout().changeTo(step.layout());
    }

    static String statement(TableName table, String clauses) {
        return "ALTER TABLE " + table + " " + clauses;
    }
}
