package dev.tidemark.verify;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.fingerprint.Tally;
import dev.tidemark.source.Range;
import dev.tidemark.spill.Pile;
import dev.tidemark.task.Workers;
import dev.tidemark.view.View;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Compares one span. Both sides are hashed at once, into buckets by key. Where the sums agree the rows are equal, wherever in the
 * log each side stands. The rows of the other buckets go to a {@link Settlement}.
 */
final class SpanCheck {
    /** With more rows out of place than this, the two sides are taken to order their keys differently. */
    private static final int MOST_MISPLACED = 1000;

    private static final int CONFIRMATIONS = 6;

    private final Round round;
    private final Pairing pairing;
    private final Outcome outcome;

    /** The table must be compared as one span. */
    static final class Misordered extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    SpanCheck(Round round, Pairing pairing, Outcome outcome) {
        this.round = round;
        this.pairing = pairing;
        this.outcome = outcome;
    }

    /** Returns how many rows the span has if they are all equal. With {@code thorough}, equal sums are not enough. */
    OptionalLong check(Range range, boolean thorough) {
        Supplier<Tally> theirs = Workers.beside(() -> sum(Side.target(pairing, round), round.output::view, range));
        Tally ours = sum(Side.source(pairing, round), () -> round.source(pairing.lane()), range);
        Tally other = theirs.get();
        BitSet differing = new BitSet();
        long rows = 0;
        for (int bucket = 0; bucket < Side.BUCKETS; bucket++) {
            differing.set(bucket, thorough || !ours.get(bucket).equals(other.get(bucket)));
            rows += ours.get(bucket).rows();
        }
        boolean equal = differing.isEmpty()
                || judge(range, new Settlement(round, pairing, range, (bucket, key) -> differing.get(bucket)));
        outcome.count(rows, 0, 0, 0);
        return equal ? OptionalLong.of(rows) : OptionalLong.empty();
    }

    private static Tally sum(Side side, Supplier<View> views, Range range) {
        try (View view = views.get()) {
            return side.sum(view, range);
        }
    }

    /** Compares the rows with some canonical keys. */
    void check(Set<ByteBuffer> keys) {
        for (Settlement settlement : lookUp(keys)) {
            settlement.pending = 0;
            settlement.kept = 0;
            var unused = judge(Range.ofKey(List.of()), settlement);
        }
    }

    private List<Settlement> lookUp(Set<ByteBuffer> keys) {
        Map<List<String>, ByteBuffer> byText = new HashMap<>();
        keys.forEach(
                key -> Difference.whole(Difference.values(Pile.bytes(key))).ifPresent(text -> byText.put(text, key)));
        return Range.ofKeys(List.copyOf(byText.keySet())).stream()
                .map(range -> {
                    Set<ByteBuffer> some = range.keys(pairing.source().key().size()).stream()
                            .map(byText::get)
                            .collect(toSet());
                    return new Settlement(
                            round,
                            pairing,
                            range,
                            (bucket, key) -> some.contains(ByteBuffer.wrap(key.array(), 0, key.size())));
                })
                .toList();
    }

    /** Reports what differs beyond doubt, and returns whether nothing does. */
    private boolean judge(Range range, Settlement settlement) {
        boolean mayBeElsewhere = !range.listed() && !Side.isWhole(range) && !pairing.ordered();
        List<Tableau.Suspect> certain = new ArrayList<>();
        List<Tableau.Suspect> doubtful = new ArrayList<>();
        for (Tableau.Suspect suspect : settlement.suspects) {
            boolean elsewhere = mayBeElsewhere && suspect.difference().kind() != Difference.Kind.CHANGED;
            (elsewhere || isUnsure(settlement) ? doubtful : certain).add(suspect);
        }
        if (mayBeElsewhere
                && (doubtful.size() > MOST_MISPLACED
                        || doubtful.stream()
                                .anyMatch(suspect -> Difference.whole(
                                                suspect.difference().key())
                                        .isEmpty()))) {
            throw new Misordered();
        } else if (!doubtful.isEmpty()
                && (!pairing.source().keyed() || settlement.unlisted > 0)
                && settlement.cascaded) {
            throw cascading();
        }
        try {
            certain.addAll(pairing.source().keyed() ? confirm(doubtful) : doubtful);
        } catch (Failure failure) {
            // The source may refuse a key that only the target has.
            throw mayBeElsewhere && failure.kind() == Failure.Kind.FATAL ? new Misordered() : failure;
        }
        for (Tableau.Suspect suspect : certain) {
            int listed = Math.min(suspect.twins(), Outcome.MOST_LISTED);
            IntStream.range(0, listed).forEach(twin -> outcome.add(suspect.difference(), twin));
            outcome.count(0, 0, suspect.twins() - listed, 0);
        }
        outcome.count(0, settlement.pending, settlement.unlisted, settlement.kept);
        return certain.isEmpty() && settlement.unlisted == 0;
    }

    /** Whether something other than this table's log may have changed its rows between the two reads. */
    private boolean isUnsure(Settlement settlement) {
        return settlement.cascaded
                || (pairing.contested() && round.history(pairing.lane()).isPresent());
    }

    private Failure cascading() {
        return Pairing.unsettled(
                "Cascades have changed rows of " + pairing.table().name() + " that the log does not name.");
    }

    /**
     * Looks at some keys again. If the output had caught up with one read of the source, and the next read finds both rows as
     * they were, the source had that row at the output's place.
     */
    private List<Tableau.Suspect> confirm(List<Tableau.Suspect> suspects) {
        List<Tableau.Suspect> confirmed = new ArrayList<>();
        Set<ByteBuffer> open = suspects.stream().map(Tableau.Suspect::key).collect(toSet());
        Map<ByteBuffer, Long> before = new HashMap<>();
        for (int look = 0; !open.isEmpty(); look++) {
            if (look == CONFIRMATIONS) {
                throw cascading();
            }
            List<Settlement> settlements = lookUp(open);
            open = new HashSet<>();
            for (Settlement settlement : settlements) {
                for (Tableau.Suspect suspect : settlement.suspects) {
                    Long earlier = before.remove(suspect.key());
                    if (!isUnsure(settlement) || (earlier != null && earlier == suspect.rows())) {
                        confirmed.add(suspect);
                    } else if (open.add(suspect.key()) && (settlement.caughtUp || !settlement.cascaded)) {
                        before.put(suspect.key(), suspect.rows());
                    }
                }
            }
        }
        return confirmed;
    }
}
