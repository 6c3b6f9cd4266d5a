package dev.tidemark.postgres.view;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.catalog.Catalog;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.catalog.Relation;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.Schema;
import dev.tidemark.state.MemoryStateStore;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Pool;
import dev.tidemark.view.Readers;
import dev.tidemark.view.Shareable;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One database's tables. */
public final class PostgresContents implements Shareable {
    final Pool<Sql> pool;
    final Selection selection;
    final Function<Sql, StateStore> state;

    /** Tells a table's columns and key. */
    final Describer describer;

    /** Which of a table's columns count, and which are its key. */
    public interface Describer {
        Schema describe(Sql sql, Catalog catalog, Relation table);
    }

    private PostgresContents(
            PostgresUri uri, Selection selection, Describer describer, Function<Sql, StateStore> state) {
        this.pool = new Pool<>(() -> Sql.connect(uri));
        this.selection = selection;
        this.describer = describer;
        this.state = state;
    }

    /** With the columns that a log carries, which has stored generated ones if {@code generated} says so. */
    public static PostgresContents ofSource(PostgresUri uri, Selection selection, Predicate<Sql> generated) {
        Map<Boolean, Shapes> shapes = new ConcurrentHashMap<>();
        return new PostgresContents(
                uri,
                selection,
                (sql, catalog, table) -> shapes.computeIfAbsent(
                                true, once -> new Shapes(selection, generated.test(sql)))
                        .current(sql, catalog, table),
                sql -> new MemoryStateStore());
    }

    /** With all columns, and any unique index for a key. */
    public static PostgresContents ofReplica(PostgresUri uri, String pipeline) {
        return new PostgresContents(
                uri,
                Selection.EVERYTHING,
                (sql, catalog, table) -> Existing.of(sql, table.name())
                        .orElseThrow(() -> View.changed(table.name()))
                        .schema(sql),
                sql -> StateTable.on(sql, uri, pipeline));
    }

    @Override
    public PostgresView view(int workers) {
        return open(null, workers);
    }

    @Override
    public String share(View view) {
        return ((PostgresView) view).export();
    }

    @Override
    public View join(String shared, int workers) {
        return open(shared, workers);
    }

    private PostgresView open(@Nullable String shared, int workers) {
        List<Sql> connections = new ArrayList<>();
        try {
            String snapshot = shared;
            while (connections.size() < workers) {
                Sql sql = pool.take();
                connections.add(sql);
                sql.supervise();
                sql.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + Sql.MAY_IDLE
                        + (snapshot == null ? "" : "; SET TRANSACTION SNAPSHOT " + Sql.text(snapshot)));
                snapshot = snapshot == null && workers > 1 ? export(sql) : snapshot;
            }
            return new PostgresView(this, new Readers<>(pool, connections));
        } catch (Failure failure) {
            connections.forEach(pool::drop);
            throw failure;
        }
    }

    static String export(Sql sql) {
        return sql.value("SELECT pg_export_snapshot()");
    }

    @Override
    public void close() {
        pool.close();
    }
}
