package dev.tidemark.verify;

import dev.tidemark.apply.Customs;
import dev.tidemark.fingerprint.Canon;
import dev.tidemark.fingerprint.Tally;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import dev.tidemark.sift.Sieve;
import dev.tidemark.source.Range;
import dev.tidemark.view.Share;
import dev.tidemark.view.View;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One of the two copies of a table, as one thread reads it: each row gets a canonical key, a bucket and a canonical form. */
final class Side {
    static final int BUCKETS = 1 << 12;

    final Schema schema;
    final Bytes key = new Bytes(64);
    final Bytes row = new Bytes(256);
    private final @Nullable Share share;
    private final Throttle throttle;
    private final Consumer<Tuple> mending;
    private final @Nullable Sieve sieve;
    private final Canon keys;
    private final Canon rows;

    private Side(
            Pairing pairing,
            Schema schema,
            @Nullable Share share,
            Throttle throttle,
            Consumer<Tuple> mending,
            @Nullable Sieve sieve) {
        this.sieve = sieve;
        List<Integer> all = IntStream.range(0, schema.columns().size()).boxed().toList();
        this.schema = schema;
        this.share = share;
        this.throttle = throttle;
        this.mending = mending;
        this.rows = new Canon(all, pairing.forms());
        this.keys = new Canon(schema.keyed() ? schema.key() : all, pairing.forms());
    }

    /** For the source's rows and those of its log, as the output is to hold them. */
    static Side source(Pairing pairing, Round round) {
        List<Column> copies = pairing.target().columns();
        boolean mended = round.output.isReplica() && !copies.isEmpty();
        return new Side(
                pairing,
                pairing.source(),
                null,
                round.sourceThrottle,
                mended ? Customs.mending(copies.get(0).engine(), pairing.source(), round.setup.pipeline()) : row -> {},
                Sieve.of(round.setup.pipeline().selection(), pairing.source()).orElse(null));
    }

    static Side target(Pairing pairing, Round round) {
        return new Side(pairing, pairing.target(), pairing.share(), round.targetThrottle, row -> {}, null);
    }

    /** Sets {@link #key}, which for a keyless table is the whole row, and returns its bucket. It may point the tuple elsewhere. */
    int takeKey(Tuple values) {
        mending.accept(values);
        key.truncate(0);
        keys.add(values, key);
        return (int) (Tally.shortHash(key) >>> Integer.SIZE) & (BUCKETS - 1);
    }

    /** Sets {@link #row}, after {@link #takeKey}. */
    void takeRow(Tuple values) {
        row.truncate(0);
        rows.add(values, row);
    }

    static boolean isWhole(Range range) {
        return !range.listed() && range.after().isEmpty() && range.through().isEmpty();
    }

    /** A whole table is read in pieces, so that no lock is held for long. */
    void scan(View view, Range range, Consumer<Tuple> each) {
        Consumer<Tuple> kept = sieve == null ? each : sieve.before(each);
        long size = throttle.spanRows();
        List<Range> pieces = !isWhole(range)
                ? List.of(range)
                : share != null && schema.keyed() && view.seeks()
                        ? Range.between(view.bounds(schema, size))
                        : view.pieces(schema, size);
        for (Range piece : pieces) {
            long[] read = new long[2];
            throttle.await();
            view.scan(schema, piece, share, values -> {
                read[0]++;
                read[1] += values.end() - values.offset();
                kept.accept(values);
            });
            throttle.pay(read[0], read[1]);
        }
    }

    Tally sum(View view, Range range) {
        Tally tally = new Tally(BUCKETS);
        scan(view, range, values -> {
            int bucket = takeKey(values);
            takeRow(values);
            tally.add(bucket, row.array(), 0, row.size());
        });
        return tally;
    }
}
