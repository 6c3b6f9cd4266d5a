package dev.tidemark.mysql.view;

import static java.util.stream.Collectors.joining;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.copy.LockQueue;
import dev.tidemark.mysql.copy.Snapshots;
import dev.tidemark.mysql.log.LogReader;
import dev.tidemark.mysql.value.Family;
import dev.tidemark.mysql.value.Selected;
import dev.tidemark.mysql.value.Unreadable;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Range;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.view.Readers;
import dev.tidemark.view.Share;
import dev.tidemark.view.View;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads under one snapshot. Each statement runs under a savepoint, and rolling back to that releases its lock (P9). */
final class MysqlView implements View {
    private static final int LOCK_ATTEMPTS = 60;

    /** Integer keys that are spread no more thinly than this are divided by arithmetic. */
    private static final int SPARSEST = 8;

    private final MysqlContents contents;
    private final Dictionary dictionary;
    private final Readers<Sql> readers;
    private final Stamp time;
    private final boolean releases;

    /** The tables that are still locked, where the server releases no lock before the read's end. */
    private final Set<Relation> held = ConcurrentHashMap.newKeySet();

    private final LockQueue queue;
    private final Map<TableName, Optional<Relation>> found = new ConcurrentHashMap<>();

    MysqlView(MysqlContents contents, Readers<Sql> readers) {
        this.contents = contents;
        this.dictionary = contents.dictionary;
        this.readers = readers;
        this.queue = new LockQueue(contents.pool);
        this.releases = readers.with(Snapshots::releasesLocks);
        this.time = Stamp.resolved(readers.with(LogReader::now));
    }

    @Override
    public Stamp time() {
        return time;
    }

    @Override
    public List<Schema> tables() {
        Map<TableName, Long> listed = dictionary.list();
        return listed.keySet().stream()
                .filter(name -> dictionary.scope.chooses(name, listed::containsKey))
                .flatMap(name -> describe(name).stream())
                .toList();
    }

    private Optional<Relation> find(TableName name) {
        Optional<Relation> table = found.computeIfAbsent(name, unused -> dictionary.read(name, 0));
        table.map(Relation::obstacle).ifPresent(obstacle -> {
            throw obstacle.asFailure();
        });
        return table;
    }

    private Relation require(Schema table) {
        return find(table.name()).orElseThrow(() -> View.changed(table.name()));
    }

    private List<Field> fields(Schema table) {
        Relation relation = require(table);
        return table.columns().stream()
                .map(column -> relation.field(column.name()).orElseThrow(() -> View.changed(table.name())))
                .toList();
    }

    @Override
    public Optional<Schema> describe(TableName name) {
        return find(name).map(table -> table.schema(dictionary.scope.selection()));
    }

    @Override
    public long estimate(Schema table) {
        return Long.parseLong(contents.pool.with(sql -> sql.value(
                "SELECT COALESCE(MAX(table_rows), 0) FROM information_schema.tables WHERE table_schema = %s AND table_name = %s"
                        .formatted(
                                Sql.text(table.name().schema()),
                                Sql.text(table.name().table())))));
    }

    @Override
    public List<String> bounds(Schema table, long rows) {
        Field first = fields(table).get(table.key().get(0));
        // Labels are ordered by their numbers, and compared as text.
        if (!Range.divides(first.column())
                || Set.of(Family.ENUM, Family.SET, Family.BIT)
                        .contains(first.type().family())) {
            return List.of();
        }
        return (first.type().family() == Family.INTEGER ? evenly(table, first, rows) : Optional.<List<String>>empty())
                .orElseGet(() -> walk(table, first, rows));
    }

    private Optional<List<String>> evenly(Schema table, Field first, long rows) {
        List<BigInteger> ends = locked(
                        table,
                        sql -> sql.query("SELECT COALESCE(MIN(%1$s), 0), COALESCE(MAX(%1$s), 0) FROM %2$s"
                                .formatted(Sql.name(first.name()), Sql.name(table.name()))))
                .get(0)
                .stream()
                .map(BigInteger::new)
                .toList();
        BigInteger width = ends.get(1).subtract(ends.get(0));
        long estimate = estimate(table);
        if (width.compareTo(BigInteger.valueOf(SPARSEST * estimate)) > 0) {
            return Optional.empty();
        }
        long pieces = 1 + estimate / rows;
        return Optional.of(LongStream.range(1, pieces)
                .mapToObj(piece -> ends.get(0)
                        .add(width.multiply(BigInteger.valueOf(piece)).divide(BigInteger.valueOf(pieces)))
                        .toString())
                .distinct()
                .toList());
    }

