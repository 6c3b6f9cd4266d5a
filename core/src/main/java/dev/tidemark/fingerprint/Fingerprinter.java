package dev.tidemark.fingerprint;

import static java.util.Objects.requireNonNull;

import dev.tidemark.row.Schema;
import dev.tidemark.task.Workers;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Takes the fingerprints of a view's tables. Each copy is read in the pieces that suit it, and each row counts for its span. */
public final class Fingerprinter {
    private static final long PIECE_ROWS = 250_000;
    private static final long SPAN_ROWS = 50_000;
    private static final long MOST_SPANS = 10_000;

    private final View view;
    private final int workers;
    private final List<Schema> tables;
    private final boolean oneSchema;
    private final Map<String, Plan.Entry> sums = new TreeMap<>();
    private final AtomicLong done = new AtomicLong();
    private final AtomicLong estimated = new AtomicLong();

    /** Hashes pieces under the view, here or elsewhere. */
    interface Reading {
        void read(List<Piece> pieces, BiConsumer<Piece, Piece.Sums> done, Runnable tick) throws InterruptedException;
    }

    public Fingerprinter(View view, List<Schema> tables, int workers) {
        this.view = view;
        this.workers = workers;
        this.tables = tables;
        this.oneSchema =
                tables.stream().map(table -> table.name().schema()).distinct().count() == 1;
    }

    static Reading here(View view, int workers) {
        return (pieces, done, tick) ->
                Workers.run(workers, pieces, piece -> done.accept(piece, piece.hash(view)), tick);
    }

    /**
     * Reads all rows.
     *
     * @param using the plan whose spans to take
     * @param divides without such a plan, whether a table is more than one span
     */
    public List<Plan.Entry> take(@Nullable Plan using, boolean divides, Gauge gauge) throws InterruptedException {
        return take(using, divides, gauge, here(view, workers));
    }

    List<Plan.Entry> take(@Nullable Plan using, boolean divides, Gauge gauge, Reading reading)
            throws InterruptedException {
        Map<String, Plan.Entry> given = using == null ? Map.of() : using.byLabel();
        Map<String, Division> divisions = new ConcurrentHashMap<>();
        given.forEach((label, table) -> divisions.put(label, table.division()));
        Queue<Piece> pieces = new ConcurrentLinkedQueue<>();
        Workers.run(
                workers,
                tables,
                table -> {
                    String label = Plan.label(table.name(), oneSchema);
                    long rows = view.estimate(table);
                    estimated.addAndGet(rows);
                    Division division = divisions.computeIfAbsent(
                            label, unused -> divides && using == null ? divide(table, rows) : Division.NONE);
                    enter(label, division);
                    view.pieces(table, PIECE_ROWS)
                            .forEach(range -> pieces.add(new Piece(table, label, range, division)));
                },
                () -> {});
        reading.read(List.copyOf(pieces), this::add, () -> gauge.show(done.get(), estimated.get()));
        return List.copyOf(sums.values());
    }

    private Division divide(Schema table, long rows) {
        return table.keyed()
                ? Division.at(
                        table.columns().get(table.key().get(0)),
                        view.bounds(table, Math.max(SPAN_ROWS, rows / MOST_SPANS)))
                : Division.NONE;
    }

    private synchronized void enter(String label, Division division) {
        sums.putIfAbsent(
                label,
                new Plan.Entry(
                        label, division, new ArrayList<>(Collections.nCopies(division.spans(), Fingerprint.EMPTY))));
    }

    private synchronized void add(Piece piece, Piece.Sums found) {
        List<Fingerprint> spans = requireNonNull(sums.get(piece.label())).spans();
        found.spans().forEach((span, sum) -> {
            done.addAndGet(sum.rows());
            spans.set(span, spans.get(span).plus(sum));
        });
    }
}
