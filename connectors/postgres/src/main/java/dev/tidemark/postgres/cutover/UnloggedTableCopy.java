package dev.tidemark.postgres.cutover;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.structure.SearchPath;
import dev.tidemark.postgres.wire.CopyProtocol;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.cutover.DataHoldingObject;
import dev.tidemark.spi.cutover.UnloggedData;
import dev.tidemark.spi.cutover.WriteFence;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** An unlogged table, or the rows that an extension declares to be its user's in one of its own tables. Those cannot be fenced, so a write can only be noticed. */
final class UnloggedTableCopy implements UnloggedData {
    private static final int PIECE = 256 << 10;
    private static final String QUERY = """
            SELECT nspname, relname, coalesce(extcondition[array_position(extconfig, c.oid)], ''), e.oid IS NOT NULL, pg_table_size(c.oid),
              has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid),
              ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_extension e ON c.oid = ANY (extconfig)
            WHERE relkind = 'r' AND NOT relispartition AND (e.oid IS NOT NULL
              OR relpersistence = 'u' AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (1259, c.oid, 'e')))
            ORDER BY 1, 2""";

    private final ConnectionPool<PostgresConnection> source;
    private final ConnectionPool<PostgresConnection> target;
    private final Table table;
    private final TableName into;
    /** Lets it through the fence that the target has when an application comes back to it. */
    private final String pass;

    private final Map<List<Object>, String> digests;
    private String copied = "";

    /** {@code condition} is a WHERE clause, or empty. */
    private record Table(
            TableName name, String condition, boolean ofExtension, long bytes, boolean readable, String columns) {}

    private UnloggedTableCopy(
            ConnectionPool<PostgresConnection> source,
            ConnectionPool<PostgresConnection> target,
            Table table,
            TableName into,
            String pass,
            Map<List<Object>, String> digests) {
        this.digests = digests;
        this.pass = pass;
        this.source = source;
        this.target = target;
        this.table = table;
        this.into = into;
    }

    /** Those that a selection means. An extension's table that is named in full is carried by the pipeline. {@code digests} keeps what has been hashed before the pause for use in it. */
    static List<UnloggedTableCopy> all(
            ConnectionPool<PostgresConnection> source,
            ConnectionPool<PostgresConnection> target,
            PipelineConfig pipeline,
            Map<List<Object>, String> digests) {
        TableSelection selection = pipeline.selection();
        String pass = WriteFence.pass(pipeline.get(PipelineOption.NAME));
        List<Table> tables = source.with(sql -> sql.query(QUERY, row -> {
            TableName name = new TableName(row.getString(1), row.getString(2));
            String columns = Stream.of((String[]) row.getArray(7).getArray())
                    .filter(column -> !selection.excludedColumns(name).contains(column))
                    .map(PostgresQuoting::name)
                    .collect(joining(", "));
            return new Table(name, row.getString(3), row.getBoolean(4), row.getLong(5), row.getBoolean(6), columns);
        }));
        return tables.stream()
                .filter(table -> selection.matches(table.name)
                        && !selection.isShard(table.name)
                        && !table.columns.isEmpty()
                        && !(table.ofExtension && selection.names(table.name)))
                .map(table -> new UnloggedTableCopy(
                        source,
                        target,
                        table,
                        table.ofExtension ? table.name : selection.into(table.name),
                        pass,
                        digests))
                .toList();
    }

    @Override
    public DataHoldingObject object() {
        return new DataHoldingObject(
                table.ofExtension ? DataHoldingObject.Kind.TABLE : DataHoldingObject.Kind.UNLOGGED_TABLE, table.name);
    }

    @Override
    public boolean isFenced() {
        return !table.ofExtension;
    }

    @Override
    public long bytes() {
        return table.ofExtension ? 0 : table.bytes;
    }

    @Override
    public List<PreflightFinding> inspect() {
        if (!table.readable) {
            return List.of(PreflightFinding.obstacle(
                    "The source's role cannot read all of " + object() + ".",
                    "Give it SELECT on that table, and BYPASSRLS if the table has row security."));
        }
        String writes = "has_table_privilege(%1$s, 'INSERT') AND has_table_privilege(%1$s, 'DELETE')".formatted(oid());
        boolean denied = exists() && !target.with(sql -> sql.holds(writes)) && !isEqual();
        return denied
                ? List.of(PreflightFinding.obstacle(
                        "The target's role cannot fill " + into + ".", "Give it INSERT and DELETE on that table."))
                : List.of();
    }

    private String oid() {
        return "to_regclass(" + PostgresQuoting.text(PostgresQuoting.name(into)) + ")";
    }

    /** If it does not, the comparison of the catalogs says so. */
    private boolean exists() {
        return target.with(sql -> sql.holds(oid() + " IS NOT NULL"));
    }

    private String rows(TableName name) {
        return " FROM ONLY " + PostgresQuoting.name(name) + " " + table.condition;
    }

    /** Changes with every write. It takes far less time than an extension's condition may. */
    private static String version(ConnectionPool<PostgresConnection> side, TableName name) {
        return side.with(sql -> sql.value(
                "SELECT concat(count(*), ' ', sum(xmin::text::bigint)) FROM ONLY " + PostgresQuoting.name(name)));
    }

    /** It starts with the number of rows. */
    private String digest(ConnectionPool<PostgresConnection> side, TableName name) {
        return digests.computeIfAbsent(
                List.of(side, name, version(side, name)),
                unused -> side.with(sql -> sql.value("SELECT concat(count(*), ' ', sum(hashtextextended(ROW("
                        + table.columns + ")::text COLLATE \"C\", 0)))" + rows(name))));
    }

    private boolean isEqual() {
        return table.ofExtension && digest(source, table.name).equals(digest(target, into));
    }

    @Override
    public boolean isOccupied() {
        return exists()
                && !isEqual()
                && (table.ofExtension
                        ? !digest(target, into).startsWith("0 ")
                        : target.with(sql -> sql.holds("EXISTS (SELECT" + rows(into) + ")")));
    }

    @Override
    public void copy() {
        copied = table.ofExtension ? version(source, table.name) : "";
        if (isEqual()) {
            return;
        }
        target.use(to -> source.use(from -> {
            to.execute("BEGIN; SET LOCAL " + PostgresConnection.PASS + " = " + PostgresQuoting.text(pass));
            var unused = to.attempt("SET LOCAL session_replication_role = replica");
            SearchPath.follow(to);
            CopyProtocol wire = from.send("COPY (SELECT " + table.columns + rows(table.name) + ") TO STDOUT");
            to.execute("DELETE" + rows(into));
            to.pipeline().copy("COPY " + PostgresQuoting.name(into) + " (" + table.columns + ") FROM STDIN", out -> {
                ByteBuilder piece = new ByteBuilder(PIECE);
                while (wire.next()) {
                    piece.add(wire.buffer(), wire.start(), wire.end() - wire.start());
                    if (piece.size() >= PIECE) {
                        out.accept(piece);
                        piece.truncate(0);
                    }
                }
                out.accept(piece);
            });
            to.execute("SET search_path = ''; COMMIT");
        }));
    }

    @Override
    public boolean hasChanged() {
        return table.ofExtension && !copied.equals(version(source, table.name));
    }
}
