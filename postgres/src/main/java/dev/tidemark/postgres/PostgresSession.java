package dev.tidemark.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Catalog;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.catalog.SinkKind;
import dev.tidemark.postgres.copy.PostgresReader;
import dev.tidemark.postgres.log.Alterations;
import dev.tidemark.postgres.log.Barriers;
import dev.tidemark.postgres.log.Decoder;
import dev.tidemark.postgres.log.Layouts;
import dev.tidemark.postgres.log.LogReader;
import dev.tidemark.postgres.log.SlotMover;
import dev.tidemark.postgres.log.Tap;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Schema;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.source.TableReader;
import dev.tidemark.structure.Outline;
import dev.tidemark.task.Pool;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A replication connection, and a pool of ordinary ones beside it. */
final class PostgresSession implements Session {
    private final Pool<Sql> pool;
    private final LogReader log;
    private final Barriers barriers;
    private final Surveyor surveyor;
    private final Shapes shapes;
    private final Anchor anchor;
    private final Decoder decoder;
    private final RawText text;
    private Set<String> types = Set.of();

    private PostgresSession(
            Pool<Sql> pool,
            LogReader log,
            Barriers barriers,
            Surveyor surveyor,
            Shapes shapes,
            Anchor anchor,
            Decoder decoder,
            RawText text) {
        this.decoder = decoder;
        this.text = text;
        this.pool = pool;
        this.log = log;
        this.barriers = barriers;
        this.surveyor = surveyor;
        this.shapes = shapes;
        this.anchor = anchor;
    }

    /** Takes over the replication connection. */
    static Session open(
            PostgresUri uri,
            LogReader.Bulk bulk,
            Sql log,
            Pipeline pipeline,
            Source.Bookmark from,
            List<SourceTable> known,
            boolean temporary,
            SinkKind sink) {
        Pool<Sql> pool = new Pool<>(() -> Sql.connect(uri));
        Anchor anchor = Anchor.of(from.anchor());
        String position = requireNonNull(from.position());

        try {
            // Its promotion would begin a timeline that the anchor lacks.
            if (log.holds("pg_is_in_recovery()")) {
                throw Failure.passing("The source is a standby.", "Start the primary, or promote a standby.");
            }
            Lineage server = Lineage.of(log);
            Consumer<String> refuseGap = at -> pool.with(sql -> Gap.find(sql, server, anchor, at, temporary))
                    .ifPresent(gap -> {
                        throw new Failure(Failure.Kind.GAP, gap.cause(), gap.remedy(), null);
                    });
            refuseGap.accept(position);
            boolean generated = pool.with(sql -> Publication.find(sql, anchor.publication()))
                    .filter(Publication::generated)
                    .isPresent();
            Shapes shapes = new Shapes(pipeline.selection(), generated);
            Barriers barriers = new Barriers();
            Layouts layouts = new Layouts(pool, shapes, known);
            Optional<Witness> witness = pool.with(sql -> {
                Guard.install(sql, anchor);
                Witness.install(sql, anchor, sink.isReplica());
                return Witness.find(sql, anchor.owner());
            });
            Alterations alterations = new Alterations(
                    witness.map(Witness::signature).orElse(null), layouts, sink.sharesTypes(pipeline.selection()));
            RawText text = RawText.of(log, sink);
            Decoder decoder = new Decoder(layouts, barriers, alterations, sink.isReplica(), text);
            LogReader reader = new LogReader(
                    log,
                    bulk,
                    new Tap(anchor.slot(), anchor.publication(), decoder),
                    position,
                    refuseGap,
                    new SlotMover(pool, () -> server.connect(uri), anchor.slot()));
            return new PostgresSession(
                    pool,
                    reader,
                    barriers,
                    new Surveyor(pipeline, anchor, sink),
                    shapes,
                    anchor.on(server),
                    decoder,
                    text);
        } catch (Failure failure) {
            log.abort();
            pool.close();
            throw failure;
        }
    }

    @Override
    public LogBatch next() {
        return log.next();
    }

    /** One at a time, so that barriers take one connection. */
    @Override
    public synchronized void place(Barrier barrier) {
        var unused = pool.with(sql -> sql.value(barriers.statement(barrier)));
    }

    @Override
    public Survey survey() {
        pool.shrink();
        Survey survey = pool.with(surveyor::survey);
        Set<String> found = survey.tables().stream()
                .map(table -> requireNonNull(table.shape().values()).types())
                .collect(toSet());
        if (!found.equals(types)) {
            types = found;
            decoder.forgetTypes();
        }
        return survey;
    }

    @Override
    public Optional<Outline> outline() {
        return pool.with(surveyor::outline);
    }

    @Override
    public Schema describe(SourceTable table) {
        long oid = Long.parseLong(table.id());
        return pool.with(sql -> {
            Catalog catalog = Catalog.above(sql, oid);
            return catalog.find(oid)
                    .filter(relation -> relation.name().equals(table.name()))
                    .map(relation -> shapes.current(sql, catalog, relation))
                    .orElseGet(() -> new Schema(table.name(), table.id(), null, List.of(), List.of()));
        });
    }

    @Override
    public Optional<TableReader> reader(SourceTable table) {
        return PostgresReader.open(pool, shapes, text, table);
    }

    @Override
    public Optional<Map<String, String>> anchor() {
        return Optional.of(anchor.toMap());
    }

    @Override
    public void confirm(String position) {
        log.confirm(position);
    }

    @Override
    public void close() {
        log.close();
        pool.close();
    }
}
