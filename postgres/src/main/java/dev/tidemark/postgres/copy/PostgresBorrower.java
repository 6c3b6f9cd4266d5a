package dev.tidemark.postgres.copy;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Range;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.TableReader;
import dev.tidemark.task.Pool;
import java.io.Serializable;
import java.util.Optional;

/** Reads lent ranges. The lane has already waited for the table's writers. */
public record PostgresBorrower(Pool<Sql> pool, Selection selection) implements Borrower {
    /** @param server see {@link #server} */
    record Terms(SourceTable table, boolean logHasGenerated, RawText text, String server) implements Serializable {}

    /** Tells a server from all others, also from its standbys, to which the same name may lead on another machine. */
    static String server(Sql sql) {
        return sql.value("SELECT extract(epoch FROM pg_postmaster_start_time())::text");
    }

    @Override
    public Optional<TableReader.Chunk> read(Serializable given, Range range, int rows, int bytes) {
        Terms terms = (Terms) given;
        Shapes shapes = new Shapes(selection, terms.logHasGenerated);
        return pool.with(sql -> server(sql).equals(terms.server)
                        ? PostgresReader.open(sql, pool, shapes, terms.text, terms.table, null)
                        : Optional.<TableReader>empty())
                .flatMap(reader -> reader.read(range, rows, bytes));
    }

    @Override
    public void close() {
        pool.close();
    }
}
