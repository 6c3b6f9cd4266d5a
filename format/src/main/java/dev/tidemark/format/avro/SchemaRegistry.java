package dev.tidemark.format.avro;

import java.util.Optional;
import org.apache.avro.Schema;

/** Keeps the versions of each subject's schema, and numbers them. Every method blocks. Thread-safe. */
public interface SchemaRegistry {
    record Version(int id, Schema schema) {}

    /** Returns its id, which is the same if the subject has it already. */
    int register(String subject, Schema schema);

    Optional<Version> latest(String subject);

    Schema schema(int id);
}
