package dev.tidemark.mysql;

import static java.util.Objects.requireNonNull;

import dev.tidemark.cutover.Primary;
import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Catalog;
import dev.tidemark.mysql.catalog.Description;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.copy.Lookup;
import dev.tidemark.mysql.copy.MysqlBorrower;
import dev.tidemark.mysql.cutover.MysqlPrimary;
import dev.tidemark.mysql.log.Continuity;
import dev.tidemark.mysql.log.LogReader;
import dev.tidemark.mysql.log.Position;
import dev.tidemark.mysql.view.MysqlContents;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Digest;
import dev.tidemark.row.TableName;
import dev.tidemark.source.Borrower;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Watch;
import dev.tidemark.structure.Definitions;
import dev.tidemark.task.Pool;
import dev.tidemark.view.Contents;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One server, or one of its databases, followed through its binlog. Nothing is created on it. */
final class MysqlSource implements Source {
    private static final int ATTACH_ATTEMPTS = 20;

    private final MysqlUri uri;
    private final Pipeline pipeline;
    private final SourceConnector.Use use;
    private final Pool<Sql> lookups;

    MysqlSource(MysqlUri uri, Pipeline pipeline, SourceConnector.Use use) {
        this.uri = uri;
        this.pipeline = pipeline;
        this.use = use;
        this.lookups = new Pool<>(() -> Sql.connectToRead(uri));
    }

    @Override
    public String address() {
        return uri.toString();
    }

    private <T> T connected(Function<Pool<Sql>, T> work) {
        try (Pool<Sql> pool = new Pool<>(() -> Sql.connectToRead(uri))) {
            return work.apply(pool);
        }
    }

    @Override
    public Inspection inspect(@Nullable Bookmark saved) {
        String token = Digest.of(
                use.temporary() ? UUID.randomUUID().toString() : use.owner() + "\0" + pipeline.get(Option.NAME), 16);
        Anchor anchor =
                saved == null ? new Anchor("", "", uri.database().orElse(""), token) : Anchor.of(saved.anchor());
        if (!anchor.database().equals(uri.database().orElse(""))) {
            throw Failure.input(
                    "The output belongs to another pipeline, which follows "
                            + (anchor.database().isEmpty()
                                    ? "a whole server."
                                    : "the database " + anchor.database() + "."),
                    "Choose another output or another --name for a replica, or correct the source.");
        }
        return connected(pool -> new Inspector(uri, pipeline, pool, use.replica() != null).inspect(anchor, saved));
    }

    @Override
    public List<String> fix() {
        return connected(pool -> pool.with(Settings::fix));
    }

    @Override
    public boolean busy(Map<String, String> anchor) {
        return connected(pool ->
                pool.with(sql -> sql.holds("IS_USED_LOCK(" + Anchor.of(anchor).lock() + ") IS NOT NULL")));
    }

    @Override
    public Origin attach(Map<String, String> anchor, boolean afresh) {
        return attach(anchor, Catalog.EMPTY);
    }

    /** Tables and columns keep their ids, by which the output knows them. */
    @Override
    public Origin reattach(Bookmark lost) {
        return attach(lost.anchor(), Catalog.decode(requireNonNull(lost.catalog())));
    }

    /** The catalog holds for the position if it is the same before and after. */
    private Origin attach(Map<String, String> anchor, Catalog known) {
        return connected(pool -> {
            Dictionary dictionary = new Dictionary(pool, uri.database(), pipeline.selection());
            Catalog catalog = known.confirmed(dictionary);
            for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
                long now = pool.with(LogReader::now);
                String position = pool.with(Position::current);
                Catalog after = catalog.confirmed(dictionary);
                if (after.edition() == catalog.edition()) {
                    return new Origin(
                            new Bookmark(
                                    Anchor.of(anchor)
                                            .on(dictionary.scope.server())
                                            .toMap(),
                                    pool.with(sql -> Continuity.check(
                                                    position,
                                                    sql,
                                                    () -> Sql.connectToRead(uri),
                                                    Anchor.of(anchor).serverId() + 3))
                                            .toString(),
                                    after.encode()),
                            now);
                }
                catalog = after;
            }
            throw Failure.passing(
                    "The tables of " + uri + " keep changing while they are listed.",
                    "Leave short-lived tables out with `exclude_tables`.");
        });
    }

    @Override
    public Session open(Bookmark from, List<SourceTable> known) {
        return MysqlSession.open(uri, pipeline, from, use.replica() != null, false);
    }

    @Override
    public Borrower borrower() {
        return new MysqlBorrower(new Pool<>(MysqlSession.toOneServer(uri)), pipeline.selection());
    }

    @Override
    public Contents contents() {
        return MysqlContents.of(uri, pipeline.selection(), MysqlContents.STATELESS);
    }

    /** Under a server id of its own, since the server ends a connection whose id another takes. */
    @Override
    public Watch watch(Map<String, String> anchor, Supplier<Bookmark> from, List<SourceTable> known) {
        Bookmark start = from.get();
        Anchor lane = Anchor.of(start.anchor());
        Anchor own = new Anchor(
                lane.product(),
                lane.server(),
                lane.database(),
                Digest.of(UUID.randomUUID().toString(), 16));
        return MysqlSession.open(
                uri,
                pipeline,
                new Bookmark(own.toMap(), start.position(), start.catalog()),
                use.replica() != null,
                true);
    }

    @Override
    public Set<List<String>> holds(TableName table, List<List<String>> keys, boolean exactly) {
        return new Dictionary(lookups, uri.database(), pipeline.selection())
                .read(table, 0)
                .map(found -> lookups.with(sql -> Lookup.of(sql, found, keys, exactly)))
                .orElse(Set.of());
    }

    @Override
    public Optional<Definitions> definitions(Bookmark lane) {
        Dictionary dictionary = new Dictionary(lookups, uri.database(), pipeline.selection());
        return Optional.ofNullable(lane.catalog())
                .map(saved -> Description.of(Catalog.decode(saved).confirmed(dictionary), dictionary.scope, pipeline));
    }

    @Override
    public Optional<Primary> primary() {
        return Optional.of(new MysqlPrimary(lookups, uri, pipeline, use.owner()));
    }

    @Override
    public void close() {
        lookups.close();
    }
}
