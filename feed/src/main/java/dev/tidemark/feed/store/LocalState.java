package dev.tidemark.feed.store;

import dev.tidemark.failure.Failure;
import dev.tidemark.state.StateStore;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Documents as files. A swap syncs a new file, then compares and renames under a lock that it holds only for that. */
final class LocalState implements StateStore {
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(30);

    /** A file lock belongs to the whole process, so threads take turns first. */
    private static final Object TURN = new Object();

    private final Path folder;
    /** Apart, since they are listed at each swap and there may be very many documents. */
    private final Path drafts;

    LocalState(Path folder) {
        this.folder = folder;
        this.drafts = folder.resolve("drafts");
    }

    @Override
    public Optional<byte[]> read(String key) {
        Path file = folder.resolve(key);
        return Disk.attempt(
                "read", file, () -> Files.exists(file) ? Optional.of(Files.readAllBytes(file)) : Optional.empty());
    }

    @Override
    public boolean swap(String key, byte @Nullable [] expected, byte[] replacement) {
        Path file = folder.resolve(key);
        return Disk.attempt("write to", file, () -> {
            Disk.createFolders(drafts);
            Path next = drafts.resolve(key + "." + UUID.randomUUID() + ".part");
            try {
                Disk.append(next, replacement, 0, replacement.length);
                Disk.sync(next);
                if (!replace(key, expected, next)) {
                    return false;
                }
            } finally {
                Files.deleteIfExists(next);
            }
            Disk.sync(folder);
            return true;
        });
    }

    @Override
    public void remove(String key, byte[] expected) {
        var unused = Disk.attempt("write to", folder.resolve(key), () -> replace(key, expected, null));
    }

    /** With no next file, the document goes. */
    private boolean replace(String key, byte @Nullable [] expected, @Nullable Path next) throws IOException {
        synchronized (TURN) {
            try (FileChannel lock =
                    FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                acquire(lock);
                if (!Arrays.equals(read(key).orElse(null), expected)) {
                    return false;
                } else if (next == null) {
                    return Files.deleteIfExists(folder.resolve(key));
                }
                Files.move(next, folder.resolve(key), StandardCopyOption.ATOMIC_MOVE);
                // Any other draft was left by a crash, or expects what has just been replaced.
                for (String name : Disk.children(drafts)) {
                    if (name.startsWith(key + ".")) {
                        Files.deleteIfExists(drafts.resolve(name));
                    }
                }
                return true;
            }
        }
    }

    private void acquire(FileChannel lock) throws IOException {
        long began = System.nanoTime();
        while (lock.tryLock() == null) {
            if (System.nanoTime() - began > LOCK_PATIENCE.toNanos()) {
                throw Failure.fatal(
                        "Another process has held " + folder.resolve("lock") + " for half a minute.",
                        "End the frozen copy of this pipeline, and run again.");
            }
            LockSupport.parkNanos(1_000_000);
        }
    }

    @Override
    public String locate(String key) {
        return folder.resolve(key).toString();
    }
}
