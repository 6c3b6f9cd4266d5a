package dev.tidemark.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.spi.row.Stamp;
import java.io.IOException;
import java.util.Optional;

/** The messages of a topic that no envelope makes, and how all of them are read. Thread-safe. */
public interface MessageFormat {
    /** As JSON has it. A tombstone's is missing. */
    JsonNode read(byte[] message) throws IOException;

    /** For a message that has no key, on a compacted topic, which takes none without. */
    byte[] placeholderKey(String topic, String name);

    boolean isPlaceholder(byte[] key) throws IOException;

    /** For an error's text. */
    String show(byte[] key);

    /** Empty while a topic is not ready for one. */
    Optional<byte[]> resolved(String topic, Stamp stamp);
}
