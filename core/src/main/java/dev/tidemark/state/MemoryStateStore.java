package dev.tidemark.state;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** State that ends with the process, for a sink that holds none. */
public final class MemoryStateStore implements StateStore {
    private final Map<String, byte[]> documents = new HashMap<>();

    @Override
    public synchronized Optional<byte[]> read(String key) {
        return Optional.ofNullable(documents.get(key));
    }

    @Override
    public synchronized boolean swap(String key, byte @Nullable [] expected, byte[] replacement) {
        if (!Arrays.equals(documents.get(key), expected)) {
            return false;
        }
        documents.put(key, replacement);
        return true;
    }

    @Override
    public String locate(String key) {
        return key + " in memory";
    }
}
