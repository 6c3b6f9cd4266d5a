package dev.tidemark.verify;

import static java.util.stream.Collectors.joining;

import dev.tidemark.apply.Customs;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.row.Column;
import dev.tidemark.row.Schema;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Range;
import dev.tidemark.source.Shape;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.LaneStatus;
import dev.tidemark.state.TableState;
import dev.tidemark.view.View;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares one table, or one shard: its columns, and then its spans, which other threads may take. */
final class TableCheck {
    private static final long MOST_SPANS = 20_000;
    private static final int ATTEMPTS = 2;

    /** A replica stops at the first change that does not fit, so the first keys are enough. */
    private static final int MOST_PENDING_KEYS = 5000;

    final Outcome outcome;
    private final Round round;
    private final ShardName name;
    private final Optional<TableState> carried;
    private volatile boolean misordered;
    private long estimate;

    TableCheck(Round round, ShardName name, Optional<TableState> carried, Outcome outcome) {
        this.round = round;
        this.name = name;
        this.carried = carried;
        this.outcome = outcome;
    }

    /** About how many rows it has, once it is planned. */
    long estimate() {
        return estimate;
    }

    /** Returns the work that is left. */
    List<Runnable> plan() {
        List<Runnable> work = new ArrayList<>();
        attempt(() -> {
            TableState table = carried.orElseThrow(this::uncarried);
            if (round.saved.requests().openFor(table)) {
                throw Pairing.unsettled("The table " + name.table() + " is to be copied again.");
            }
            Pairing.requireWhole(round.output.startOf(name.source()), table);
            Pairing pairing = pair(table);
            outcome.pairing = pairing;
            if (pairing != null && pairing.comparable()) {
                work.addAll(spans(pairing));
            }
        });
        return work;
    }

    private Failure uncarried() {
        return round.saved.pipeline().run().lanes().getOrDefault(name.source(), LaneStatus.STARTING).waiting().stream()
                .filter(waiting -> waiting.table().equals(name.table()))
                .map(waiting ->
                        Failure.fatal(waiting.reason().cause(), waiting.reason().remedy()))
                .findFirst()
                .orElseGet(
                        () -> Pairing.unsettled("The pipeline has not taken up the table " + name.table() + " yet."));
    }

    private void attempt(Runnable work) {
        for (int attempt = 1; outcome.obstacle().isEmpty(); attempt++) {
            try {
                work.run();
                return;
            } catch (SpanCheck.Misordered e) {
                misordered = true;
                outcome.retract(
                        Pairing.unsettled("The two copies of " + name.table() + " order their keys differently."));
            } catch (Failure failure) {
                if (attempt == ATTEMPTS || failure.kind() != Failure.Kind.PASSING) {
                    outcome.giveUp(failure);
                }
            }
        }
    }

    /** Whether it must be compared again, as one span. */
    boolean misordered() {
        return misordered;
    }

    /** Null if there is nothing to compare the rows with. */
    private @Nullable Pairing pair(TableState table) {
        Schema source;
        try (View view = round.source(name.source())) {
            requireFiles(view, name.table());
            source = view.describe(name.table()).orElse(null);
        }
        if (source == null && round.isRecorded(name.source())) {
            return null;
        } else if (source == null
                || !(source.id().isEmpty() || source.id().equals(table.source().id()))
                || source.keyed() != table.source().keyed()) {
            throw Pairing.unsettled("The table " + name.table()
                    + " has been dropped, replaced or given another key, and the output is yet to follow.");
        }
        try (View view = round.output.view()) {
            view.flaw(outcome.table)
                    .filter(Finding::blocks)
                    .ifPresentOrElse(this::damaged, () -> requireFiles(view, outcome.table));
            // A feed tells nothing of a table until that has a row.
            Schema copy = view.describe(outcome.table)
                    .orElse(
                            round.output.isReplica()
                                    ? null
                                    : new Schema(outcome.table, "", null, source.columns(), source.key()));
            if (copy == null) {
                outcome.needsCopy = !outcome.merged;
                outcome.add(
                        Difference.ofTable(
                                Difference.Kind.MISSING,
                                List.of(),
                                Finding.obstacle(
                                        "The output has no table " + outcome.table + ".",
                                        outcome.merged
                                                ? "Make it again as it was, then `verify --repair`."
                                                : "`verify --repair` makes it, and copies it again.")),
                        0);
                return null;
            }
            Pairing pairing =
                    Pairing.of(round.setup, name.source(), round.output.startOf(name.source()), table, source, copy);
            pairing.flaws().forEach(flaw -> outcome.add(flaw, 0));
            outcome.needsCopy |= !outcome.merged
                    && pairing.source().columns().size() < source.columns().size();
            noteOthers(pairing, copy);
            return pairing;
        }
    }

    private static void requireFiles(View view, TableName table) {
        view.flaw(table).ifPresent(flaw -> {
            throw Failure.fatal(flaw.cause(), flaw.remedy());
        });
    }

