package dev.tidemark.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.row.Bytes;
import dev.tidemark.state.MemoryStateStore;
import dev.tidemark.state.StateStore;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A feed's storage in memory, which may fail before, during or after any write, and whose consumer deletes files. */
final class SimulatedStore implements ObjectStore {
    /** All that was ever published. */
    final TreeMap<String, byte[]> files = new TreeMap<>();

    private final StateStore state = new MemoryStateStore();
    private final Map<String, Long> epochs = new HashMap<>();
    private final boolean fences;
    /** Is told whether the write is one that lasts: a whole publication, or one of the state. */
    private final Consumer<Boolean> mishap;

    private final BiConsumer<String, byte[]> onPublish;
    String deletedBefore = "";

    SimulatedStore(boolean fences, Consumer<Boolean> mishap, BiConsumer<String, byte[]> onPublish) {
        this.fences = fences;
        this.mishap = mishap;
        this.onPublish = onPublish;
    }

    @Override
    public String address() {
        return "memory";
    }

    @Override
    public Optional<Finding> probe() {
        return Optional.empty();
    }

    @Override
    public List<String> list(String folder) {
        return files.tailMap(deletedBefore).keySet().stream()
                .filter(path -> path.startsWith(folder))
                .map(path -> path.substring(folder.length()))
                .map(rest -> rest.contains("/") ? rest.substring(0, rest.indexOf('/') + 1) : rest)
                .distinct()
                .toList();
    }

    @Override
    public long size(String name) {
        return files.tailMap(deletedBefore).get(name).length;
    }

    @Override
    public byte[] read(String name, long offset, int length) {
        return Arrays.copyOfRange(files.get(name), (int) offset, (int) Math.min(size(name), offset + length));
    }

    @Override
    public void delete(String name) {
        mishap.accept(false);
        files.remove(name);
    }

    @Override
    public Staging staging(String owner, long epoch) {
        epochs.merge(owner, epoch, Math::max);
        Map<Long, Bytes> staged = new HashMap<>();
        Set<Long> finished = new HashSet<>();
        return new Staging() {
            @Override
            public void append(long file, Bytes data) {
                mishap.accept(false);
                staged.computeIfAbsent(file, id -> new Bytes(0)).add(data.array(), 0, data.size());
            }

            @Override
            public void finish(long file) {
                mishap.accept(false);
                finished.add(file);
            }

            @Override
            public void publish(List<Staged> batch) {
                for (Staged file : batch) {
                    if (fences && epochs.get(owner) > epoch) {
                        throw Failure.fenced();
                    }
                    assertThat(finished).as("P3: synced before it is published").contains(file.file());
                    mishap.accept(false);
                    Bytes data = staged.remove(file.file());
                    byte[] contents = Arrays.copyOf(data.array(), data.size());
                    onPublish.accept(file.name(), contents);
                    files.put(file.name(), contents);
                }
                mishap.accept(true);
            }

            @Override
            public void discard() {
                staged.clear();
            }
        };
    }

    @Override
    public StateStore state(String folder) {
        return new StateStore() {
            @Override
            public Optional<byte[]> read(String key) {
                return state.read(key);
            }

            @Override
            public boolean swap(String key, byte[] expected, byte[] replacement) {
                mishap.accept(true);
                boolean swapped = state.swap(key, expected, replacement);
                mishap.accept(true);
                return swapped;
            }

            @Override
            public void remove(String key, byte[] expected) {
                mishap.accept(true);
                state.remove(key, expected);
            }

            @Override
            public String locate(String key) {
                return key;
            }
        };
    }
}
