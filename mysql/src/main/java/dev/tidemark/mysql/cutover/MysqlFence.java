package dev.tidemark.mysql.cutover;

import static java.util.stream.Collectors.toCollection;

import dev.tidemark.cutover.Fence;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Digest;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import dev.tidemark.task.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Triggers before every write to a row, which fire for all users. They ask a view whether the fence is raised. Replacing that view
 * waits for just the transactions that have asked it, so none that got past is open afterwards.
 */
public final class MysqlFence implements Fence {
    /** The variable in which a session shows its {@linkplain Fence#pass pass}. */
    public static final String PASS = "@tidemark_pass";

    private static final List<String> EVENTS = List.of("INSERT", "UPDATE", "DELETE");
    private static final Duration REMOVAL = Duration.ofSeconds(30);
    private static final int NEEDS_SUPER = 1419;

    private final Pool<Sql> pool;
    private final MysqlUri uri;
    private final String pass;
    private final String name;

    /** Holds on the server while the lease lasts. */
    private String leased = "FALSE";

    private Set<String> fenced = Set.of();

    /** {@code owner} tells it from other pipelines' fences. With none, it stands for all that let the same pipeline in. */
    MysqlFence(Pool<Sql> pool, MysqlUri uri, String admitted, String owner) {
        this.pool = pool;
        this.uri = uri;
        this.pass = Fence.pass(admitted);
        this.name = Scope.OWN_PREFIX + "fence_" + pass + "_" + (owner.isEmpty() ? "" : Digest.of(owner, 10));
    }

    /** Its statements wait for a lock for a second at most, and stay out of the binlog if the user may have that. */
    private Sql connect() {
        Sql sql = Sql.connectToRead(uri);
        var unused = sql.attempt("SET sql_log_bin = 0");
        return sql;
    }

    private static Set<String> databases(Set<TableName> tables) {
        return tables.stream().map(TableName::schema).collect(toCollection(TreeSet::new));
    }

    @Override
    public List<Finding> inspect(Set<TableName> tables) {
        List<Finding> findings = new ArrayList<>();
        try (Sql sql = connect()) {
            for (String database : databases(tables)) {
                // The server checks the rights before it finds that there is no such table.
                String none = Sql.name(new TableName(database, name + "_none"));
                Stream.of(
                                "CREATE TRIGGER %1$s BEFORE INSERT ON %1$s FOR EACH ROW DO 0",
                                "CREATE OR REPLACE VIEW %1$s AS SELECT 1 FROM %1$s")
                        .flatMap(probe -> sql.attempt(probe.formatted(none)).stream())
                        .filter(refusal -> ServerError.isDenied(refusal) || ServerError.code(refusal) == NEEDS_SUPER)
                        .findFirst()
                        .ifPresent(refusal -> findings.add(Finding.obstacle(
                                "The user cannot fence the database " + database + ": " + ServerError.reason(refusal)
                                        + ".",
                                "GRANT TRIGGER, CREATE VIEW, DROP ON " + Sql.name(database) + ".* TO " + sql.account()
                                        + "; SET GLOBAL log_bin_trust_function_creators = ON;")));
            }
            prepared(sql).ifPresent(findings::add);
        }
        return findings;
    }

    private static Optional<Finding> prepared(Sql sql) {
        return sql.attempt("XA RECOVER").isPresent()
                ? Optional.of(Finding.obstacle(
                        "The user may not list the source's prepared transactions.",
                        "GRANT XA_RECOVER_ADMIN ON *.* TO " + sql.account() + ";"))
                : sql.query("XA RECOVER").stream()
                        .findFirst()
                        .map(row -> Finding.obstacle(
                                "The source has the prepared transaction " + Sql.text(row.get(3))
                                        + ", which could commit behind the fence.",
                                "Let its coordinator end it, or run XA COMMIT or XA ROLLBACK."));
    }

    private static String view(TableName view, String raised) {
        return "CREATE OR REPLACE VIEW " + Sql.name(view) + " AS SELECT " + raised + " AS raised";
    }

    private List<TableName> find(Sql sql, String kind, String catalog) {
        return sql
                .query(
                        "SELECT %1$s_schema, %1$s_name FROM information_schema.%2$s WHERE LOCATE('%3$s', %1$s_name) = 1%4$s"
                                .formatted(kind, catalog, name, inScope(kind)))
                .stream()
                .map(row -> new TableName(row.get(0), row.get(1)))
                .toList();
    }

    private String inScope(String kind) {
        return uri.database()
                .map(database -> " AND " + kind + "_schema = " + Sql.text(database))
                .orElse("");
    }

    private List<TableName> views(Sql sql) {
        return find(sql, "table", "tables");
    }

    private List<TableName> triggers(Sql sql) {
        return find(sql, "trigger", "triggers");
    }

