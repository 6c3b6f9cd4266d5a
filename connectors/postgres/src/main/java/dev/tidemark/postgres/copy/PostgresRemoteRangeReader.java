package dev.tidemark.postgres.copy;

import dev.tidemark.postgres.catalog.PostgresTableSchemas;
import dev.tidemark.postgres.catalog.SqlAsciiEncodingCheck;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.source.RemoteRangeReader;
import dev.tidemark.spi.source.RowRange;
import dev.tidemark.spi.source.SourceTable;
import dev.tidemark.spi.source.TableReader;
import dev.tidemark.spi.task.ConnectionPool;
import dev.tidemark.spi.task.MessageCodec;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads ranges for a lane in another process. The lane has already waited for the table's writers. */
public record PostgresRemoteRangeReader(
        ConnectionPool<PostgresConnection> pool, @Nullable Standby standby, TableSelection selection)
        implements RemoteRangeReader {
    public static PostgresRemoteRangeReader of(PostgresUri uri, TableSelection selection) {
        ConnectionPool<PostgresConnection> primary =
                PostgresConnection.pool(uri.primary().orElse(uri));
        return new PostgresRemoteRangeReader(
                primary, uri.primary().isEmpty() ? null : new Standby(uri, primary), selection);
    }
    /** @param server see {@link #server} */
    record Terms(SourceTable table, boolean logHasGenerated, SqlAsciiEncodingCheck text, String server) {}

    /** Tells a server from all others, also from its standbys, to which the same name may lead on another machine. */
    static String server(PostgresConnection sql) {
        return sql.value("SELECT extract(epoch FROM pg_postmaster_start_time())::text");
    }

    @Override
    public Optional<TableReader.Chunk> read(String given, RowRange range, int rows, int bytes) {
        Terms terms = MessageCodec.fromText(given, Terms.class);
        PostgresTableSchemas schemas = new PostgresTableSchemas(selection, terms.logHasGenerated);
        PostgresTableReader.Factory readers =
                new PostgresTableReader.Factory(pool, standby, schemas, terms.text, new SourceLockWaits());
        return readers.reads()
                .with(sql -> server(sql).equals(terms.server)
                        ? readers.open(sql, terms.table, null)
                        : Optional.<TableReader>empty())
                .flatMap(reader -> reader.read(range, rows, bytes));
    }

    @Override
    public void close() {
        pool.close();
        Optional.ofNullable(standby).ifPresent(Standby::close);
    }
}
