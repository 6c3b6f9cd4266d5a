package dev.tidemark.postgres;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.postgres.catalog.Outputs;
import dev.tidemark.postgres.catalog.Relation;
import dev.tidemark.postgres.catalog.SinkKind;
import dev.tidemark.postgres.copy.XidSnapshot;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Session;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.structure.Outline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Keeps the pipeline's publication equal to its selection, and lists what the log carries. One thread uses it at a time. */
final class Surveyor {
    /** While an ALTER TABLE waits for its lock, the application's writes wait behind it (P9). */
    private static final Duration EXCLUSIVE_WAIT = Duration.ofMillis(100);

    /** A publication's lock holds up no write, and autovacuum gives way to it after a second. */
    private static final Duration SHARED_WAIT = Duration.ofMillis(1500);

    private final Pipeline pipeline;
    private final Anchor anchor;
    private final SinkKind sink;
    private final Set<String> seenParts = new HashSet<>();
    private final Set<String> emptyParts = new HashSet<>();
    private volatile Set<String> schemas = Set.of();

    Surveyor(Pipeline pipeline, Anchor anchor, SinkKind sink) {
        this.sink = sink;
        this.pipeline = pipeline;
        this.anchor = anchor;
    }

    Survey survey(Sql sql) {
        String witnessBefore = witness(sql);
        // Before the tables, so that it is never newer than they are.
        String edition = sink.isReplica() ? Description.edition(sql) : "";
        Candidates candidates = new Candidates(sql, pipeline, anchor);
        // From version 18 the server goes on without it, and leaves the changes out. The next epoch finds the gap.
        if (anchor.publicationOid() != 0 && candidates.publication.oid() != anchor.publicationOid()) {
            throw Failure.passing("The publication " + anchor.publication() + " has been dropped.", Source.AFTER_A_GAP);
        }
        if (pipeline.get(Option.KEYLESS) == Option.Keyless.FULL
                && !setFullIdentities(sql, candidates).isEmpty()) {
            candidates = new Candidates(sql, pipeline, anchor);
        }
        if (anchor.ownsPublication() && publish(sql, candidates)) {
            candidates = new Candidates(sql, pipeline, anchor);
        }
        if (!candidates.publication.complete()) {
            Finding finding = Publication.incomplete(anchor.publication());
            throw Failure.fatal(finding.cause(), finding.remedy() + " Then `tidemark recopy` the pipeline with --all.");
        }
        List<SourceTable> tables = new ArrayList<>();
        Map<TableName, Finding> waiting = new TreeMap<>();
        boolean settled = true;
        List<Candidate> all = candidates.all();
        Outputs outputs = new Outputs(sql, all.stream().map(candidate -> candidate.table));
        // It vouches for what the catalog showed only if it has missed nothing in between.
        String witness = witness(sql).equals(witnessBefore) ? witnessBefore : "";
        schemas = schemas(all);
        for (Candidate candidate : all) {
            if (candidate.skipped()) {
                continue;
            }
            List<Candidate.Problem> problems = candidate.problems(pipeline.get(Option.KEYLESS) == Option.Keyless.FULL);
            if (!problems.isEmpty()) {
                waiting.put(
                        candidate.table.name(),
                        Finding.warning(problems.get(0).cause(), problems.get(0).remedy()));
            } else if (candidate.fixable() || !candidate.published()) {
                settled = false;
            } else {
                noteEmptyParts(sql, candidate);
                tables.add(candidate.surveyed(emptyParts, witness, sink, outputs));
            }
        }
        return new Survey(
                tables,
                waiting,
                settled,
                Slot.find(sql, anchor.slot()).map(Slot::retainedLog).orElse(0L),
                edition);
    }

    private String witness(Sql sql) {
        return Witness.find(sql, anchor.owner()).map(Witness::version).orElse("");
    }

    static Set<String> schemas(List<Candidate> candidates) {
        return candidates.stream()
                .map(candidate -> candidate.table.name().schema())
                .collect(toSet());
    }

    /** See {@link Session#outline}. Any thread may call it. */
    Optional<Outline> outline(Sql sql) {
        return outline(sql, schemas);
    }

    /** The server's functions lock what they describe, so it gives way to DDL, as it does to an object being dropped. */
    static Optional<Outline> outline(Sql sql, Set<String> schemas) {
        sql.supervise();
        sql.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = 50");
        try {
            Snapshot snapshot = XidSnapshot.take(sql);
            return Optional.of(new Outline(Description.whole(sql, schemas), snapshot));
        } catch (Failure failure) {
            if (ServerError.is(failure, ServerError.LOCK_TIMEOUT)
                    || ServerError.is(failure, "XX000")
                    || ServerError.isMissing(failure)) {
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
    static List<String> setFullIdentities(Sql sql, Candidates candidates) {
        return candidates.all().stream()
                .filter(Candidate::fixable)
                .flatMap(candidate -> candidate.fullIdentityStatements().stream())
                .filter(statement -> sql.tryLocking(statement, EXCLUSIVE_WAIT))
                .toList();
    }

    /** Returns whether it had anything to change. */
    private boolean publish(Sql sql, Candidates candidates) {
        Set<Long> unwanted = new HashSet<>(candidates.publication.entries().keySet());
        List<String> additions = new ArrayList<>();
        for (Candidate candidate : candidates.all()) {
            boolean skipped = candidate.skipped();
            boolean ready = !skipped && candidate.problems(false).isEmpty();
            for (Relation relation : candidate.listed()) {
                // A table with a passing problem stays in, so that its changes are there when it is mended.
                boolean listed = !skipped && !candidate.breaksWrites(relation) && unwanted.remove(relation.oid());
                if (ready && !listed) {
                    additions.add(addition(sql, relation));
                }
            }
        }
        unwanted.forEach(oid -> candidates
                .catalog
                .find(oid)
                .ifPresent(relation ->
                        sql.tryLocking(Publication.alter(anchor.publication(), "DROP", relation), SHARED_WAIT)));
        additions.forEach(statement -> sql.tryLocking(statement, SHARED_WAIT));
        return !unwanted.isEmpty() || !additions.isEmpty();
    }

    /** Where the server needs it, the table is added at a moment without writers. A slot that is yet to be made waits for them itself. */
    private String addition(Sql sql, Relation relation) {
        String add = Publication.alter(anchor.publication(), "ADD", relation);
        return Publication.overlooksAdding(sql) && Slot.find(sql, anchor.slot()).isPresent()
                ? "%s; SET LOCAL lock_timeout = %s; LOCK TABLE %s IN SHARE MODE"
                        .formatted(add, EXCLUSIVE_WAIT.toMillis(), relation.from())
                : add;
    }

    /** A partition is looked at once, when it is first seen in the publication. */
    private void noteEmptyParts(Sql sql, Candidate candidate) {
        List<Relation> fresh = candidate.leaves.stream()
                .filter(leaf ->
                        candidate.table.partitioned() && !seenParts.contains(leaf.id() + candidate.attachments(leaf)))
                .toList();
        if (!fresh.isEmpty() && Publication.overlooksAttaching(sql)) {
            Publication.refresh(sql);
        }
        for (Relation leaf : fresh) {
            if (sql.holds("pg_relation_size(" + leaf.oid() + ") = 0")) {
                emptyParts.add(leaf.id());
            } else {
                emptyParts.remove(leaf.id());
            }
            seenParts.add(leaf.id() + candidate.attachments(leaf));
        }
    }
}
