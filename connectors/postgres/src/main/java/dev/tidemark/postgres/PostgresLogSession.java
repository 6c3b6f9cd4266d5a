package dev.tidemark.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.PostgresCatalog;
import dev.tidemark.postgres.catalog.PostgresTableSchemas;
import dev.tidemark.postgres.catalog.SinkEngineKind;
import dev.tidemark.postgres.catalog.SqlAsciiEncodingCheck;
import dev.tidemark.postgres.copy.PostgresTableReader;
import dev.tidemark.postgres.copy.SourceLockWaits;
import dev.tidemark.postgres.copy.Standby;
import dev.tidemark.postgres.log.DdlMessageDecoder;
import dev.tidemark.postgres.log.DecodingOptions;
import dev.tidemark.postgres.log.PgoutputDecoder;
import dev.tidemark.postgres.log.RelationMapper;
import dev.tidemark.postgres.log.SlotAdvancer;
import dev.tidemark.postgres.log.WalBarriers;
import dev.tidemark.postgres.log.WalReader;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.source.CatalogScan;
import dev.tidemark.spi.source.LogBarrier;
import dev.tidemark.spi.source.LogBatch;
import dev.tidemark.spi.source.SchemaDescribingSource;
import dev.tidemark.spi.source.SchemaSnapshot;
import dev.tidemark.spi.source.Source;
import dev.tidemark.spi.source.SourceTable;
import dev.tidemark.spi.source.TableReader;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A replication connection, and a pool of ordinary ones beside it. */
final class PostgresLogSession implements SchemaDescribingSource.SnapshotSession {
    private final ConnectionPool<PostgresConnection> pool;
    private final @Nullable Standby standby;
    private final WalReader reader;
    private final WalBarriers barriers = new WalBarriers();
    private final SourceLockWaits waits = new SourceLockWaits();
    private final PostgresCatalogScanner scanner;
    private final PostgresTableSchemas schemas;
    private final PostgresServerIdentity identity;
    private final PgoutputDecoder decoder;
    private final SqlAsciiEncodingCheck text;
    private Set<String> types = Set.of();

    /** Takes over the replication connection. */
    PostgresLogSession(PostgresSource source, PostgresConnection log, Source.Bookmark from, List<SourceTable> known) {
        SourceServers servers = source.servers;
        pool = PostgresConnection.pool(servers.primary);
        standby = servers.standby(pool);
        PostgresServerIdentity saved = PostgresServerIdentity.of(from.sourceIdentity());
        String position = requireNonNull(from.position());
        String slot = saved.slot();
        SinkEngineKind sink = source.sink;
        try {
            // Its promotion would begin a timeline that the saved identity lacks.
            if (!servers.logsOnStandby() && log.holds("pg_is_in_recovery()")) {
                throw Failure.passing("The source is a standby.", "Start the primary, or promote a standby.");
            }
            WalLineage server = WalLineage.of(log);
            WalGapDetector gaps = new WalGapDetector(server, saved, source.names.temporary());
            ConnectionPool<PostgresConnection> slots = servers.slots(pool, standby);
            gaps.refuse(slots, slot, position);
            boolean generated = pool.with(sql -> Publication.hasGenerated(sql, saved.publication()));
            schemas = new PostgresTableSchemas(source.pipeline.selection(), generated);
            RelationMapper layouts = new RelationMapper(pool, schemas, known);
            pool.use(sql -> source.installTriggers(sql, saved));
            String signature = DdlEventTriggers.signature(pool, saved);
            DdlMessageDecoder ddl = new DdlMessageDecoder(signature, layouts, sink.sharesTypes(schemas.selection()));
            text = SqlAsciiEncodingCheck.of(log, sink);
            decoder = new PgoutputDecoder(layouts, barriers, ddl, sink.isReplica(), text);
            DecodingOptions options = new DecodingOptions(slot, saved.publication(), decoder);
            SlotAdvancer advancer = new SlotAdvancer(slots, () -> server.connect(servers.log()), slot);
            reader = new WalReader(log, source.bulk, options, position, at -> gaps.refuse(slots, slot, at), advancer);
            scanner = new PostgresCatalogScanner(servers, source.pipeline, saved, sink);
            identity = saved.on(server);
        } catch (Failure failure) {
            log.abort();
            closePools();
            throw failure;
        }
    }

    @Override
    public LogBatch next() {
        return reader.next();
    }

    @Override
    public void place(LogBarrier barrier) {
        barriers.place(pool, barrier);
    }

    @Override
    public CatalogScan scan() {
        pool.shrink();
        Optional.ofNullable(standby).ifPresent(own -> own.pool.shrink());
        CatalogScan scan = pool.with(scanner::scan);
        Set<String> found = scan.tables().stream()
                .map(table -> requireNonNull(table.shape().values()).types())
                .collect(toSet());
        if (!found.equals(types)) {
            types = found;
            decoder.forgetTypes();
        }
        return scan;
    }

    @Override
    public Optional<SchemaSnapshot> schemaSnapshot() {
        return pool.with(scanner::schemaSnapshot);
    }

    @Override
    public Optional<TableSchema> describe(SourceTable table) {
        long oid = Long.parseLong(table.id());
        return pool.with(sql -> {
            PostgresCatalog catalog = PostgresCatalog.above(sql, oid);
            return catalog.find(oid)
                    .filter(relation -> relation.name().equals(table.name()))
                    .map(relation -> schemas.current(sql, catalog, relation));
        });
    }

    @Override
    public Optional<TableReader> reader(SourceTable table) {
        return new PostgresTableReader.Factory(pool, standby, schemas, text, waits).open(table);
    }

    @Override
    public List<String> activity() {
        return waits.all();
    }

    @Override
    public Optional<Map<String, String>> sourceIdentity() {
        return Optional.of(identity.toMap());
    }

    @Override
    public void confirm(String position) {
        reader.confirm(position);
    }

    @Override
    public void close() {
        reader.close();
        closePools();
    }

    private void closePools() {
        pool.close();
        Optional.ofNullable(standby).ifPresent(Standby::close);
    }
}
