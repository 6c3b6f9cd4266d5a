package dev.tidemark.postgres;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.PublicationCandidate.Problem;
import dev.tidemark.postgres.catalog.PostgresRelation;
import dev.tidemark.postgres.catalog.PostgresSchemaReader;
import dev.tidemark.postgres.catalog.SinkEngineKind;
import dev.tidemark.postgres.catalog.TypeTextFormatSignatures;
import dev.tidemark.postgres.copy.XidSnapshot;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresErrors;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.source.CatalogScan;
import dev.tidemark.spi.source.SchemaSnapshot;
import dev.tidemark.spi.source.Source;
import dev.tidemark.spi.source.SourceTable;
import dev.tidemark.spi.source.TransactionSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Keeps the pipeline's publication equal to its selection, and lists what the log carries. One thread uses it at a time. */
final class PostgresCatalogScanner {
    /** While an ALTER TABLE waits for its lock, the application's writes wait behind it (P9). */
    private static final Duration EXCLUSIVE_WAIT = Duration.ofMillis(100);

    /** A publication's lock holds up no write, and autovacuum gives way to it after a second. */
    private static final Duration SHARED_WAIT = Duration.ofMillis(1500);

    private static final int ADDED_TOGETHER = 100;

    private final SourceServers servers;
    private final PipelineConfig pipeline;
    private final PostgresServerIdentity identity;
    private final SinkEngineKind sink;
    private final Set<String> seenParts = new HashSet<>();
    private final Set<String> emptyParts = new HashSet<>();
    private volatile Set<String> schemas = Set.of();

    PostgresCatalogScanner(
            SourceServers servers, PipelineConfig pipeline, PostgresServerIdentity identity, SinkEngineKind sink) {
        this.sink = sink;
        this.servers = servers;
        this.pipeline = pipeline;
        this.identity = identity;
    }

    CatalogScan scan(PostgresConnection sql) {
        boolean fixes = pipeline.get(PipelineOption.KEYLESS) == PipelineOption.Keyless.FULL;
        String versionBefore = triggerVersion(sql);
        // Before the tables, so that it is never newer than they are.
        String edition = sink.isReplica() ? PostgresSchemaReader.edition(sql) : "";
        PublicationCandidates candidates = new PublicationCandidates(sql, pipeline, identity);
        // From version 18 the server goes on without it, and leaves the changes out. The next epoch finds the gap.
        if (identity.publicationOid() != 0 && candidates.publication.oid() != identity.publicationOid()) {
            throw Failure.passing(
                    "The publication " + identity.publication() + " has been dropped.", Source.AFTER_A_GAP);
        }
        if (fixes && !setFullIdentities(sql, candidates).isEmpty()) {
            candidates = new PublicationCandidates(sql, pipeline, identity);
        }
        if (identity.ownsPublication() && publish(sql, candidates)) {
            candidates = new PublicationCandidates(sql, pipeline, identity);
        }
        if (!candidates.publication.complete()) {
            PreflightFinding finding = Publication.incomplete(identity.publication());
            throw Failure.fatal(finding.cause(), finding.remedy() + " Then `tidemark recopy` the pipeline with --all.");
        }
        List<SourceTable> tables = new ArrayList<>();
        Map<TableName, PreflightFinding> waiting = new TreeMap<>();
        boolean settled = true;
        List<PublicationCandidate> all = candidates.all();
        TypeTextFormatSignatures outputs =
                new TypeTextFormatSignatures(sql, all.stream().map(candidate -> candidate.table));
        // It vouches for what the catalog showed only if it has missed nothing in between.
        String triggerVersion = triggerVersion(sql).equals(versionBefore) ? versionBefore : "";
        schemas = candidates.schemas();
        for (PublicationCandidate candidate : all) {
            if (candidate.skipped() || candidate.awaitsCutover(sink)) {
                continue;
            }
            List<Problem> problems = candidate.problems(fixes);
            if (!problems.isEmpty()) {
                waiting.put(candidate.table.name(), problems.get(0).finding());
            } else if (candidate.fixable() || !candidate.published()) {
                settled = false;
            } else {
                noteEmptyParts(sql, candidate);
                tables.add(candidate.scanned(emptyParts, triggerVersion, sink, outputs));
            }
        }
        Optional<ReplicationSlot> slot = servers.slot(sql, identity.slot());
        long retained = slot.map(ReplicationSlot::retainedLog).orElse(0L);
        return new CatalogScan(tables, waiting, settled, retained, edition);
    }

    private String triggerVersion(PostgresConnection sql) {
        return DdlEventTriggers.find(sql, identity.owner())
                .map(DdlEventTriggers::version)
                .orElse("");
    }

