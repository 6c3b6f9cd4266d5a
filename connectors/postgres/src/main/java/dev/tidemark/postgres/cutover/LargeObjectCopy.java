package dev.tidemark.postgres.cutover;

import dev.tidemark.postgres.structure.TargetRoles;
import dev.tidemark.postgres.wire.CopyProtocol;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.cutover.DataHoldingObject;
import dev.tidemark.spi.cutover.UnloggedData;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** All large objects, with their numbers, owners, privileges and comments. No trigger fires for them, so a write can only be noticed. */
final class LargeObjectCopy implements UnloggedData {
    private static final int PIECE = 1 << 20;

    /** A change of owner or a removal takes a lock, and a transaction has room for only so many. */
    private static final int PER_TRANSACTION = 500;

    /** What an object costs besides its bytes, in bytes. */
    private static final int OVERHEAD = 8 << 10;

    /** Each object's pieces, as {@code piece(oid, place, data)}. Only the last is short. Only a superuser may read their table. */
    private static final String PIECES = """
            WITH RECURSIVE piece(oid, place, data) AS (
              SELECT oid, 0::bigint, lo_get(oid, 0, %1$s) FROM pg_largeobject_metadata
              UNION ALL SELECT oid, place + %1$s, lo_get(oid, place + %1$s, %1$s) FROM piece WHERE length(data) = %1$s)
            """.formatted(PIECE);

    /** For each object, the statements that give it all but its contents. */
    private static final String PROPERTIES = """
            SELECT concat_ws('; ', format('ALTER LARGE OBJECT %s OWNER TO %s', oid, lomowner::regrole),
              'COMMENT ON LARGE OBJECT ' || oid || ' IS ' || quote_literal(obj_description(oid, 'pg_largeobject')), (
              SELECT string_agg(format('GRANT %s ON LARGE OBJECT %s TO %s%s', privilege_type, oid, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ') FROM aclexplode(lomacl) WHERE grantee <> lomowner))
            FROM pg_largeobject_metadata ORDER BY oid""";

    private static final String ROLES = """
            SELECT DISTINCT role::regrole FROM pg_largeobject_metadata, LATERAL (SELECT lomowner UNION SELECT grantee FROM aclexplode(lomacl)) r(role) WHERE role <> 0""";

    private final ConnectionPool<PostgresConnection> source;
    private final ConnectionPool<PostgresConnection> target;
    private String copied = "";

    LargeObjectCopy(ConnectionPool<PostgresConnection> source, ConnectionPool<PostgresConnection> target) {
        this.source = source;
        this.target = target;
    }

    static boolean hasAny(PostgresConnection sql) {
        return sql.holds("EXISTS (SELECT FROM pg_largeobject_metadata)");
    }

    @Override
    public DataHoldingObject object() {
        return new DataHoldingObject(DataHoldingObject.Kind.LARGE_OBJECT, null);
    }

    @Override
    public boolean isFenced() {
        return false;
    }

    @Override
    public long bytes() {
        return source.with(sql -> sql.number(
                "SELECT pg_table_size('pg_largeobject') + " + OVERHEAD + " * count(*) FROM pg_largeobject_metadata"));
    }

    @Override
    public List<PreflightFinding> inspect() {
        List<PreflightFinding> findings = new ArrayList<>();
        source.with(sql -> sql.values("""
                        SELECT DISTINCT CASE WHEN rolsuper THEN format('GRANT SELECT ON LARGE OBJECT … TO %I; for each of those of %I.', current_user, rolname)
                          ELSE format('GRANT %I TO %I;', rolname, current_user) END
                        FROM pg_largeobject_metadata JOIN pg_roles r ON r.oid = lomowner
                        WHERE NOT pg_has_role(lomowner, 'USAGE') AND NOT EXISTS (
                          SELECT FROM aclexplode(lomacl) WHERE privilege_type = 'SELECT' AND (grantee = 0 OR pg_has_role(grantee, 'USAGE')))"""))
                .forEach(grant -> findings.add(PreflightFinding.obstacle(
                        "The source's role cannot read some large objects.", "On the source: " + grant)));
        List<String> roles = source.with(sql -> sql.values(ROLES));
        Set<String> owners = Set.copyOf(
                source.with(sql -> sql.values("SELECT DISTINCT lomowner::regrole FROM pg_largeobject_metadata")));
        target.use(sql -> {
            sql.execute("BEGIN");
            provide(sql, roles).stream()
                    .filter(role -> owners.contains(role)
                            || !sql.holds("to_regrole(" + PostgresQuoting.text(role) + ") IS NOT NULL"))
                    .forEach(role -> findings.add(PreflightFinding.obstacle(
                            "The target's role cannot act for " + role + ", which has large objects.",
                            "Make that role on the target if it is not there, and GRANT it to Tidemark's.")));
            sql.execute("ROLLBACK");
        });
        return findings;
    }

