package dev.tidemark.mysql.copy;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Catalog;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Range;
import dev.tidemark.source.TableReader;
import dev.tidemark.task.Pool;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads lent ranges as the lane knows their table. The lane learns from its log whether that was still right. */
public final class MysqlBorrower implements Borrower {
    private final Pool<Sql> pool;
    private final Selection selection;
    private @Nullable Charsets charsets;

    /** @param server the identity of the lane's server, since the same name may lead to another one here */
    record Terms(String catalog, String server) implements Serializable {
        Terms(Relation table, Sql sql) {
            this(
                    new Catalog(0, List.of(), List.of(table), Map.of()).encode(),
                    sql.server().identity());
        }
    }

    /** All the pool's connections lead to one server. */
    public MysqlBorrower(Pool<Sql> pool, Selection selection) {
        this.pool = pool;
        this.selection = selection;
    }

    private synchronized Charsets charsets() {
        charsets = charsets == null ? pool.with(sql -> new Charsets(pool, sql)) : charsets;
        return charsets;
    }

    @Override
    public Optional<TableReader.Chunk> read(Serializable given, Range range, int rows, int bytes) {
        Terms terms = (Terms) given;
        if (!pool.with(sql -> sql.server().identity()).equals(terms.server)) {
            return Optional.empty();
        }
        Query query = new Query(Catalog.decode(terms.catalog).tables().get(0), selection, charsets());
        try {
            return Optional.of(query.chunk(pool, range, rows, bytes, new Visibility.Before(0)));
        } catch (Failure failure) {
            if (ServerError.isGone(failure) || ServerError.code(failure) == ServerError.LOCK_TIMEOUT) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
