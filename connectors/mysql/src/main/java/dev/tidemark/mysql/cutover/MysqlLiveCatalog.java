package dev.tidemark.mysql.cutover;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.mysql.catalog.MysqlCatalogReader;
import dev.tidemark.mysql.catalog.MysqlTable;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogListing;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.catalog.DatabaseProduct;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** The catalog of a MySQL or MariaDB server, or of one of its databases. The server hides what a user has no right on. */
record MysqlLiveCatalog(ConnectionPool<MysqlConnection> pool, MysqlUri uri, boolean passwords) implements LiveCatalog {
    @Override
    public DatabaseProduct product() {
        return new DatabaseProduct(pool.with(sql -> sql.server().maria()) ? "MariaDB" : "MySQL", "mysql", "`", true);
    }

    @Override
    public CatalogListing list(DatabaseProduct peer, Set<TableName> tables, Set<String> roles) {
        DatabaseProduct product = product();
        boolean portable = !product.sharesEngineWith(peer);
        MysqlCatalogReader reader = new MysqlCatalogReader(pool, uri.database(), TableSelection.EVERYTHING);
        List<CatalogEntry> entries = new ArrayList<>();
        for (TableName table : new TreeSet<>(tables)) {
            Optional<MysqlTable> found = reader.read(table, 0);
            found.ifPresent(own -> entries.addAll(new MysqlTableCatalogEntries(own, product, peer).list()));
        }
        reader.versioned().stream()
                .filter(tables::contains)
                .forEach(table -> entries.add(CatalogEntry.of(
                        CatalogEntryKind.HISTORY, CatalogObject.of(CatalogObject.TABLE, table), "", "")));
        return pool.with(sql -> {
            List<String> databases = sql.values(
                    "SELECT schema_name FROM information_schema.schemata WHERE " + reader.inScope("schema_name"));
            for (String database : databases) {
                CatalogObject schema = CatalogObject.of(CatalogObject.SCHEMA, database);
                entries.add(new CatalogEntry(CatalogEntryKind.SCHEMA, schema, "", "", "", "", "", "", !portable));
            }
            Map<CatalogEntryKind, String> unseen = unseen(sql, databases);
            MysqlProgramLister programs = new MysqlProgramLister(sql, reader, peer.equals(product));
            entries.addAll(programs.list(tables, portable));
            MysqlAccountLister accounts = new MysqlAccountLister(
                    sql,
                    databases,
                    entries.stream().map(CatalogEntry::subject).collect(toSet()),
                    portable,
                    peer.equals(product),
                    passwords);
            if (!unseen.containsKey(CatalogEntryKind.PRIVILEGE)) {
                entries.addAll(accounts.list(roles, portable ? Set.of() : programs.definers));
            }
            return new CatalogListing(product, uri.database().orElse(""), accounts.self(), entries, Map.of(), unseen);
        });
    }

    private static Map<CatalogEntryKind, String> unseen(MysqlConnection sql, List<String> databases) {
        List<MysqlGrant> own = MysqlGrant.of(sql, "");
        Map<CatalogEntryKind, String> unseen = new EnumMap<>(CatalogEntryKind.class);
        String account = sql.account();
        Map.of(CatalogEntryKind.TRIGGER, "TRIGGER", CatalogEntryKind.EVENT, "EVENT", CatalogEntryKind.VIEW, "SHOW VIEW")
                .forEach((kind, privilege) -> {
                    String statements = databases.stream()
                            .filter(database -> own.stream().noneMatch(grant -> grant.gives(privilege, database)))
                            // Views are seen with SELECT, and only their definitions need more.
                            .filter(database -> kind != CatalogEntryKind.VIEW
                                    || own.stream().noneMatch(grant -> grant.gives("SELECT", database))
                                    || sql.holds(
                                            "EXISTS (SELECT 1 FROM information_schema.views WHERE view_definition = '' AND table_schema = "
                                                    + MysqlConnection.text(database) + ")"))
                            .map(database -> "GRANT " + (kind == CatalogEntryKind.VIEW ? "SELECT, " : "") + privilege
                                    + " ON " + MysqlConnection.name(database) + ".* TO " + account + ";")
                            .collect(joining(" "));
                    if (!statements.isEmpty()) {
                        unseen.put(kind, statements);
                    }
                });
        Predicate<String> everywhere =
                privilege -> own.stream().anyMatch(grant -> grant.isGlobal() && grant.gives(privilege, ""));
        boolean readsSystem = own.stream().anyMatch(grant -> grant.gives("SELECT", "mysql"));
        String system = "GRANT SELECT ON mysql.* TO " + account + ";";
        if (!readsSystem) {
            unseen.put(CatalogEntryKind.PRIVILEGE, system);
        }
        if (sql.server().maria() ? !readsSystem : !everywhere.test("SELECT") && !everywhere.test("SHOW_ROUTINE")) {
            String routines = "GRANT SHOW_ROUTINE ON *.* TO " + account + ";";
            unseen.put(CatalogEntryKind.ROUTINE, sql.server().maria() ? system : routines);
        }
        return unseen;
    }
}
