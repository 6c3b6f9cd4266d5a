package dev.tidemark.iceberg;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyIndexTest {
    @Test
    void itFindsJustTheLiveRowsOfEachKeyThroughSpillsAndMerges() {
        Random random = new Random(1);
        BitSet dead = new BitSet();
        Map<KeyHash, Set<Long>> model = new HashMap<>();
        // Few buckets make long groups of equal ones, which cross blocks.
        Supplier<KeyHash> keys = () ->
                new KeyHash(random.nextInt(4) == 0 ? random.nextInt(20) : random.nextInt(1 << 20), random.nextInt(3));
        try (KeyIndex index = new KeyIndex(location -> !dead.get((int) location))) {
            long location = 0;
            for (int count : List.of(0, 1, 256, 300_000, 5, 512, 40_000, 1)) {
                for (long end = location + count; location < end; location++) {
                    KeyHash key = keys.get();
                    index.add(key, location);
                    model.computeIfAbsent(key, absent -> new HashSet<>()).add(location);
                }
                Set<KeyHash> sought = Stream.generate(keys).limit(300).collect(toSet());
                Set<Long> found = new HashSet<>();
                index.find(
                        sought,
                        (key, at) -> assertThat(found.add(at) && model.get(key).contains(at))
                                .isTrue());
                Set<Long> expected = sought.stream()
                        .flatMap(key -> model.getOrDefault(key, Set.of()).stream())
                        .filter(at -> !dead.get(at.intValue()))
                        .collect(toSet());
                assertThat(found.equals(expected)).isTrue();
                found.stream().filter(at -> random.nextBoolean()).forEach(at -> dead.set(at.intValue()));
            }
            BitSet latest = new BitSet();
            model.values()
                    .forEach(all -> all.stream()
                            .filter(at -> !dead.get(at.intValue()))
                            .max(Long::compare)
                            .ifPresent(at -> latest.set(at.intValue())));
            index.findSuperseded(at -> dead.set((int) at));
            dead.flip(0, (int) location);
            assertThat(dead.equals(latest)).isTrue();
        }
    }
}