    /** Makes the views, and returns for each table the statements that make the triggers which it lacks. */
    private List<List<String>> lacking(Sql sql, Set<TableName> tables) {
        List<TableName> views = views(sql);
        // A table that is renamed takes its triggers along.
        Set<List<String>> placed = Set.copyOf(sql.query(
                "SELECT trigger_schema, trigger_name, event_object_table FROM information_schema.triggers WHERE LOCATE('"
                        + name + "', trigger_name) = 1" + inScope("trigger")));
        databases(tables).stream()
                .map(database -> new TableName(database, name))
                .filter(view -> !views.contains(view))
                .forEach(view -> sql.execute(view(view, "FALSE")));
        return tables.stream()
                .map(table -> EVENTS.stream()
                        .filter(event -> !placed.contains(
                                List.of(table.schema(), trigger(table, event).table(), table.table())))
                        .flatMap(event -> Stream.of(
                                "DROP TRIGGER IF EXISTS " + Sql.name(trigger(table, event)),
                                ("CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW IF (SELECT raised FROM %s) AND NOT (HEX(%s) <=> HEX('%s'))"
                                                + " THEN SIGNAL SQLSTATE '25006' SET MESSAGE_TEXT = %s; END IF")
                                        .formatted(
                                                Sql.name(trigger(table, event)),
                                                event,
                                                Sql.name(table),
                                                Sql.name(new TableName(table.schema(), name)),
                                                PASS,
                                                pass,
                                                Sql.text(MESSAGE))))
                        .toList())
                .toList();
    }

    private TableName trigger(TableName table, String event) {
        return new TableName(table.schema(), name + "_" + Digest.of(table.table() + event, 16));
    }

    @Override
    public void arm(Set<TableName> tables) {
        try (Sql sql = connect()) {
            // A table that stays locked is left for the pause.
            for (List<String> statements : lacking(sql, tables)) {
                var unused = statements.stream().allMatch(statement -> tryLocking(sql, statement));
            }
        }
    }

    private static boolean tryLocking(Sql sql, String statement) {
        try {
            sql.execute(statement);
            return true;
        } catch (Failure failure) {
            if (!ServerError.isGone(failure) && !ServerError.isContended(failure)) {
                throw failure;
            }
            return ServerError.isGone(failure);
        }
    }

    @Override
    public void raise(Set<TableName> tables, Duration patience) {
        try (Sql sql = connect()) {
            List<List<String>> triggers = lacking(sql, tables);
            leased = "UNIX_TIMESTAMP() <= "
                    + sql.value(
                            "SELECT UNIX_TIMESTAMP() + " + Fence.lease(patience).toSeconds());
            fenced = databases(tables);
            insist(
                    sql,
                    Stream.concat(
                                    databases(tables).stream()
                                            .map(database -> view(new TableName(database, name), leased)),
                                    triggers.stream().flatMap(List::stream))
                            .toList(),
                    databases(tables),
                    patience);
            prepared(sql).ifPresent(found -> {
                throw found.asFailure();
            });
        }
    }

    @Override
    public void keep(Duration patience) {
        try (Sql sql = connect()) {
            insist(
                    sql,
                    fenced.stream()
                            .map(database -> view(new TableName(database, name), "TRUE"))
                            .toList(),
                    fenced,
                    patience);
            if (!sql.holds(leased)) {
                throw Fence.lapsed();
            }
        }
    }

    /** Runs some statements, and ends the transactions that keep one of them waiting. */
    private void insist(Sql sql, List<String> statements, Set<String> databases, Duration patience) {
        long began = System.nanoTime();
        for (String statement : statements) {
            do {
                if (System.nanoTime() - began > patience.toNanos()) {
                    throw Failure.fatal(
                            "A transaction on " + uri
                                    + " stays open in the fence's way, and this user cannot find or end it.",
                            "End it, or GRANT PROCESS and the right to end others' connections, and run the command again.");
                }
            } while (!push(sql, statement, databases));
        }
    }

    private boolean push(Sql sql, String statement, Set<String> databases) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        Supplier<Boolean> sweeper =
                Workers.beside(() -> ended.completeOnTimeout(false, GRACE.toMillis(), TimeUnit.MILLISECONDS)
                                .join()
                        || pool.with(other -> Blockers.end(other, databases)));
        try {
            return tryLocking(sql, statement);
        } finally {
            ended.complete(true);
            var unused = sweeper.get();
        }
    }

    /** The log tells of every table and statement. */
    @Override
    public boolean isIntact() {
        return pool.with(sql -> views(sql).stream().allMatch(view -> sql.holds("raised FROM " + Sql.name(view))));
    }

    @Override
    public void lower() {
        try (Sql sql = connect()) {
            List<TableName> raised = views(sql).stream()
                    .filter(view -> sql.holds("raised FROM " + Sql.name(view)))
                    .toList();
            insist(
                    sql,
                    raised.stream().map(view -> view(view, "FALSE")).toList(),
                    databases(Set.copyOf(raised)),
                    REMOVAL);
        }
    }

    @Override
    public List<String> remove() {
        lower();
        long began = System.nanoTime();
        try (Sql sql = connect()) {
            List<TableName> views = views(sql);
            for (String statement : Stream.concat(
                            triggers(sql).stream().map(trigger -> "DROP TRIGGER IF EXISTS " + Sql.name(trigger)),
                            views.stream().map(view -> "DROP VIEW IF EXISTS " + Sql.name(view)))
                    .toList()) {
                while (!tryLocking(sql, statement)) {
                    if (System.nanoTime() - began > REMOVAL.toNanos()) {
                        throw Failure.fatal(
                                "The fence is lowered, but its triggers cannot be dropped while a transaction uses their table.",
                                "They do no harm. Run the command again later.");
                    }
                    LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
                }
            }
            return views.stream().map(view -> "fence " + view).toList();
        }
    }
}
