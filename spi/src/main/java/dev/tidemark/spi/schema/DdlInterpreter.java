package dev.tidemark.spi.schema;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells what one engine's {@link NativeDdl} means, so that a replica of another engine can behave alike. */
public interface DdlInterpreter {
    ColumnTraits column(SchemaObject column);

    Clause check(SchemaObject check);

    /** For an index that its definition does not describe, and for a table whose key holds more or less than whole columns. */
    Optional<IndexTraits> index(SchemaObject object);

    /** A part of a definition. Its text is as its engine's catalog lists it for another engine. */
    record Clause(String text, Expression expression) {}

    /** How text is compared. */
    record TextComparison(boolean ignoresCase, boolean ignoresTrailingSpaces, boolean binary, boolean utf8) {}

    /**
     * What a column's definition does not tell.
     *
     * @param isBoolean whether it is an integer that is meant for 0 and 1
     * @param isJson whether it is text that must be JSON
     * @param comparison null unless it holds text, which is compared in a way that other engines have
     * @param defaultValue null unless it has one that its definition lacks
     * @param notesUpdates whether it gets the current time when its row changes
     */
    record ColumnTraits(
            boolean isBoolean,
            boolean isJson,
            @Nullable TextComparison comparison,
            @Nullable Clause defaultValue,
            boolean notesUpdates,
            @Nullable Clause generation,
            @Nullable Clause check) {}

    /** An index. Its text is as its engine's catalog lists it for another engine. */
    record IndexTraits(Method method, List<IndexPart> parts, String text) {
        /** How it finds rows. */
        public enum Method {
            ORDERED,
            /** By digests, so its values may have any length. */
            HASHED,
            FULL_TEXT,
            OTHER
        }
    }

    /** {@code prefix} is how many characters or bytes of the value it holds, or 0 for all. */
    record IndexPart(Expression value, int prefix, boolean descending) {}
}
