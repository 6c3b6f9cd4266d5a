package dev.tidemark.postgres.cutover;

import dev.tidemark.postgres.catalog.PostgresSchemaReader;
import dev.tidemark.postgres.catalog.SqlResource;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.Creation;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.catalog.PortableCatalogTerms;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A PostgreSQL database's catalog. Every role may read all of it but its passwords.
 *
 * @param passwords whether its statements are to hold those
 * @param renames whether the pipeline gives tables other names
 */
record PostgresLiveCatalog(ConnectionPool<PostgresConnection> pool, boolean passwords, boolean renames)
        implements LiveCatalog {
    private static final Duration LOCK_WAIT = Duration.ofMillis(250);
    private static final int ATTEMPTS = 40;
    private static final String NO_PASSWORD = "\u0004";
    private static final String PASSWORD =
            "(SELECT CASE WHEN rolpassword IS NULL THEN '' WHEN %s THEN ' PASSWORD ' || quote_literal(rolpassword) ELSE chr(4) END FROM pg_authid WHERE oid = r.oid)";

    static PostgresLiveCatalog of(ConnectionPool<PostgresConnection> pool, PipelineConfig pipeline, boolean passwords) {
        return new PostgresLiveCatalog(
                pool,
                passwords,
                pipeline.selection().renamings().stream()
                        .anyMatch(rule -> !rule.table().equals("{table}")));
    }

    /**
     * When the server reads its own text again, an array's cast goes to the elements and a column gets a label. An index's parameters are
     * settings, and compared as those.
     */
    private static final Pattern UNSTABLE =
            Pattern.compile("(?<=])::text\\[]|(?<=::character varying)::text| AS \"\\?column\\?\""
                    + "|(?<=\\)|DISTINCT) WITH \\((?:\\w+=(?:'[^']*'|\\w+)(?:, )?)+\\)");

    private static final Pattern CONSTANT =
            Pattern.compile("(?:'((?:[^']|'')*+)'|\\(?(-?[\\d.]+|true|false)\\)?)(?:::[^']+)?");
    private static final Pattern NOW = Pattern.compile(
            "(?i)(now|(transaction|statement|clock)_timestamp)\\(\\)|(current_timestamp|localtimestamp)(\\(\\d\\))?");
    private static final Pattern COUNTER = Pattern.compile("nextval\\('.*'::regclass\\)|GENERATED .* AS IDENTITY");

    @Override
    public DatabaseProduct product() {
        return new DatabaseProduct("PostgreSQL", "postgres", "\"", false);
    }

    @Override
    public CatalogListing list(DatabaseProduct peer, Set<TableName> tables, Set<String> roles) {
        boolean portable = !product().sharesEngineWith(peer);
        return pool.with(sql -> {
            List<String> session = sql.rows("""
                    SELECT current_database(), current_user, has_table_privilege('pg_authid', 'SELECT'), has_table_privilege('pg_subscription', 'SELECT')""").get(0);
            String database = session.get(0);
            Map<String, String> gaps = new HashMap<>(Map.of(
                    "portable", Boolean.toString(portable),
                    "tables", PostgresQuoting.names(tables),
                    "roles", "ARRAY[" + PostgresQuoting.texts(roles) + "]::text[]",
                    "json", PostgresQuoting.text(PortableCatalogTerms.JSON),
                    "caseless", PostgresQuoting.text(PortableCatalogTerms.IGNORES_CASE),
                    "linguistic", PostgresQuoting.text(PortableCatalogTerms.SORTS_BY_LANGUAGE),
                    "everything", PostgresSchemaReader.everything(Set.of()),
                    "others", PostgresSchemaReader.others(),
                    "named", Boolean.toString(!renames),
                    "filter", sql.isAtLeast(15) ? "pg_get_expr(prqual, prrelid)" : "NULL::text"));

            gaps.put("passwords", Boolean.toString(passwords));
            gaps.put("password", session.get(2).equals("t") ? PASSWORD.formatted(passwords) : "chr(4)");
            gaps.put("subscription", session.get(3).equals("t") ? "to_jsonb(s)" : "NULL::jsonb");
            gaps.put("late", SqlResource.of(PostgresLiveCatalog.class, "late-objects.sql", gaps));
            gaps.put("parts", SqlResource.of(PostgresLiveCatalog.class, "late-parts.sql", gaps));
            String query = SqlResource.of(PostgresLiveCatalog.class, "listing.sql", gaps);
            List<CatalogEntry> entries = new ArrayList<>();
            Map<TableName, TableName> parents = new HashMap<>();
            for (List<String> row : read(sql, query, database)) {
                if (row.get(0).equals("PARENT")) {
                    parents.put(new TableName(row.get(2), row.get(3)), new TableName(row.get(5), row.get(6)));
                } else {
                    entries.add(entry(row, portable));
                }
            }
            return new CatalogListing(
                    product(),
                    database,
                    session.get(1),
                    portable ? TranslatedEntries.restore(sql, entries) : entries,
                    parents,
                    Map.of());
        });
    }

    /** Printing a definition locks its tables. A held cursor has let go of them before this process, which may stall, gets a row (P9). */
    private static List<List<String>> read(PostgresConnection sql, String query, String database) {
        if (IntStream.range(0, ATTEMPTS)
                .noneMatch(attempt -> sql.tryLocking("DECLARE listing CURSOR WITH HOLD FOR " + query, LOCK_WAIT))) {
            throw Failure.fatal(
                    "A table of " + database + " stays locked, so its definitions cannot be read.",
                    "End what locks it, as pg_locks shows, and run the command again.");
        }
        List<List<String>> rows = sql.rows("FETCH ALL FROM listing");
        sql.execute("CLOSE listing");
        return rows;
    }

    private static CatalogEntry entry(List<String> row, boolean portable) {
        CatalogEntryKind kind = CatalogEntryKind.valueOf(row.get(0));
        return new CatalogEntry(
                kind,
                new CatalogObject(row.get(1), new TableName(row.get(2), row.get(3)), row.get(4)),
                row.get(5),
                row.get(6),
                row.get(7),
                portable && kind == CatalogEntryKind.DEFAULT
                        ? portableDefault(row.get(8))
                        : UNSTABLE.matcher(row.get(8)).replaceAll(""),
                row.get(9).replace(NO_PASSWORD, ""),
                row.get(10),
                row.get(12).equals("t"),
                row.get(13).equals("t")
                        ? new Creation(
                                Creation.Timing.AFTER_MARK, "", row.get(14).equals("t"))
                        : Creation.BY_PIPELINE);
    }

    private static String portableDefault(String expression) {
        Matcher constant = CONSTANT.matcher(expression);
        if (constant.matches()) {
            return PortableCatalogTerms.constant(
                    constant.group(1) != null
                            ? constant.group(1).replace("''", "'")
                            : constant.group(2).replace("true", "1").replace("false", "0"));
        }
        return NOW.matcher(expression).matches()
                ? PortableCatalogTerms.NOW
                : COUNTER.matcher(expression).matches()
                        ? PortableCatalogTerms.COUNTER
                        : PortableCatalogTerms.computed(expression);
    }
}
