package dev.tidemark.iceberg;

import dev.tidemark.spi.row.ByteBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.ObjLongConsumer;

/**
 * Where the rows with each key lie. Entries are only ever added, in sorted runs that spill to temporary files; one counts for as long
 * as its row is live. Runs of like size are merged, so a search reads a block of each of a few. One thread uses it at a time.
 */
final class KeyIndex implements AutoCloseable {
    private static final int PLACE_BITS = Long.SIZE - 1 - KeyHash.BUCKET_BITS;
    private static final int MOST_UNSORTED = 1 << 17;

    private final LongPredicate isLive;
    private final List<KeyRun> runs = new ArrayList<>();
    private ByteBuilder unsorted = new ByteBuilder(0);

    KeyIndex(LongPredicate isLive) {
        this.isLive = isLive;
    }

    void add(KeyHash key, long location) {
        unsorted.addLong(key.bucket());
        unsorted.addLong(key.rest());
        unsorted.addLong(location);
        if (unsorted.size() == MOST_UNSORTED * KeyRun.ENTRY) {
            sort();
        }
    }

    private void sort() {
        if (unsorted.size() == 0) {
            return;
        }
        byte[] entries = unsorted.array();
        long[] order = new long[unsorted.size() / KeyRun.ENTRY];
        Arrays.setAll(order, place -> ByteBuilder.longAt(entries, place * KeyRun.ENTRY) << PLACE_BITS | place);
        Arrays.sort(order);
        KeyRun run = new KeyRun();
        for (long each : order) {
            run.add(entries, (int) (each & ((1 << PLACE_BITS) - 1)) * KeyRun.ENTRY);
        }
        unsorted = new ByteBuilder(0);
        runs.add(run);
        while (runs.size() > 1
                && runs.get(runs.size() - 2).size()
                        < 2 * runs.get(runs.size() - 1).size()) {
            mergeLastTwo();
        }
    }

    private void mergeLastTwo() {
        try (KeyRun newer = runs.remove(runs.size() - 1);
                KeyRun older = runs.remove(runs.size() - 1)) {
            KeyRun merged = new KeyRun();
            runs.add(merged);
            KeyRun.Cursor one = older.cursor();
            KeyRun.Cursor other = newer.cursor();
            while (one.hasEntry() || other.hasEntry()) {
                KeyRun.Cursor least = one.bucket() <= other.bucket() ? one : other;
                if (isLive.test(least.location())) {
                    least.copyTo(merged);
                }
                least.next();
            }
        }
    }

    /** Hands on the location of each live row that has one of some keys. */
    void find(Collection<KeyHash> keys, ObjLongConsumer<KeyHash> found) {
        sort();
        List<KeyHash> sorted =
                keys.stream().sorted(Comparator.comparingLong(KeyHash::bucket)).toList();
        for (KeyRun run : runs) {
            KeyRun.Cursor cursor = run.cursor();
            for (KeyHash key : sorted) {
                for (cursor.seek(key.bucket()); cursor.bucket() == key.bucket(); cursor.next()) {
                    if (cursor.rest() == key.rest() && isLive.test(cursor.location())) {
                        found.accept(key, cursor.location());
                    }
                }
            }
        }
    }

    /** Hands on each location whose key has a greater one too. */
    void findSuperseded(LongConsumer found) {
        sort();
        while (runs.size() > 1) {
            mergeLastTwo();
        }
        Map<Long, Long> greatest = new HashMap<>();
        long bucket = -1;
        for (KeyRun run : runs) {
            for (KeyRun.Cursor cursor = run.cursor(); cursor.hasEntry(); cursor.next()) {
                if (cursor.bucket() != bucket) {
                    bucket = cursor.bucket();
                    greatest.clear();
                }
                Long other = isLive.test(cursor.location()) ? greatest.put(cursor.rest(), cursor.location()) : null;
                if (other != null) {
                    found.accept(Math.min(other, cursor.location()));
                    greatest.put(cursor.rest(), Math.max(other, cursor.location()));
                }
            }
        }
    }

    @Override
    public void close() {
        runs.forEach(KeyRun::close);
        runs.clear();
        unsorted = new ByteBuilder(0);
    }
}
