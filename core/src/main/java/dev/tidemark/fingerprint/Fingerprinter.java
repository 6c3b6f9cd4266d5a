package dev.tidemark.fingerprint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Range;
import dev.tidemark.task.Workers;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the fingerprints of a view's tables. Each copy is read in the pieces that suit it, and each row counts for its span. */
public final class Fingerprinter {
    private static final long PIECE_ROWS = 250_000;
    private static final long SPAN_ROWS = 50_000;
    private static final long MOST_SPANS = 10_000;
    private static final Comparator<String> BY_BYTES =
            Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned);

    private final View view;
    private final int workers;
    private final List<Schema> tables;
    private final boolean oneSchema;
    private final Map<String, Plan.Entry> sums = new TreeMap<>();
    private final AtomicLong done = new AtomicLong();
    private final AtomicLong estimated = new AtomicLong();

    private record Piece(Schema table, Range range, Division division) {}

    public Fingerprinter(View view, List<Schema> tables, int workers) {
        this.view = view;
        this.workers = workers;
        this.tables = tables;
        this.oneSchema =
                tables.stream().map(table -> table.name().schema()).distinct().count() == 1;
    }

    private String label(Schema table) {
        return Plan.label(table.name(), oneSchema);
    }

    /**
     * Reads all rows.
     *
     * @param using the plan whose spans to take
     * @param divides without such a plan, whether a table is more than one span
     */
    public List<Plan.Entry> take(@Nullable Plan using, boolean divides, Gauge gauge) throws InterruptedException {
        Map<String, Plan.Entry> given = using == null ? Map.of() : using.byLabel();
        Map<String, Division> divisions = new ConcurrentHashMap<>();
        given.forEach((label, table) -> divisions.put(label, table.division()));
        Queue<Piece> pieces = new ConcurrentLinkedQueue<>();
        Workers.run(
                workers,
                tables,
                table -> {
                    long rows = view.estimate(table);
                    estimated.addAndGet(rows);
                    Division division = divisions.computeIfAbsent(
                            label(table), unused -> divides && using == null ? divide(table, rows) : Division.NONE);
                    add(table, division, new Tally(division.spans()));
                    view.pieces(table, PIECE_ROWS).forEach(range -> pieces.add(new Piece(table, range, division)));
                },
                () -> {});
        Workers.run(workers, List.copyOf(pieces), this::read, () -> gauge.show(done.get(), estimated.get()));
        return List.copyOf(sums.values());
    }

    private Division divide(Schema table, long rows) {
        return table.keyed()
                ? Division.at(
                        table.columns().get(table.key().get(0)),
                        view.bounds(table, Math.max(SPAN_ROWS, rows / MOST_SPANS)))
                : Division.NONE;
    }

    private void read(Piece piece) {
        List<Column> columns = piece.table().columns();
        List<Integer> order = IntStream.range(0, columns.size())
                .boxed()
                .sorted(Comparator.comparing(column -> columns.get(column).name(), BY_BYTES))
                .toList();
        List<String> names =
                order.stream().map(column -> columns.get(column).name()).toList();
        Canon canon = new Canon(order, columns.stream().map(Form::of).toList());
        Bytes row = tag(label(piece.table()), names);
        int tag = row.size();
        Division division = piece.division();
        int place = division.spans() == 1 ? -1 : names.indexOf(division.column());
        Division.Finder finder = division.new Finder();
        Tuple canonical = new Tuple();
        Tally tally = new Tally(division.spans());
        view.scan(piece.table(), piece.range(), null, values -> {
            row.truncate(tag);
            canon.add(values, row);
            int span = place < 0 ? 0 : finder.span(canonical.wrap(row.array(), tag, place + 1), place);
            tally.add(span, row.array(), 0, row.size());
        });
        add(piece.table(), division, tally);
    }

    /** What each row of a table starts with, so that a row counts for nothing in another table or under other names. */
    private static Bytes tag(String label, List<String> columns) {
        Bytes names = new Bytes(64);
        Stream.concat(Stream.of(label), columns.stream()).forEach(name -> names.addValue(name.getBytes(UTF_8)));
        Bytes tag = new Bytes(256);
        Tally.addHash(names, tag);
        return tag;
    }

    private synchronized void add(Schema table, Division division, Tally tally) {
        Plan.Entry before = sums.get(label(table));
        List<Fingerprint> spans = new ArrayList<>();
        for (int span = 0; span < division.spans(); span++) {
            done.addAndGet(tally.get(span).rows());
            spans.add(
                    before == null ? tally.get(span) : before.spans().get(span).plus(tally.get(span)));
        }
        sums.put(label(table), new Plan.Entry(label(table), division, spans));
    }
}
