package dev.tidemark.postgres;

import dev.tidemark.cutover.Primary;
import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.SinkKind;
import dev.tidemark.postgres.copy.Lookup;
import dev.tidemark.postgres.copy.PostgresBorrower;
import dev.tidemark.postgres.cutover.PostgresPrimary;
import dev.tidemark.postgres.log.LogReader;
import dev.tidemark.postgres.replica.PostgresReplica;
import dev.tidemark.postgres.view.PostgresContents;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Watch;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Outline;
import dev.tidemark.task.Pool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One database, followed through a publication and a replication slot. */
final class PostgresSource implements Source {
    private static final Duration SLOT_PATIENCE = Duration.ofSeconds(5);
    private static final Duration DDL_PATIENCE = Duration.ofSeconds(30);

    private final PostgresUri uri;
    private final Pipeline pipeline;
    private final Names names;
    private final String owner;
    private final SinkKind sink;
    private final Pool<Sql> lookups;
    private final LogReader.Bulk bulk;

    /** The connection that made the slot. A temporary slot lasts only as long as it does. */
    private @Nullable Sql attached;

    PostgresSource(PostgresUri uri, Pipeline pipeline, SourceConnector.Use use) {
        this.owner = use.owner();
        this.sink = use.replica() == null
                ? SinkKind.RECORDS
                : use.replica() instanceof PostgresReplica ? SinkKind.POSTGRES : SinkKind.OTHER_ENGINE;
        this.uri = uri;
        this.pipeline = pipeline;
        this.names = Names.of(pipeline, uri.database(), use.owner(), use.temporary());
        this.bulk = new LogReader.Bulk(() -> Sql.connect(uri), sink.isReplica());
        this.lookups = new Pool<>(() -> Sql.connect(uri));
    }

    @Override
    public String address() {
        return uri.toString();
    }

    private <T> T connected(Function<Sql, T> work) {
        try (Sql sql = Sql.connect(uri)) {
            return work.apply(sql);
        }
    }

    @Override
    public Inspection inspect(@Nullable Bookmark saved) {
        return connected(sql -> new Inspector(uri, pipeline, names, sql).inspect(saved, sink.isReplica()));
    }

    @Override
    public List<String> fix() {
        return connected(sql ->
                Surveyor.setFullIdentities(sql, new Candidates(sql, pipeline, names.anchor(sql, "", uri.database()))));
    }

    @Override
    public boolean busy(Map<String, String> anchor) {
        return connected(sql ->
                Slot.find(sql, Anchor.of(anchor).slot()).filter(Slot::active).isPresent());
    }

    @Override
    public Optional<Definitions> definitions(Bookmark lane) {
        return connected(sql -> {
            for (long began = System.nanoTime(); System.nanoTime() - began < DDL_PATIENCE.toNanos(); ) {
                Optional<Outline> outline = Surveyor.outline(
                        sql, Surveyor.schemas(new Candidates(sql, pipeline, Anchor.of(lane.anchor())).all()));
                if (outline.isPresent()) {
                    return outline.map(Outline::definitions);
                }
            }
            throw Failure.passing(
                    "A schema change on " + uri + " keeps its settings from being read.",
                    "Run the command again when it has ended.");
        });
    }

    @Override
    public Optional<Primary> primary() {
        return Optional.of(new PostgresPrimary(lookups, pipeline, owner));
    }

    /** The slot may stay behind: the server leaves out what was committed before the position. */
    @Override
    public Origin present(Map<String, String> saved) {
        Anchor anchor;
        try (Sql log = Sql.connectForLog(uri)) {
            anchor = Anchor.of(saved).on(Lineage.of(log));
        }
        return lookups.with(sql -> {
            var unused = new Surveyor(pipeline, anchor, sink).survey(sql);
            // A commit of its own makes all before it durable.
            sql.execute("SELECT pg_logical_emit_message(true, 'tidemark', ''), pg_current_xact_id()");
            return new Origin(new Bookmark(anchor.toMap(), sql.value("SELECT pg_current_wal_lsn()")), now(sql));
        });
    }

    private static long now(Sql sql) {
        return Long.parseLong(sql.value("SELECT (extract(epoch FROM clock_timestamp()) * 1e9)::bigint"));
    }

    @Override
    public OptionalLong retainedLog(Map<String, String> anchor) {
        return connected(sql -> Slot.find(sql, Anchor.of(anchor).slot()).stream()
                .mapToLong(Slot::retainedLog)
                .findFirst());
    }

    @Override
    public Set<List<String>> holds(TableName table, List<List<String>> keys, boolean exactly) {
        return lookups.with(sql -> Lookup.of(sql, table, keys, exactly));
    }

    @Override
    public PostgresContents contents() {
        return PostgresContents.ofSource(
                uri, pipeline.selection(), sql -> Publication.hasGenerated(sql, names.publication()));
    }

    @Override
    public Watch watch(Map<String, String> anchor, Supplier<Bookmark> from, List<SourceTable> known) {
        return new PostgresWatch(uri, pipeline, Anchor.of(anchor).in(uri.database()), from, known, contents());
    }