    /** See {@link SchemaDescribingSource.SnapshotSession#snapshot}. Any thread may call it. */
    Optional<SchemaSnapshot> schemaSnapshot(PostgresConnection sql) {
        return schemaSnapshot(sql, schemas);
    }

    /** The server's functions lock what they describe, so it gives way to DDL, as it does to an object being dropped. */
    static Optional<SchemaSnapshot> schemaSnapshot(PostgresConnection sql, Set<String> schemas) {
        sql.supervise();
        sql.defer("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = 50");
        try {
            TransactionSnapshot snapshot = XidSnapshot.take(sql);
            return Optional.of(new SchemaSnapshot(PostgresSchemaReader.whole(sql, schemas), snapshot));
        } catch (Failure failure) {
            if (PostgresErrors.is(failure, PostgresErrors.LOCK_TIMEOUT, "XX000") || PostgresErrors.isMissing(failure)) {
                return Optional.empty();
            }
            throw failure;
        } finally {
            if (!sql.isClosed()) {
                sql.execute("ROLLBACK");
            }
        }
    }

    /** Returns the statements that went through. */
    static List<String> setFullIdentities(PostgresConnection sql, PublicationCandidates candidates) {
        return candidates.all().stream()
                .filter(PublicationCandidate::fixable)
                .flatMap(candidate -> candidate.fullIdentityStatements().stream())
                .filter(statement -> sql.tryLocking(statement, EXCLUSIVE_WAIT))
                .toList();
    }

    /** Returns whether it had anything to change. */
    private boolean publish(PostgresConnection sql, PublicationCandidates candidates) {
        Set<Long> unwanted = new HashSet<>(candidates.publication.entries().keySet());
        List<PostgresRelation> additions = new ArrayList<>();
        for (PublicationCandidate candidate : candidates.all()) {
            boolean skipped = candidate.skipped();
            boolean ready = !skipped && candidate.problems(false).isEmpty();
            for (PostgresRelation relation : candidate.listed()) {
                // A table with a passing problem stays in, so that its changes are there when it is mended.
                boolean listed = !skipped && !candidate.breaksWrites(relation) && unwanted.remove(relation.oid());
                if (ready && !listed) {
                    additions.add(relation);
                }
            }
        }
        unwanted.stream()
                .flatMap(oid -> candidates.catalog.find(oid).stream())
                .map(relation -> Publication.alter(identity.publication(), "DROP", relation))
                .forEach(statement -> sql.tryLocking(statement, SHARED_WAIT));
        for (int from = 0; from < additions.size(); from += ADDED_TOGETHER) {
            add(sql, additions.subList(from, Math.min(additions.size(), from + ADDED_TOGETHER)));
        }
        return !unwanted.isEmpty() || !additions.isEmpty();
    }

    /** Where the server needs it, each table is added at a moment without writers. A slot that is yet to be made waits for them itself. */
    private void add(PostgresConnection sql, List<PostgresRelation> tables) {
        boolean locks = Publication.overlooksAdding(sql)
                && servers.slot(sql, identity.slot()).isPresent();
        Function<PostgresRelation, String> addition = table -> Publication.alter(identity.publication(), "ADD", table);
        if (locks || !sql.tryLocking(tables.stream().map(addition).collect(joining("; ")), EXCLUSIVE_WAIT)) {
            for (PostgresRelation table : tables) {
                String lock = "; SET LOCAL lock_timeout = %s; LOCK TABLE %s IN SHARE MODE"
                        .formatted(EXCLUSIVE_WAIT.toMillis(), table.from());
                var unused = sql.tryLocking(addition.apply(table) + (locks ? lock : ""), SHARED_WAIT);
            }
        }
    }

    /** A partition is looked at once, when it is first seen in the publication. */
    private void noteEmptyParts(PostgresConnection sql, PublicationCandidate candidate) {
        List<PostgresRelation> fresh = candidate.leaves.stream()
                .filter(leaf ->
                        candidate.table.partitioned() && !seenParts.contains(leaf.id() + candidate.attachments(leaf)))
                .toList();
        if (!fresh.isEmpty() && Publication.overlooksAttaching(sql)) {
            Publication.refresh(sql);
        }
        for (PostgresRelation leaf : fresh) {
            if (sql.holds("pg_relation_size(" + leaf.oid() + ") = 0")) {
                emptyParts.add(leaf.id());
            } else {
                emptyParts.remove(leaf.id());
            }
            seenParts.add(leaf.id() + candidate.attachments(leaf));
        }
    }
}
