package dev.tidemark.spi.schema;

import java.util.Optional;
import java.util.Set;

/**
 * What is true of one engine's types wherever its rows go, even by way of a feed. A connector may provide one as a service.
 * An engine without one has the defaults.
 */
public interface TypeSystem {
    static TypeSystem of(String engine) {
        return InstalledTypeSystems.BY_ENGINE.getOrDefault(engine, () -> engine);
    }

    /** Its name in {@link Column#engine}, in lower case. */
    String engine();

    /** The type of a column that is stored as text, in a schema file: from its declaration, and the type of its portable name. */
    default ColumnType parse(String declared, ColumnType portable) {
        return portable;
    }

    /** Those that its columns may hold. */
    default Set<NonPortableValueKind> specialValues() {
        return Set.of(
                NonPortableValueKind.NUL_CHARACTER, NonPortableValueKind.NON_FINITE, NonPortableValueKind.NANOSECONDS);
    }

    /** Whether its replicas hold an array as one. Otherwise they hold its text. */
    default boolean hasArrays() {
        return false;
    }

    /** The constant that a column defaults to, where that may be one of the {@link #specialValues} and so is not in its portable definition. */
    default Optional<String> specialDefault(NativeDdl column) {
        return Optional.empty();
    }

    /** Present if a replica of another engine is to translate its tables, and not merely hold their rows. */
    default Optional<DdlInterpreter> interpreter() {
        return Optional.empty();
    }
}
