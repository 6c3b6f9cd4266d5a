package dev.tidemark.merge;

import static java.util.stream.Collectors.toMap;

import dev.tidemark.failure.Finding;
import dev.tidemark.state.Requests;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Carries out what users decide about a merged table's shards. */
final class Decisions {
    private final Arbiter arbiter;
    private final Member member;

    Decisions(Arbiter arbiter, Member member) {
        this.arbiter = arbiter;
        this.member = member;
    }

    /** Its next change, or the layout with which it waits to join. */
    private Optional<Member.Step> next() {
        List<Member.Step> path = member.path();
        return member.joined()
                ? path.stream().skip(1).findFirst()
                : path.stream().reduce((one, later) -> later);
    }

    /** Names what is decided on, so that a decision does not hit a later change. */
    String subject() {
        return member.asking()
                .map(stage -> Long.toString(stage.serial()))
                .or(() -> next().map(Member.Step::shape))
                .orElse("");
    }

    /** The layout that the change starts from, in the shard's ids. A shard that joins is taken to have had the table's. */
    private Layout before(Layout after) {
        if (member.joined()) {
            return member.head().layout();
        }
        Layout table = arbiter.layout();
        Function<Field, Field> own =
                field -> field.as(after.field(field.name()).map(Field::id).orElse(-field.id()), field.name());
        return new Layout(
                table.fields().stream().map(own).toList(),
                table.key().stream()
                        .map(id -> own.apply(table.field(id).orElseThrow()).id())
                        .toList(),
                0,
                List.of());
    }

    /** Why it cannot be done. */
    Optional<Finding> refusal(Requests.Action action) {
        boolean excluded = member.ruling().excludes();
        if (action == Requests.Action.INCLUDE || action == Requests.Action.EXCLUDE) {
            return excluded == (action == Requests.Action.INCLUDE)
                    ? Optional.empty()
                    : refuse(
                            member.name + (excluded ? " is already excluded." : " is not excluded."),
                            "`tidemark locks` shows each shard.");
        } else if (subject().isEmpty()) {
            return refuse(member.name + " has no change that waits.", "`tidemark locks` shows the shards that have.");
        } else if (member.question().isPresent()) {
            return Optional.empty();
        }
        Layout after = next().orElseThrow().layout();
        Layout before = before(after);
        String remedy = "Make the shards alike at their sources, or leave one out meanwhile with --exclude.";
        if (!before.key().equals(after.key()) || before.fields().isEmpty()) {
            return refuse("The shards of " + arbiter.name() + " must have one key.", remedy);
        }
        return after.fields().stream()
                .filter(now -> before.field(now.id())
                        .filter(was -> !was.has(Field.PHANTOM)
                                && !(action == Requests.Action.APPLY ? now.holds(was) : was.holds(now)))
                        .isPresent())
                .findFirst()
                .flatMap(field -> refuse(
                        "The column " + field.name() + " of " + arbiter.name()
                                + " could not hold every shard's values.",
                        remedy));
    }

    private static Optional<Finding> refuse(String cause, String remedy) {
        return Optional.of(Finding.obstacle(cause, remedy));
    }

    /** Returns false if it must wait for a lane. One that no longer fits is dropped. */
    boolean carryOut(Requests.Decision decision) {
        Requests.Action action = decision.action();
        Ruling ruling = member.ruling();
        if (refusal(action).isPresent()) {
            return true;
        } else if (action == Requests.Action.EXCLUDE) {
            member.rule(ruling.with(Ruling.Course.EXCLUDE));
        } else if (!member.settled()) {
            return false;
        } else if (action == Requests.Action.INCLUDE) {
            member.rule(ruling.admitting(0, true).with(Lens.CLEAR));
        } else if (!decision.subject().equals(subject())) {
            return true;
        } else if (member.question().isPresent()) {
            answer(action == Requests.Action.SKIP);
        } else if (action == Requests.Action.SKIP) {
            skip(next().orElseThrow());
        } else {
            return apply(next().orElseThrow());
        }
        return true;
    }

    private void answer(boolean keeps) {
        Stage stage = member.asking().orElseThrow();
        // A dropped shard that is left out takes its rows with it, and need not wait for its turn.
        member.rule(
                !keeps && stage.question() == Stage.Question.DROP
                        ? member.ruling().with(Ruling.Course.EXCLUDE)
                        : member.ruling().answering(stage, keeps));
        if (keeps) {
            arbiter.keepStrays();
        }
    }

    private void skip(Member.Step step) {
        see(member, before(step.layout()), step.stage());
        arbiter.admit(member, member.step(step.stage()), arbiter.layout());
    }

    private static void see(Member member, Layout wanted, Stage stage) {
        member.rule(member.ruling().with(Lens.showing(wanted, stage.layout())));
    }

    /** The other shards' rows must stop first, since they may name a column that is about to go. */
    private boolean apply(Member.Step step) {
        List<Member> others =
                arbiter.joined().stream().filter(other -> !other.equals(member)).toList();
        if (!others.stream()
                .allMatch(other -> other.settled() && !other.waiting().isEmpty())) {
            others.stream()
                    .filter(other -> other.settled() && other.waiting().isEmpty())
                    .forEach(other -> other.rule(other.ruling().with(Ruling.Course.HALT)));
            return false;
        }
        Layout before = before(step.layout());
        Map<Member, Ruling> rulings = others.stream().collect(toMap(other -> other, Member::ruling));
        others.forEach(other -> see(
                other,
                changed(other.head().layout(), before, step.layout()),
                other.head().stage()));
        if (!arbiter.force(member, step, others)) {
            rulings.forEach(Member::rule);
        }
        return true;
    }

    /** Another shard's layout as it would be after the same change. */
    private static Layout changed(Layout other, Layout before, Layout after) {
        List<Field> fields = new ArrayList<>();
        for (Field own : other.fields()) {
            Field was = before.field(own.name()).orElse(null);
            if (was != null) {
                after.field(was.id())
                        .ifPresent(now ->
                                fields.add((now.type().equals(was.type()) ? own : now).as(own.id(), now.name())));
            } else if (after.field(own.name()).filter(now -> !now.holds(own)).isEmpty()) {
                fields.add(own);
            }
        }
        for (Field now : after.fields()) {
            if (before.field(now.id()).isEmpty()
                    && other.with(fields).field(now.name()).isEmpty()) {
                fields.add(now.as(
                        other.with(fields).fields().stream().mapToInt(Field::id).reduce(0, Math::min) - 1, now.name()));
            }
        }
        return other.with(fields);
    }
}