    private void damaged(Finding flaw) {
        outcome.needsCopy = true;
        outcome.add(Difference.ofTable(Difference.Kind.CHANGED, List.of(), flaw), 0);
    }

    private void noteOthers(Pairing pairing, Schema copy) {
        String others = copy.columns().stream()
                .filter(column -> !pairing.target().columns().contains(column))
                .map(Column::name)
                .collect(joining(", "));
        if (!others.isEmpty() && !outcome.merged) {
            outcome.note(Finding.warning(
                    "The output's " + copy.name() + " also has " + others + ", which the log does not carry.",
                    "Such columns are not compared."));
        }
    }

    private List<Runnable> spans(Pairing pairing) {
        Journal.Entry saved;
        try (View view = round.source(name.source());
                View copy = round.output.view()) {
            estimate = view.estimate(pairing.source());
            boolean divisible = pairing.source().keyed() && view.seeks() && copy.seeks() && !round.isMisordered(name);
            saved = round.journal.open(
                    pairing.signature() + divisible, () -> divisible ? bounds(pairing, view) : List.of());
        }
        outcome.count(saved.rows(), 0, 0, 0);
        List<Range> ranges = Range.between(saved.bounds());
        SpanCheck check = new SpanCheck(round, pairing, outcome);
        // Equal sums would hide a missing row that the log is about to delete, at which a replica stops.
        boolean waits = round.mayBeStuck(name);
        List<Runnable> work = new ArrayList<>();
        IntStream.range(0, ranges.size())
                .filter(span -> !saved.equal().contains(span))
                .forEach(span -> work.add(() -> attempt(() -> check.check(
                                ranges.get(span), waits && !pairing.source().keyed())
                        .ifPresent(rows -> round.journal.pass(saved.signature(), span, rows)))));
        if (waits && pairing.source().keyed()) {
            work.add(() -> attempt(() -> check.check(pendingKeys(pairing))));
        }
        return work;
    }

    private List<String> bounds(Pairing pairing, View view) {
        int first = pairing.source().key().get(0);
        Column column = pairing.source().columns().get(first);
        return view.bounds(pairing.source(), Math.max(round.sourceThrottle.spanRows(), estimate / MOST_SPANS)).stream()
                .filter(bound -> !Customs.isOdd(column, bound))
                .map(pairing.forms().get(first)::of)
                .toList();
    }

    private Set<ByteBuffer> pendingKeys(Pairing pairing) {
        Set<ByteBuffer> keys = new HashSet<>();
        try (History.Pin pin = round.history(name.source()).orElseThrow().pin()) {
            new Replay(pin, pairing, Side.source(pairing, round), change -> true)
                    .play(
                            (bucket, key) -> keys.size() < MOST_PENDING_KEYS && keys.add(Replay.copy(key)),
                            (op, spelled, row) -> {});
        }
        return keys;
    }

    /** Whether what it found may be the mark of a change that the pipeline learns of only by looking at the source's catalog. */
    boolean needsSurvey() {
        Shape shape = carried.map(table -> table.source().shape()).orElse(Shape.UNCHANGING);
        return outcome.differing() > 0
                && (isFlawed() || (shape.witness().isEmpty() && !shape.equals(Shape.UNCHANGING)));
    }

    private boolean isFlawed() {
        return outcome.differences().stream().anyMatch(difference -> difference.detail() != null);
    }

    /** Takes its differences back if the table has been changing meanwhile. {@code now} is the lane's latest state. */
    void conclude(LaneState now) {
        Optional<History> history = round.history(name.source());
        if (history.isEmpty() && outcome.keepsRows()) {
            outcome.giveUp(Failure.input(
                    "The target's own rows in " + outcome.table
                            + " cannot be told from those that were deleted in the gap.",
                    "Pass --existing-rows stop to `verify --repair`, which then removes them all."));
        }
        if (outcome.differing() == 0 || history.isEmpty()) {
            return;
        }
        try {
            TableState table = carried.orElseThrow();
            if (now.carried().stream()
                    .noneMatch(other ->
                            other.name().equals(table.name()) && other.order().equals(table.order()))) {
                throw Pairing.unsettled("The table " + name.table() + " is being copied.");
            } else if (isFlawed() && (history.get().altered(name.table()) || !flaws().equals(flawsNow(table)))) {
                throw Pairing.unsettled(
                        "The table " + name.table() + " has been altered, and the output is yet to follow.");
            }
        } catch (Failure failure) {
            outcome.retract(failure);
        }
    }

    private List<Difference> flaws() {
        return outcome.differences().stream()
                .filter(difference -> difference.detail() != null)
                .toList();
    }

    private List<Difference> flawsNow(TableState table) {
        TableCheck again = new TableCheck(
                round, name, carried, new Outcome(name, outcome.table, outcome.merged, new AtomicInteger()));
        var unused = again.pair(table);
        return again.flaws();
    }
}
