package dev.tidemark.feed.store;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.row.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An epoch's own folder of unpublished files. A new epoch removes the folders of earlier ones, and no epoch makes its
 * folder twice. So a revived writer has nothing to rename into the feed, and no lock is needed to keep it out (P7).
 */
final class LocalStaging implements ObjectStore.Staging {
    private static final String FENCED = ".fenced";

    private final Path root;
    private final Path folder;

    LocalStaging(Path root, Path epochs, long epoch) {
        this.root = root;
        this.folder = epochs.resolve(Long.toString(epoch));
        Disk.perform("write to", folder, () -> {
            Disk.createFolders(folder);
            for (String other : Disk.children(epochs)) {
                if (other.matches("\\d{1,18}") && Long.parseLong(other) > epoch) {
                    throw Failure.fenced();
                } else if (other.matches("\\d{1,18}") && Long.parseLong(other) < epoch) {
                    Files.move(epochs.resolve(other), epochs.resolve(other + "-" + epoch + FENCED));
                }
            }
            for (String other : Disk.children(epochs)) {
                if (other.endsWith(FENCED)) {
                    Disk.empty(epochs.resolve(other));
                    Files.deleteIfExists(epochs.resolve(other));
                }
            }
        });
    }

    @Override
    public void append(long file, Bytes data) {
        fenced(path(file), () -> Disk.append(path(file), data.array(), data.size()));
    }

    @Override
    public void finish(long file) {
        fenced(path(file), () -> Disk.sync(path(file)));
    }

    @Override
    public void publish(List<ObjectStore.Staged> files) {
        fenced(root, () -> {
            Path unsynced = null;
            for (ObjectStore.Staged file : files) {
                Path target = root.resolve(file.name());
                Path parent = requireNonNull(target.getParent());
                if (!parent.equals(unsynced)) {
                    syncIfAny(unsynced);
                    Disk.createFolders(parent);
                    unsynced = parent;
                }
                Files.move(path(file.file()), target, StandardCopyOption.ATOMIC_MOVE);
            }
            syncIfAny(unsynced);
        });
    }

    private static void syncIfAny(@Nullable Path folder) throws IOException {
        if (folder != null) {
            Disk.sync(folder);
        }
    }

    @Override
    public void discard() {
        try {
            Disk.empty(folder);
        } catch (IOException e) {
            // The next epoch removes them.
        }
    }

    private Path path(long file) {
        return folder.resolve(file + ".part");
    }

    private void fenced(Path path, Disk.Action action) {
        try {
            Disk.perform("write to", path, action);
        } catch (Failure failure) {
            boolean takenOver = !Files.exists(folder) && Files.exists(requireNonNull(folder.getParent()));
            throw takenOver ? Failure.fenced() : failure;
        }
    }
}
