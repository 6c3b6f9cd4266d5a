package dev.tidemark.message;

import dev.tidemark.copy.Errata;
import dev.tidemark.row.Table;
import dev.tidemark.sink.Annex;
import dev.tidemark.source.Range;
import java.io.Serializable;
import java.util.List;

/** What an epoch of a lane asks of one of its copyists. A chunk is known by its number. */
public record ToCopyist(int copyist, int node, long epoch, Errand errand) implements Serializable {
    public sealed interface Errand extends Serializable {}

    /** It has no work just now, and is to hold no connection. {@link FromCopyist.Ready} answers. */
    public record Rest() implements Errand {}

    /** It is to read the start of a range, and keep the rows. {@link FromCopyist.Fetched} answers. */
    public record Read(long chunk, Serializable terms, Range range, int rows, int bytes) implements Errand {}

    public record Drop(long chunk) implements Errand {}

    /** It is to write some chunks under a barrier's clock value. {@link FromCopyist.Written} answers. */
    public record Write(Table table, Annex.Berth berth, long nanos, List<Piece> pieces) implements Errand {}

    /** A chunk, what its read may have missed, and the count of its first stamp. */
    public record Piece(long chunk, Errata errata, int count) implements Serializable {}
}
