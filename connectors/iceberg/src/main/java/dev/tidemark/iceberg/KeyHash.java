package dev.tidemark.iceberg;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.tidemark.spi.row.ByteBuilder;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A hash of what tells a row from others. Its seed is drawn anew by each process, so no two rows can be made to collide.
 *
 * @param bucket {@link #BUCKET_BITS} bits, by which keys are sorted
 * @param rest 64 more
 */
record KeyHash(long bucket, long rest) {
    static final int BUCKET_BITS = 44;
    private static final Hasher128 HASHER =
            Hashing.xxh3_128(ThreadLocalRandom.current().nextLong());

    static KeyHash of(ByteBuilder values) {
        HashValue128 hash = HASHER.hashBytesTo128Bits(values.array(), 0, values.size());
        return new KeyHash(hash.getMostSignificantBits() >>> (Long.SIZE - BUCKET_BITS), hash.getLeastSignificantBits());
    }
}