    /** The publication comes first: the slot decodes each change by the catalog of its own time. */
    @Override
    public Origin attach(Map<String, String> saved, boolean afresh) {
        Anchor was = Anchor.of(saved);
        Sql log = Sql.connectForLog(uri);
        try (Sql sql = Sql.connect(uri)) {
            Slot slot = Slot.find(sql, was.slot()).orElse(null);
            boolean makesSlot = slot == null || slot.lost();
            Anchor anchor = publish(sql, was, Lineage.of(log), was.ownsSlot() || makesSlot);
            if (makesSlot) {
                makeSlot(sql, log, anchor, slot != null);
            } else if (afresh || (anchor.ownsPublication() && !anchor.ownsSlot())) {
                Slot.skipToNow(sql, anchor.slot());
            }
            String position = Slot.find(sql, anchor.slot()).map(Slot::confirmed).orElseThrow(log.wire()::ended);
            long now = now(sql);
            Optional.ofNullable(attached).ifPresent(Sql::close);
            attached = log;
            return new Origin(new Bookmark(anchor.toMap(), position), now);
        } catch (Failure failure) {
            log.abort();
            throw failure;
        }
    }

    private Anchor publish(Sql sql, Anchor was, Lineage server, boolean ownsSlot) {
        boolean makes = Publication.find(sql, was.publication()).isEmpty();
        if (makes) {
            Publication.create(sql, was.publication(), names.comment(ownsSlot));
        }
        long oid = Publication.find(sql, was.publication()).orElseThrow().oid();
        Anchor anchor = new Anchor(
                server.system(),
                was.database(),
                was.slot(),
                ownsSlot,
                was.publication(),
                was.ownsPublication() || makes,
                oid,
                server.timelines());
        Guard.install(sql, anchor);
        Witness.install(sql, anchor, sink.isReplica());
        var unused = new Surveyor(pipeline, anchor, sink).survey(sql);
        return anchor;
    }

    private void makeSlot(Sql sql, Sql log, Anchor anchor, boolean replaces) {
        if (replaces) {
            Slot.drop(sql, anchor.slot());
        }
        try {
            Slot.create(log, anchor.slot(), names.temporary(), Failover.hasSlots(sql));
        } catch (Failure failure) {
            if (Slot.find(sql, anchor.slot())
                    .filter(slot -> slot.confirmed() != null)
                    .isEmpty()) {
                var unused = anchor.ownsPublication()
                        ? dropPublication(sql, anchor.publication())
                        : dropWitness(sql, anchor.owner());
            }
            throw failure;
        }
    }

    @Override
    public Session open(Bookmark from, List<SourceTable> known) {
        Sql log = attached == null ? Sql.connectForLog(uri) : attached;
        attached = null;
        return PostgresSession.open(uri, bulk, log, pipeline, from, known, names.temporary(), sink);
    }

    @Override
    public Borrower borrower() {
        return new PostgresBorrower(new Pool<>(() -> Sql.connect(uri)), pipeline.selection());
    }

    @Override
    public List<String> drop(@Nullable Map<String, String> saved) {
        return connected(sql -> {
            Anchor anchor = saved == null
                    ? names.anchor(sql, "", uri.database())
                    : Anchor.of(saved).in(uri.database());
            List<String> removed = new ArrayList<>();
            if (anchor.ownsSlot() && awaitFree(sql, anchor.slot())) {
                Slot.drop(sql, anchor.slot());
                removed.add("replication slot " + anchor.slot());
            }
            Set<String> publications =
                    new TreeSet<>(anchor.ownsPublication() ? List.of(anchor.publication()) : List.of());
            if (saved == null && names.temporary()) {
                // Left by runs without state that were killed.
                publications.addAll(sql.values(
                        "SELECT pubname FROM pg_publication WHERE starts_with(pubname, %s) AND pubname NOT IN (SELECT slot_name FROM pg_replication_slots)"
                                .formatted(Sql.text(names.stem()))));
            }
            publications.forEach(publication -> removed.addAll(dropPublication(sql, publication)));
            removed.addAll(dropWitness(sql, anchor.owner()));
            return removed;
        });
    }

    /** Returns whether the slot exists. The connection of a run that has just ended may hold it a moment longer. */
    private static boolean awaitFree(Sql sql, String name) {
        long began = System.nanoTime();
        Optional<Slot> slot = Slot.find(sql, name);
        for (; slot.filter(Slot::active).isPresent(); slot = Slot.find(sql, name)) {
            if (System.nanoTime() - began > SLOT_PATIENCE.toNanos()) {
                throw Failure.input(
                        "The replication slot " + name + " is in use, so the pipeline is running.", "Stop it first.");
            }
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
        return slot.isPresent();
    }

    private static List<String> dropPublication(Sql sql, String name) {
        List<String> removed = new ArrayList<>();
        if (Publication.find(sql, name).isPresent()) {
            sql.execute("DROP PUBLICATION " + Sql.name(name));
            removed.add("publication " + name);
        }
        Guard.remove(sql, name).ifPresent(trigger -> removed.add("event trigger and schema " + trigger));
        removed.addAll(dropWitness(sql, name));
        return removed;
    }

    private static List<String> dropWitness(Sql sql, String owner) {
        return Witness.remove(sql, owner).map(schema -> "event triggers and schema " + schema).stream()
                .toList();
    }

    @Override
    public void close() {
        lookups.close();
        Optional.ofNullable(attached).ifPresent(Sql::abort);
    }
}
