package dev.tidemark.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.copy.XidSnapshot;
import dev.tidemark.postgres.log.Alterations;
import dev.tidemark.postgres.log.Barriers;
import dev.tidemark.postgres.log.Decoder;
import dev.tidemark.postgres.log.Layouts;
import dev.tidemark.postgres.log.LogReader;
import dev.tidemark.postgres.log.SlotMover;
import dev.tidemark.postgres.log.Tap;
import dev.tidemark.postgres.view.PostgresContents;
import dev.tidemark.postgres.view.PostgresView;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Schema;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Watch;
import dev.tidemark.task.Pool;
import dev.tidemark.view.Contents;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/** Reads a lane's log through a temporary copy of its slot. */
final class PostgresWatch implements Watch {
    private final Pool<Sql> pool;
    private final PostgresContents contents;
    private final Barriers barriers = new Barriers();
    private final LogReader stream;

    /** Takes over the contents. */
    PostgresWatch(
            PostgresUri uri,
            Pipeline pipeline,
            Anchor anchor,
            Supplier<Source.Bookmark> from,
            List<SourceTable> known,
            PostgresContents contents) {
        this.pool = new Pool<>(() -> Sql.connect(uri));
        this.contents = contents;
        Sql log = Sql.connectForLog(uri);
        try {
            Lineage server = Lineage.of(log);
            String slot = "tidemark_verify_" + Digest.of(UUID.randomUUID().toString(), 16);
            // The lane's slot never passes what its output has, so the copy begins early enough.
            Optional<Failure> refusal = Slot.copy(log, anchor.slot(), slot);
            Source.Bookmark start = from.get();
            String position = requireNonNull(start.position());
            pool.with(sql -> Gap.find(
                            sql,
                            server,
                            Anchor.of(start.anchor()),
                            refusal.isPresent() ? anchor.slot() : slot,
                            position,
                            false))
                    .ifPresent(gap -> {
                        throw new Failure(Failure.Kind.GAP, gap.cause(), gap.remedy(), null);
                    });
            refusal.ifPresent(failure -> {
                throw failure;
            });
            Layouts layouts = new Layouts(
                    pool,
                    new Shapes(
                            pipeline.selection(),
                            pool.with(sql -> Publication.hasGenerated(sql, anchor.publication()))),
                    known);
            String signature = pool.with(sql -> {
                        awaitStandbys(sql);
                        return Witness.find(sql, anchor.owner());
                    })
                    .map(Witness::signature)
                    .orElse(null);
            Decoder decoder =
                    new Decoder(layouts, barriers, new Alterations(signature, layouts, false), true, RawText.NONE);
            stream = new LogReader(
                    log,
                    new LogReader.Bulk(() -> Sql.connect(uri), true),
                    new Tap(slot, anchor.publication(), decoder),
                    position,
                    at -> {},
                    new SlotMover(pool, () -> server.connect(uri), slot));
        } catch (Failure failure) {
            log.abort();
            pool.close();
            contents.close();
            throw failure;
        }
    }

    /** A commit that waits for a synchronous standby may be in the output already, and not yet visible here. */
    private static void awaitStandbys(Sql sql) {
        String waiting = """
                SELECT backend_xid::text FROM pg_stat_activity
                WHERE backend_xid IS NOT NULL AND datname = current_database()
                  AND (wait_event = 'SyncRep' OR state IS NULL AND current_setting('synchronous_standby_names') <> '')""";
        String now = sql.values(waiting).stream().map(Sql::text).collect(joining(","));
        if (!now.isEmpty()) {
            sql.await("NOT EXISTS (" + waiting + " AND backend_xid::text IN (" + now + "))");
        }
    }

    @Override
    public LogBatch next() {
        return stream.next();
    }

    @Override
    public void place(Barrier barrier) {
        var unused = pool.with(sql -> sql.value(barriers.statement(barrier)));
    }

    @Override
    public void confirm(String position) {
        stream.confirm(position);
    }

    @Override
    public Contents contents() {
        return contents;
    }

    @Override
    public Snapshot visible() {
        return pool.with(XidSnapshot::take);
    }

    @Override
    public Sight look(Schema table) {
        PostgresView view = contents.view(1);
        return new Sight(view, view.snapshot());
    }

    @Override
    public void close() {
        stream.close();
        pool.close();
        contents.close();
    }
}
