package dev.tidemark.mysql.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlErrors;
import dev.tidemark.mysql.wire.MysqlServerInfo;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The server's catalog as it is now. */
public class MysqlCatalogReader {
    public final ConnectionPool<MysqlConnection> pool;
    public final MysqlTableScope scope;
    public final MysqlCharsets charsets;

    public MysqlCatalogReader(
            ConnectionPool<MysqlConnection> pool, Optional<String> database, TableSelection selection) {
        this(
                pool,
                new MysqlTableScope(database, selection, pool.with(MysqlConnection::server)),
                pool.with(sql -> new MysqlCharsets(pool, sql)));
    }

    protected MysqlCatalogReader(ConnectionPool<MysqlConnection> pool, MysqlTableScope scope, MysqlCharsets charsets) {
        this.pool = pool;
        this.scope = scope;
        this.charsets = charsets;
    }

    public MysqlServerInfo server() {
        return scope.server();
    }

    /** The rows of a view of the information schema that are in scope, by the column that names their database. */
    private List<List<String>> rows(String columns, String view, String database, String condition) {
        String query = "SELECT %s FROM information_schema.%s WHERE %s AND %s"
                .formatted(columns, view, inScope(database), condition);
        return pool.with(sql -> sql.query(query));
    }

    /** A condition on a column that names a database. */
    public String inScope(String column) {
        return scope.database()
                .map(name -> column + " = " + MysqlConnection.text(name))
                .orElse(MysqlTableScope.SYSTEM.stream()
                        .map(MysqlConnection::text)
                        .collect(joining(", ", column + " NOT IN (", ")")));
    }

    /** The tables that the user may see, each with about how many rows it has. */
    public Map<TableName, Long> list() {
        return list("'BASE TABLE', 'SYSTEM VERSIONED'");
    }

    private Map<TableName, Long> list(String types) {
        Map<TableName, Long> tables = new TreeMap<>();
        String columns = "table_schema, table_name, COALESCE(table_rows, 0)";
        for (List<String> row : rows(columns, "tables", "table_schema", "table_type IN (" + types + ")")) {
            tables.put(server().fold(new TableName(row.get(0), row.get(1))), Long.valueOf(row.get(2)));
        }
        return tables;
    }

    /** Empty if there is no such table. It waits for a statement on the table that is logged and not yet committed. */
    public Optional<MysqlTable> read(TableName name, long estimatedRows) {
        try {
            String text = pool.with(sql -> sql.query("SHOW CREATE TABLE " + MysqlConnection.name(name))
                    .get(0)
                    .get(1));
            boolean isTable = text.startsWith("CREATE TABLE") && !text.matches("(?s).*\n\\) ENGINE=\\w+ .*SEQUENCE=1");
            return isTable
                    ? Optional.of(ShowCreateTableParser.read(name, text, estimatedRows, charsets))
                    : Optional.empty();
        } catch (Failure failure) {
            if (MysqlErrors.isDenied(failure)) {
                return Optional.of(MysqlTable.unknown("", name).with(table -> {
                    table.trust = MysqlTable.Trust.CONFIRMED;
                    table.obstacle = unreadable(name);
                }));
            } else if (MysqlErrors.isGone(failure)) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    /** Why the user may not read a table, if so. */
    public Optional<PreflightFinding> denial(TableName name) {
        return prepare("SELECT * FROM " + MysqlConnection.name(name))
                .filter(MysqlErrors::isDenied)
                .map(denied -> unreadable(name));
    }

    /** Why the server would refuse a query, which is not run. */
    public Optional<Failure> prepare(String query) {
        return pool.with(sql -> sql.attempt("PREPARE probe FROM " + MysqlConnection.text(query)));
    }

    private PreflightFinding unreadable(TableName name) {
        String grant = "GRANT SELECT ON " + MysqlConnection.name(name) + " TO " + account() + ";";
        return PreflightFinding.obstacle(
                        "The table " + name + " cannot be read by this user.",
                        grant + " or leave it out with `exclude_tables`.")
                .granting(grant);
    }

    /** The user, as GRANT names it. */
    public String account() {
        return pool.with(MysqlConnection::account);
    }

    /** What a new table in a database inherits. */
    public String collation(String database) {
        return pool.with(sql -> collation(sql, database));
    }

    public static String collation(MysqlConnection sql, String database) {
        return MysqlCharsets.normal(sql.value(
                "SELECT COALESCE((SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = "
                        + MysqlConnection.text(database) + "), @@collation_server)"));
    }

    /** The same for every database. */
    Map<String, String> collations() {
        return rows("schema_name, default_collation_name", "schemata", "schema_name", "TRUE").stream()
                .collect(toMap(row -> server().fold(row.get(0)), row -> MysqlCharsets.normal(row.get(1))));
    }

    /** Whether the server logs the rows that foreign keys change, as MySQL 9.6 can. */
    public boolean logsCascades() {
        return pool.with(sql -> sql.variables("innodb_native_foreign_keys")).containsValue("OFF");
    }

    /** The tables that keep their history. */
    public List<TableName> versioned() {
        return server().maria() ? List.copyOf(list("'SYSTEM VERSIONED'").keySet()) : List.of();
    }

    public List<TableName> sequences() {
        return server().maria() ? List.copyOf(list("'SEQUENCE'").keySet()) : List.of();
    }

    /** Warns of the objects that a pipeline does not carry. A cutover within the engine does. */
    public List<PreflightFinding> omissions(boolean sameEngine) {
        List<PreflightFinding> findings = new ArrayList<>();
        for (String kind : List.of("event", "routine", "trigger", "view")) {
            String prefix = kind.equals("view") ? "table" : kind;
            String condition = (kind.equals("view") ? "table_type = 'VIEW' AND " : "")
                    + "LOCATE('%s', %s_name) <> 1 ORDER BY 1 LIMIT 11".formatted(MysqlTableScope.OWN_PREFIX, prefix);
            String column = "CONCAT(%1$s_schema, '.', %1$s_name)".formatted(prefix);
            List<List<String>> names = rows(column, prefix + "s", prefix + "_schema", condition);
            if (!names.isEmpty()) {
                String listed = names.stream().limit(10).map(row -> row.get(0)).collect(joining(", "));
                findings.add(PreflightFinding.warning(
                        (sameEngine ? "Carried only at a cutover: the " : "Not carried: the ") + kind + "s " + listed
                                + (names.size() > 10 ? " and more." : "."),
                        sameEngine
                                ? "`tidemark cutover --dry-run` lists all that it will make."
                                : kind.matches("trigger|event")
                                        ? "What they write is replicated. Make them on the target only once it takes over."
                                        : "Make them on the target by hand if you need them there."));
            }
        }
        versioned().stream()
                .filter(scope.selection()::matches)
                .forEach(name -> findings.add(PreflightFinding.warning(
                        "Not carried: the history of the system-versioned table " + name + ".",
                        "Its current rows are. If you need the history, copy it by hand.")));
        sequences()
                .forEach(name -> findings.add(PreflightFinding.warning(
                        "Not carried: the sequence " + name + ".",
                        "`tidemark cutover` makes it on the target, past its value here.")));
        return findings;
    }
}
