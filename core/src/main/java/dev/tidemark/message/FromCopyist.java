package dev.tidemark.message;

import dev.tidemark.failure.Failure;
import dev.tidemark.source.TableReader;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** What a copyist, or its host, tells its lane. */
public sealed interface FromCopyist extends Serializable {
    /** It takes errands. */
    record Ready() implements FromCopyist {}

    /** Its worker is gone, with all that it held. */
    record Lost() implements FromCopyist {}

    /** With no extent, it could not read the range. */
    record Fetched(long chunk, TableReader.@Nullable Extent extent) implements FromCopyist {}

    record Written() implements FromCopyist {}

    record Failed(Failure failure) implements FromCopyist {}
}
