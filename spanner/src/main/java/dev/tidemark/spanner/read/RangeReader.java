package dev.tidemark.spanner.read;

import dev.tidemark.failure.Failure;
import dev.tidemark.fingerprint.Plan;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Range;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.TableReader;
import dev.tidemark.spanner.catalog.Relation;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.view.View;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Reads a table for its copy.
 *
 * @param clock gives the time for each read, and never goes back
 */
public record RangeReader(Service service, Relation table, Schema schema, LongSupplier clock) implements TableReader {
    /** A transaction is known by its commit time. */
    public static Snapshot upTo(long time) {
        return transaction -> transaction <= time;
    }

    @Override
    public Snapshot snapshot() {
        return upTo(clock.getAsLong());
    }

    private <T> Optional<T> unlessChanged(Function<Scanner, T> read) {
        try {
            return Optional.of(read.apply(new Scanner(service, table, clock.getAsLong())));
        } catch (Failure failure) {
            if (!failure.getMessage().equals(View.changed(table.name()).getMessage())) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    @Override
    public Optional<Plan> split(Range range, int workers) {
        return unlessChanged(scanner -> new Plan(Range.dividedAt(null, scanner.bounds()), 0));
    }

    @Override
    public Optional<Chunk> read(Range range, int most, int bytes) {
        return unlessChanged(scanner -> {
            Rows rows = new Rows(Math.min(bytes, 64 << 10));
            if (!range.listed() || !range.through().isEmpty()) {
                scanner.scan(table.fieldsOf(schema), scanner.keys(range, false), most, rows.data(), offset -> {
                    rows.add(Op.INSERT, schema, Rows.NONE, offset);
                    return rows.data().size() < bytes;
                });
            }
            boolean more = rows.size() == most || rows.data().size() >= bytes;
            return new Chunk(
                    schema,
                    rows,
                    upTo(scanner.time()),
                    more ? range.after(rows.key(rows.size() - 1, new Tuple())) : null);
        });
    }

    @Override
    public Loan lend() {
        long time = clock.getAsLong();
        return new Loan(new SpannerBorrower.Terms(table, schema, time), upTo(time));
    }

    @Override
    public void close() {}
}