    private List<String> walk(Schema table, Field first, long rows) {
        List<String> bounds = new ArrayList<>();
        for (int known = -1; known < bounds.size(); ) {
            known = bounds.size();
            Range rest =
                    Range.between(bounds.subList(Math.max(0, known - 1), known)).get(Math.min(1, known));
            select(
                    table,
                    List.of(first),
                    Conditions.of(table, fields(table), rest, null) + " ORDER BY " + Sql.name(first.name())
                            + " LIMIT 1 OFFSET " + rows,
                    row -> {
                        if (row.length(0) >= 0 && !rest.after().equals(row.text(List.of(0)))) {
                            bounds.addAll(row.text(List.of(0)));
                        }
                    });
        }
        return bounds;
    }

    @Override
    public void scan(Schema table, Range range, @Nullable Share share, Consumer<Tuple> rows) {
        select(table, fields(table), Conditions.of(table, fields(table), range, share), rows);
    }

    private void select(Schema table, List<Field> fields, String clauses, Consumer<Tuple> rows) {
        List<Selected> columns = fields.stream()
                .map(field ->
                        Selected.of(field.name(), field.type(), dictionary.charsets.transcoder(field.collation())))
                .toList();
        String query = columns.stream()
                .map(Selected::expression)
                .collect(joining(", ", "SELECT ", " FROM " + Sql.name(table.name()) + " WHERE " + clauses));
        Relation relation = require(table);
        var unused = locked(table, sql -> {
            Bytes packed = new Bytes(256);
            Tuple tuple = new Tuple();
            LockQueue own = new LockQueue(contents.pool);
            long count = 0;
            sql.open(query);
            for (Cursor row = sql.nextRow(); row != null; row = sql.nextRow()) {
                packed.truncate(0);
                Selected.pack(row, columns, packed);
                rows.accept(tuple.wrap(packed.array(), 0, columns.size()));
                // A table that cannot be divided takes one long statement.
                if (++count % LockQueue.ROWS_BETWEEN_LOOKS == 0) {
                    giveWay(releases ? own : queue, releases ? List.of(relation) : held);
                }
            }
            return count;
        });
    }

    /** Fails if a statement waits for one of some tables. */
    private static void giveWay(LockQueue queue, Collection<Relation> tables) {
        queue.awaited(tables).ifPresent(table -> {
            throw View.changed(table.name());
        });
    }

    /** The timeouts end the session of a client that freezes while it has the lock. */
    private <T> T locked(Schema table, Function<Sql, T> work) {
        Relation relation = require(table);
        return readers.with(sql -> {
            giveWay(queue, held);
            if (!releases) {
                held.add(relation);
            }
            sql.execute("SAVEPOINT reading");
            sql.impatient(true);
            for (int attempt = 1; ; attempt++) {
                try {
                    T result = work.apply(sql);
                    // A table without snapshots is read under a lock, in no transaction.
                    var unused = sql.attempt("ROLLBACK TO reading");
                    sql.impatient(!releases || !relation.hasSnapshots());
                    return result;
                } catch (Unreadable e) {
                    throw e.inRowOf(table.name());
                } catch (Failure failure) {
                    if (attempt == LOCK_ATTEMPTS || ServerError.code(failure) != ServerError.LOCK_TIMEOUT) {
                        throw ServerError.isGone(failure) ? View.changed(table.name()) : failure;
                    }
                }
            }
        });
    }

    @Override
    public boolean isSteady(Schema table) {
        return require(table).hasSnapshots();
    }

    @Override
    public StateStore state() {
        return readers.with(contents.state);
    }

    @Override
    public void close() {
        readers.close(sql -> {
            sql.execute("ROLLBACK");
            sql.execute("UNLOCK TABLES");
            sql.impatient(false);
        });
    }
}
