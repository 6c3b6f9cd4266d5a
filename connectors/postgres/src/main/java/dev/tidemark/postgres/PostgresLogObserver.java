package dev.tidemark.postgres;

import static java.util.Objects.requireNonNull;

import dev.tidemark.postgres.catalog.PostgresTableSchemas;
import dev.tidemark.postgres.catalog.SqlAsciiEncodingCheck;
import dev.tidemark.postgres.copy.Standby;
import dev.tidemark.postgres.copy.XidSnapshot;
import dev.tidemark.postgres.log.DdlMessageDecoder;
import dev.tidemark.postgres.log.DecodingOptions;
import dev.tidemark.postgres.log.PgoutputDecoder;
import dev.tidemark.postgres.log.RelationMapper;
import dev.tidemark.postgres.log.SlotAdvancer;
import dev.tidemark.postgres.log.WalBarriers;
import dev.tidemark.postgres.log.WalReader;
import dev.tidemark.postgres.view.PostgresSnapshotOpener;
import dev.tidemark.postgres.view.PostgresSnapshotView;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.source.LogBarrier;
import dev.tidemark.spi.source.LogBatch;
import dev.tidemark.spi.source.Source.Bookmark;
import dev.tidemark.spi.source.SourceTable;
import dev.tidemark.spi.source.TransactionSnapshot;
import dev.tidemark.spi.task.ConnectionPool;
import dev.tidemark.spi.view.LogObserver;
import dev.tidemark.spi.view.SnapshotOpener;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a lane's log through a temporary copy of its slot. */
final class PostgresLogObserver implements LogObserver {
    /** A commit that waits for a synchronous standby may be in the output already, and not yet visible here. */
    private static final String AWAITING_STANDBYS = """
            SELECT backend_xid::text FROM pg_stat_activity
            WHERE backend_xid IS NOT NULL AND datname = current_database()
              AND (wait_event = 'SyncRep' OR state IS NULL AND current_setting('synchronous_standby_names') <> '')""";

    private final ConnectionPool<PostgresConnection> pool;
    private final PostgresSnapshotOpener contents;
    private final PostgresSnapshotOpener onPrimary;
    private final @Nullable Standby standby;
    private final WalBarriers barriers = new WalBarriers();
    private final WalReader stream;

    PostgresLogObserver(
            PostgresSource source, PostgresServerIdentity identity, Supplier<Bookmark> from, List<SourceTable> known) {
        SourceServers servers = source.servers;
        PostgresUri uri = servers.log();
        pool = PostgresConnection.pool(servers.primary);
        standby = servers.standby(pool);
        onPrimary = source.contents(servers.primary);
        contents = standby == null ? onPrimary : source.contents(standby.uri);
        ConnectionPool<PostgresConnection> slots = servers.slots(pool, standby);
        PostgresConnection log = PostgresConnection.connectForLog(uri);
        try {
            WalLineage server = WalLineage.of(log);
            String slot = "tidemark_verify_" + ShortHash.of(UUID.randomUUID().toString(), 16);
            // The lane's slot never passes what its output has, so the copy begins early enough.
            Optional<Failure> refusal = ReplicationSlot.copy(log, identity.slot(), slot);
            Bookmark start = from.get();
            String position = requireNonNull(start.position());
            WalGapDetector gaps = new WalGapDetector(server, PostgresServerIdentity.of(start.sourceIdentity()), false);
            gaps.refuse(slots, refusal.isPresent() ? identity.slot() : slot, position);
            if (refusal.isPresent()) {
                throw refusal.get();
            }
            boolean generated = pool.with(sql -> Publication.hasGenerated(sql, identity.publication()));
            PostgresTableSchemas schemas = new PostgresTableSchemas(source.pipeline.selection(), generated);
            RelationMapper layouts = new RelationMapper(pool, schemas, known);
            pool.use(sql -> sql.awaitEnd(AWAITING_STANDBYS));
            Optional.ofNullable(standby).ifPresent(Standby::catchUp);
            DdlMessageDecoder ddl = new DdlMessageDecoder(DdlEventTriggers.signature(pool, identity), layouts, false);
            PgoutputDecoder decoder = new PgoutputDecoder(layouts, barriers, ddl, true, SqlAsciiEncodingCheck.NONE);
            DecodingOptions options = new DecodingOptions(slot, identity.publication(), decoder);
            SlotAdvancer advancer = new SlotAdvancer(slots, () -> server.connect(uri), slot);
            stream = new WalReader(log, new WalReader.Bulk(uri, false), options, position, at -> {}, advancer);
        } catch (Failure failure) {
            log.abort();
            closePools();
            throw failure;
        }
    }

    @Override
    public LogBatch next() {
        return stream.next();
    }

    @Override
    public void place(LogBarrier barrier) {
        barriers.place(pool, barrier);
    }

    @Override
    public void confirm(String position) {
        stream.confirm(position);
    }

    @Override
    public SnapshotOpener contents() {
        return contents;
    }

    @Override
    public TransactionSnapshot visible() {
        return standby == null ? pool.with(XidSnapshot::take) : standby.floor();
    }

    @Override
    public Sight look(TableSchema table) {
        return Optional.ofNullable(standby).flatMap(this::lookAt).orElseGet(() -> {
            PostgresSnapshotView view = onPrimary.view(1);
            return new Sight(view, view.snapshot());
        });
    }

    private Optional<Sight> lookAt(Standby server) {
        return server.pool.with(sql -> server.beginExactly(sql, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                .map(seen -> {
                    Sight sight = new Sight(contents.join(sql.value("SELECT pg_export_snapshot()"), 1), seen);
                    sql.execute("COMMIT");
                    return sight;
                }));
    }

    @Override
    public void close() {
        stream.close();
        closePools();
    }

    private void closePools() {
        pool.close();
        contents.close();
        onPrimary.close();
        Optional.ofNullable(standby).ifPresent(Standby::close);
    }
}
