package dev.tidemark.spanner;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Watch;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Dictionary;
import dev.tidemark.spanner.catalog.Look;
import dev.tidemark.spanner.catalog.Surveyor;
import dev.tidemark.spanner.read.Scanner;
import dev.tidemark.spanner.read.SpannerBorrower;
import dev.tidemark.spanner.read.SpannerContents;
import dev.tidemark.spanner.wire.Errors;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.spanner.wire.SpannerUri;
import dev.tidemark.spanner.wire.Times;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.view.Contents;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One database, followed through one of its change streams. Nothing is created on it. */
final class SpannerSource implements Source {
    /** How far Spanner's clock may be behind that of another source. */
    private static final Duration SKEW = Duration.ofSeconds(10);

    private final SpannerUri uri;
    private final Pipeline pipeline;
    private final Surveyor surveyor;
    private final Service lookups;

    SpannerSource(SpannerUri uri, Pipeline pipeline, boolean forReplica) {
        if (uri.stream().isEmpty()) {
            throw Failure.input(
                    "The Spanner URI names no change stream.",
                    "Add ?stream=NAME. To make one: CREATE CHANGE STREAM NAME FOR ALL;");
        }
        this.uri = uri;
        this.pipeline = pipeline;
        this.surveyor = new Surveyor(pipeline.selection(), uri.database(), forReplica);
        this.lookups = new Service(uri);
    }

    /** The position from which a new lane reads. */
    static long startOf(SpannerUri uri, long now) {
        return uri.start().map(time -> Stamp.nanosOf(time) - 1).orElse(now);
    }

    @Override
    public String address() {
        return uri.toString();
    }

    private <T> T connected(Function<Service, T> work) {
        try (Service service = new Service(uri)) {
            return work.apply(service);
        }
    }

    @Override
    public Inspection inspect(@Nullable Bookmark saved) {
        Map<String, String> anchor =
                Map.of("database", uri.database(), "stream", uri.stream().toLowerCase(Locale.ROOT));
        if (saved != null && !saved.anchor().equals(anchor)) {
            throw Failure.input(
                    "The output belongs to another pipeline, which follows another database or change stream.",
                    "Choose another output or another --name for a replica, or correct the source.");
        }
        try {
            return connected(service -> new Inspector(service, pipeline, surveyor)
                    .inspect(anchor, saved == null ? null : saved.position()));
        } catch (Failure failure) {
            throw Errors.atStart(failure);
        }
    }

    @Override
    public List<String> fix() {
        return List.of();
    }

    /** Any number may read a stream. Epochs keep them apart. */
    @Override
    public boolean busy(Map<String, String> anchor) {
        return false;
    }

    @Override
    public Origin attach(Map<String, String> anchor, boolean afresh) {
        return attach(anchor, Catalog.EMPTY, !afresh);
    }

    @Override
    public Origin reattach(Bookmark lost) {
        return attach(lost.anchor(), Catalog.decode(requireNonNull(lost.catalog())), false);
    }

    private Origin attach(Map<String, String> anchor, Catalog known, boolean first) {
        Look look = connected(service -> new Dictionary(service).look(Service.STRONG));
        long start = first ? startOf(uri, look.time()) : look.time();
        return new Origin(
                new Bookmark(anchor, Long.toString(start), known.after(look).encode()), start);
    }

    @Override
    public Origin notBefore(Origin origin, long clock) {
        if (origin.nanos() >= clock) {
            return origin;
        }
        if (clock - origin.nanos() > SKEW.toNanos()) {
            throw Failure.input(
                    "The output is resolved to " + Times.text(clock) + ", and " + uri + " would start before that.",
                    "Leave start_time out, and check the clocks of the other sources.");
        }
        LockSupport.parkNanos(clock - origin.nanos());
        return notBefore(
                attach(
                        origin.bookmark().anchor(),
                        Catalog.decode(requireNonNull(origin.bookmark().catalog())),
                        false),
                clock);
    }

    @Override
    public Session open(Bookmark from, List<SourceTable> known) {
        return SpannerSession.open(uri, pipeline, surveyor, from, known, false);
    }

    @Override
    public Watch watch(Map<String, String> anchor, Supplier<Bookmark> from, List<SourceTable> known) {
        return SpannerSession.open(uri, pipeline, surveyor, from.get(), known, true);
    }

    /** A partition takes 20 readers. The lane and the command are two, and the next epoch may overlap with the last. */
    @Override
    public int mostWatches() {
        return 16;
    }

    @Override
    public Borrower borrower() {
        return new SpannerBorrower(new Service(uri));
    }

    @Override
    public Contents contents() {
        return new SpannerContents(new Service(uri), pipeline.selection(), Catalog::of, Service.STRONG);
    }

    /** A strong read sees every commit. */
    @Override
    public Set<List<String>> holds(TableName name, List<List<String>> keys, boolean exactly) {
        Look look = new Dictionary(lookups).look(Service.STRONG);
        return look.tables().stream()
                .filter(table -> table.name().equals(name))
                .flatMap(table -> new Scanner(lookups, table, look.time()).present(keys).stream())
                .collect(toSet());
    }

    @Override
    public void close() {
        lookups.close();
    }
}
