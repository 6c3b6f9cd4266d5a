package dev.tidemark.spanner;

import static java.util.Objects.requireNonNull;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Schema;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Session;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.source.TableReader;
import dev.tidemark.source.Watch;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Dictionary;
import dev.tidemark.spanner.catalog.Relation;
import dev.tidemark.spanner.catalog.SchemaHistory;
import dev.tidemark.spanner.catalog.Surveyor;
import dev.tidemark.spanner.read.RangeReader;
import dev.tidemark.spanner.read.SpannerContents;
import dev.tidemark.spanner.read.SpannerView;
import dev.tidemark.spanner.stream.ChangeLog;
import dev.tidemark.spanner.stream.Queries;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.spanner.wire.SpannerUri;
import dev.tidemark.structure.Outline;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The queries of a change stream, and the reads beside them. */
final class SpannerSession implements Session, Watch {
    /** Half of the shortest time for which a database keeps old versions. */
    private static final long STALEST = Duration.ofMinutes(30).toNanos();

    private final Service service;
    private final Surveyor surveyor;
    private final ChangeLog log;
    private final Survey first;
    private final boolean watches;

    /** No read and no barrier is earlier. It starts after all that earlier epochs have published (P1). */
    private final AtomicLong floor;

    private SpannerSession(
            Service service,
            Pipeline pipeline,
            Surveyor surveyor,
            Source.Bookmark from,
            List<SourceTable> known,
            boolean watches) {
        Catalog catalog = surveyor.resume(Catalog.decode(requireNonNull(from.catalog())), known);
        this.service = service;
        this.surveyor = surveyor;
        this.watches = watches;
        this.first = surveyor.survey(catalog);
        this.floor = new AtomicLong(service.now());
        Dictionary dictionary = new Dictionary(service);
        Queries queries = new Queries(service, dictionary.options());
        long position = Long.parseLong(requireNonNull(from.position()));
        queries.probe(position);
        SchemaHistory history = new SchemaHistory(service, dictionary, pipeline, surveyor, catalog, position);
        this.log = new ChangeLog(queries, history, surveyor, position, catalog, pipeline.laneMemory() / 16);
    }

    static SpannerSession open(
            SpannerUri uri,
            Pipeline pipeline,
            Surveyor surveyor,
            Source.Bookmark from,
            List<SourceTable> known,
            boolean watches) {
        Service service = new Service(uri);
        try {
            return new SpannerSession(service, pipeline, surveyor, from, known, watches);
        } catch (RuntimeException e) {
            service.close();
            throw e;
        }
    }

    @Override
    public LogBatch next() {
        return log.next();
    }

    @Override
    public boolean keepsTime() {
        return true;
    }

    /** Rows are read where the log stands, so that their barrier need not wait for the partitions' next heartbeats. */
    private long readTime() {
        return floor.accumulateAndGet(Math.max(log.passed(), log.catalog().since()), Math::max);
    }

    @Override
    public void place(Barrier barrier) {
        long time = watches || barrier.purpose() == Barrier.Purpose.HEARTBEAT ? service.now() : readTime();
        floor.accumulateAndGet(time - STALEST, Math::max);
        log.place(barrier, time);
    }

    @Override
    public Survey survey() {
        return first;
    }

    /** Its surveys hold the definitions. */
    @Override
    public Optional<Outline> outline() {
        return Optional.empty();
    }

    private Optional<Relation> find(SourceTable surveyed) {
        return log.catalog().tables().stream()
                .filter(table -> table.id().equals(surveyed.id())
                        && table.obstacle(surveyor.selection()).isEmpty())
                .findFirst();
    }

    @Override
    public Schema describe(SourceTable surveyed) {
        return find(surveyed)
                .map(table -> table.schema(surveyor.selection()))
                .orElseGet(() -> new Schema(surveyed.name(), surveyed.id(), null, List.of(), List.of()));
    }

    @Override
    public Optional<TableReader> reader(SourceTable surveyed) {
        return find(surveyed)
                .map(table -> new RangeReader(service, table, table.schema(surveyor.selection()), this::readTime));
    }

    @Override
    public SpannerContents contents() {
        return new SpannerContents(
                service, surveyor.selection(), look -> log.catalog().after(look), Service.STRONG);
    }

    @Override
    public Snapshot visible() {
        return RangeReader.upTo(log.passed());
    }

    @Override
    public Sight look(Schema table) {
        SpannerView view = contents().view(1);
        return new Sight(view, RangeReader.upTo(view.nanos()));
    }

    /** A stream keeps its records by its own rules, whoever reads it. */
    @Override
    public void confirm(String position) {}

    @Override
    public void close() {
        log.close();
        service.close();
    }
}
