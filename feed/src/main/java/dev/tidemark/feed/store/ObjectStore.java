package dev.tidemark.feed.store;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.row.Bytes;
import dev.tidemark.state.StateStore;
import java.util.List;
import java.util.Optional;

/** Named, immutable files. Names use {@code /}. Every method blocks, and fails with a {@link Failure}. */
public interface ObjectStore {
    /** The same for every spelling of this place, and free of secrets. */
    String address();

    /** Why files cannot be written here, if they cannot. It leaves nothing behind. */
    Optional<Finding> probe();

    /** What a folder holds, in no order; a folder's name ends in {@code /}. The root is the empty name. */
    List<String> list(String folder);

    long size(String name);

    /** So many bytes from an offset, or fewer where the file ends. */
    byte[] read(String name, long offset, int length);

    /** Removes a file, if it is there. A crash may bring it back. */
    void delete(String name);

    /** Where an owner's epoch prepares its files. From here on, the owner's earlier epochs can publish nothing (P7). */
    Staging staging(String owner, long epoch);

    /** Documents in the given folder. */
    StateStore state(String folder);

    /** Files that no reader sees yet, each known by a number. Calls for different files may overlap. */
    interface Staging {
        /** The caller may reuse the data once this has returned. */
        void append(long file, Bytes data);

        /** Makes a file's contents durable. Nothing more is appended. */
        void finish(long file);

        /** Makes finished files visible, each whole, in the order given, and durably so. */
        void publish(List<Staged> files);

        /** Removes the files that were not published, as far as it can. */
        void discard();
    }

    /** A finished file and the name that it gets. */
    record Staged(long file, String name) {}
}
