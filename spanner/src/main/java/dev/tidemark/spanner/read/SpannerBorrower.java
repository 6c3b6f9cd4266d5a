package dev.tidemark.spanner.read;

import dev.tidemark.row.Schema;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Range;
import dev.tidemark.source.TableReader;
import dev.tidemark.spanner.catalog.Relation;
import dev.tidemark.spanner.wire.Service;
import java.io.Serializable;
import java.util.Optional;

/** Reads lent ranges, each at the time that its lane has chosen. */
public record SpannerBorrower(Service service) implements Borrower {
    record Terms(Relation table, Schema schema, long time) implements Serializable {}

    @Override
    public Optional<TableReader.Chunk> read(Serializable given, Range range, int rows, int bytes) {
        Terms terms = (Terms) given;
        return new RangeReader(service, terms.table, terms.schema, terms::time).read(range, rows, bytes);
    }

    @Override
    public void close() {
        service.close();
    }
}
