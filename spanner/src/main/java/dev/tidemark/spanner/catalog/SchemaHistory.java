package dev.tidemark.spanner.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.api.gax.rpc.StatusCode;
import com.google.spanner.v1.KeySet;
import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Column;
import dev.tidemark.row.TableName;
import dev.tidemark.spanner.wire.Errors;
import dev.tidemark.spanner.wire.Service;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;

/**
 * The schema changes that a stream does not tell of, each at its time. They come from the database's statements, and
 * from a look at the tables after each. Where the statements are unknown, every table is in doubt. One thread uses it.
 */
public final class SchemaHistory {
    /** A reader that is far behind looks so often, while Spanner has the old versions. */
    private static final long LONGEST_PAUSE = Duration.ofMinutes(1).toNanos();

    private final Service service;
    private final Dictionary dictionary;
    private final Pipeline pipeline;
    private final Surveyor surveyor;
    private final Queue<Step> steps = new ArrayDeque<>();

    /** As the last step leaves it. */
    private Catalog latest;

    /** Every step up to this time has been found. */
    private long known;

    private long lookedAt = System.nanoTime() - Duration.ofHours(1).toNanos();

    /**
     * From a time on, records are to be read with a catalog. That may be of a later time, if none between will do.
     *
     * @param unlogged the ids of the tables that may have changed in ways that no record tells
     */
    public record Step(long time, Catalog catalog, Set<String> unlogged) {}

    /** The catalog is that of the position, or later. */
    public SchemaHistory(
            Service service,
            Dictionary dictionary,
            Pipeline pipeline,
            Surveyor surveyor,
            Catalog catalog,
            long position) {
        this.service = service;
        this.dictionary = dictionary;
        this.pipeline = pipeline;
        this.surveyor = surveyor;
        this.latest = catalog;
        this.known = Math.max(position, catalog.since());
    }

    /** Finds the steps up to a time that has passed. False if it is too soon to look again. */
    public boolean reach(long time) {
        long pause = time > known ? service.uri.heartbeat().toNanos() / 2 : LONGEST_PAUSE;
        if (System.nanoTime() - lookedAt >= pause) {
            lookedAt = System.nanoTime();
            extend();
        }
        return time <= known;
    }

    /** Whether no step up to a time is left to be found or taken. */
    public boolean isSteady(long time) {
        return time <= known && (steps.isEmpty() || steps.element().time() > time);
    }

    public Step take() {
        return steps.remove();
    }

    private void extend() {
        Look now = dictionary.look(Service.STRONG);
        dictionary
                .options()
                .obstacles(service.uri, pipeline, surveyor.forReplica())
                .forEach(obstacle -> {
                    throw obstacle.asFailure();
                });
        OptionalLong effective = dictionary.effective(now.time());
        if (effective.isEmpty()
                || effective.getAsLong() > known
                || !latest.after(now).equals(latest)) {
            requireRights(now);
            Optional<List<Statement>> statements = Statement.since(service, known);
            if (statements.isEmpty()
                    && effective.isEmpty()
                    && Statement.since(service, now.time()).isEmpty()) {
                throw Statement.unlisted(true).asFailure();
            }
            follow(statements, now);
        }
        known = now.time();
    }

    private void follow(Optional<List<Statement>> statements, Look now) {
        NavigableMap<Long, List<Statement>> commits =
                statements.orElse(List.of()).stream().collect(groupingBy(Statement::time, TreeMap::new, toList()));
        Ddl ddl = new Ddl(service.uri, dictionary.postgres, latest);
        long from = known + 1;
        boolean waiting = false;
        for (Map.Entry<Long, List<Statement>> commit :
                commits.headMap(now.time(), true).entrySet()) {
            from = waiting ? from : commit.getKey();
            commit.getValue().forEach(ddl::apply);
            Optional<Look> then = ddl.isInterrupted() ? Optional.empty() : dictionary.earlier(commit.getKey());
            then.ifPresentOrElse(ddl::see, ddl::miss);
            waiting = then.isEmpty() || hasNewObstacle(ddl.catalog());
            if (!waiting) {
                add(from, ddl);
                ddl = new Ddl(service.uri, dictionary.postgres, latest);
            }
        }
        commits.getOrDefault(Statement.PENDING, List.of()).forEach(ddl::apply);
        if (statements.isEmpty()) {
            ddl.doubtAll();
        }
        ddl.see(now);
        add(from, ddl);
    }

    /** It would stop every run at this place, though a later statement may have removed it. */
    private boolean hasNewObstacle(Catalog catalog) {
        return !surveyor.waiting(latest)
                .keySet()
                .containsAll(surveyor.waiting(catalog).keySet());
    }

    private void add(long time, Ddl ddl) {
        Set<String> unlogged = surveyor.carried(latest).stream()
                .map(Relation::id)
                .filter(ddl.unlogged()::contains)
                .collect(toSet());
        if (!unlogged.isEmpty() || !ddl.catalog().tables().equals(latest.tables())) {
            latest = ddl.catalog().succeeding(latest);
            steps.add(new Step(time, latest, unlogged));
        }
    }

    /** A look does not show what the role may no longer read. Only a read tells that from a drop. */
    private void requireRights(Look now) {
        if (service.uri.parts().get("role").isEmpty()) {
            return;
        }
        Map<TableName, Relation> seen = Catalog.of(now).byName();
        for (Relation table : surveyor.carried(latest)) {
            Relation present = seen.get(table.name());
            List<String> gone = present == null
                    ? table.key()
                    : table.schema(surveyor.selection()).columns().stream()
                            .map(Column::name)
                            .filter(column -> present.field(column).isEmpty())
                            .toList();
            gone.forEach(column -> tryToRead(table, column, now.time()));
        }
    }

    private void tryToRead(Relation table, String column, long time) {
        try {
            KeySet all = KeySet.newBuilder().setAll(true).build();
            service.read(table.qualified(), List.of(column), all, 1, time, (types, row) -> false);
        } catch (Failure failure) {
            if (failure.kind() == Failure.Kind.PASSING || Errors.code(failure) == StatusCode.Code.PERMISSION_DENIED) {
                throw failure;
            }
        }
    }
}