    /** Makes the roles that are missing, and returns those that the connected one cannot act for. */
    private static List<String> provide(PostgresConnection sql, List<String> roles) {
        return roles.stream()
                .filter(role -> {
                    if (sql.attempt("CREATE ROLE " + role).isEmpty()) {
                        TargetRoles.join(sql, role);
                    }
                    return !sql.holds("pg_has_role(to_regrole(" + PostgresQuoting.text(role) + "), 'USAGE')");
                })
                .toList();
    }

    @Override
    public boolean isOccupied() {
        return target.with(LargeObjectCopy::hasAny);
    }

    @Override
    public void copy() {
        source.use(from -> target.use(to -> {
            from.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + PostgresConnection.MAY_IDLE);
            copied = version(from);
            List<String> properties = from.values(PROPERTIES);
            to.execute("BEGIN");
            var unused = provide(to, from.values(ROLES));
            to.execute("COMMIT");
            while (hasAny(to)) {
                to.execute("SELECT lo_unlink(oid) FROM (SELECT oid FROM pg_largeobject_metadata LIMIT "
                        + PER_TRANSACTION + ") old");
            }
            copyContents(from, to);
            from.execute("COMMIT");
            for (int first = 0; first < properties.size(); first += PER_TRANSACTION) {
                to.execute(String.join(
                        "; ", properties.subList(first, Math.min(properties.size(), first + PER_TRANSACTION))));
            }
        }));
    }

    private static void copyContents(PostgresConnection from, PostgresConnection to) {
        CopyProtocol wire = from.send("COPY (" + PIECES + " TABLE piece) TO STDOUT (FORMAT binary)");
        Tuple piece = new Tuple();
        to.execute("BEGIN");
        for (int header = CopyProtocol.BINARY_HEADER; wire.next(); header = 0) {
            int start = wire.start() + header + Short.BYTES;
            if (start < wire.end()) {
                piece.wrap(wire.buffer(), start, 3);
                List<ByteBuilder> values = IntStream.range(0, 3)
                        .mapToObj(column -> ByteBuilder.of(Arrays.copyOfRange(
                                piece.data(), piece.start(column), piece.start(column) + piece.length(column))))
                        .toList();
                to.pipeline()
                        .add(
                                "SELECT lo_put(CASE $2::bigint WHEN 0 THEN lo_create($1::oid) ELSE $1 END, $2, $3::bytea)",
                                values,
                                count -> {});
            }
        }
        to.execute("COMMIT");
    }

    /** Changes with every write. Without the right to read their table, that takes a hash of all contents. */
    private static String version(PostgresConnection sql) {
        String rows = "SELECT concat(count(*), ' ', sum(xmin::text::bigint)) FROM ";
        return sql.value(rows + "pg_largeobject_metadata") + " "
                + sql.value(
                        sql.holds("has_table_privilege('pg_largeobject', 'SELECT')")
                                ? rows + "pg_largeobject"
                                : PIECES
                                        + "SELECT concat(sum(hashtextextended(concat(oid, place, sha256(data)), 0))) FROM piece");
    }

    /** A transaction that has written keeps its lock until it ends. */
    @Override
    public boolean hasChanged() {
        return source.with(sql -> sql.holds("""
                        EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 'pg_largeobject'::regclass AND mode = 'RowExclusiveLock'
                          AND datname = current_database() AND backend_xid IS NOT NULL)""") || !copied.equals(version(sql)));
    }
}
