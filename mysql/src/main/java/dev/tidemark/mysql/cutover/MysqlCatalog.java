package dev.tidemark.mysql.cutover;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.catalog.Entry;
import dev.tidemark.catalog.Kind;
import dev.tidemark.catalog.Listing;
import dev.tidemark.catalog.LiveCatalog;
import dev.tidemark.catalog.Product;
import dev.tidemark.catalog.Subject;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The catalog of a MySQL or MariaDB server, or of one of its databases. The server hides what a user has no right on. */
record MysqlCatalog(Pool<Sql> pool, MysqlUri uri) implements LiveCatalog {
    /** Each query gives a database, a name and a sort, the user as whom it runs, and what defines it. */
    private static final String VIEWS = """
            SELECT table_schema, table_name, 'view', IF(security_type = 'DEFINER', definer, ''), check_option, view_definition
            FROM information_schema.views WHERE %s""";

    private static final String ROUTINES = """
            SELECT routine_schema, routine_name, routine_type, IF(security_type = 'DEFINER', definer, ''), CONCAT('SECURITY ', security_type),
              data_type, is_deterministic, routine_definition
            FROM information_schema.routines WHERE %s""";
    private static final String PARAMETERS = """
            SELECT specific_schema, specific_name, routine_type, CONCAT_WS(' ', parameter_mode, parameter_name, data_type, character_maximum_length)
            FROM information_schema.parameters WHERE %s ORDER BY ordinal_position""";
    private static final String EVENTS = """
            SELECT event_schema, event_name, 'event', definer, execute_at, interval_value, interval_field, status = 'ENABLED', event_definition
            FROM information_schema.events WHERE %s""";
    private static final String TRIGGERS = """
            SELECT trigger_schema, trigger_name, event_object_table, definer, action_timing, event_manipulation, action_statement
            FROM information_schema.triggers WHERE %s""";

    @Override
    public Product product() {
        return pool.with(sql -> sql.server().maria()) ? Product.MARIADB : Product.MYSQL;
    }

    @Override
    public Listing list(Product peer, Set<TableName> tables, Set<String> roles) {
        Product product = product();
        boolean portable = !product.sharesEngineWith(peer);
        Dictionary dictionary = new Dictionary(pool, uri.database(), Selection.EVERYTHING);
        List<Entry> entries = new ArrayList<>();
        for (TableName table : new TreeSet<>(tables)) {
            dictionary
                    .read(table, 0)
                    .ifPresent(relation -> entries.addAll(new TableEntries(relation, product, peer).list()));
        }
        return pool.with(sql -> {
            List<String> databases = sql.values(
                    "SELECT schema_name FROM information_schema.schemata WHERE " + dictionary.inScope("schema_name"));
            databases.forEach(database -> entries.add(
                    new Entry(Kind.SCHEMA, Subject.of(Subject.SCHEMA, database), "", "", "", "", "", "", !portable)));
            objects(sql, VIEWS, dictionary.inScope("table_schema")).forEach(row -> entries.add(whole(Kind.VIEW, row)));
            entries.addAll(routines(sql, dictionary));
            objects(sql, EVENTS, dictionary.inScope("event_schema"))
                    .forEach(row -> entries.add(whole(Kind.EVENT, row)));
            Set<TableName> folded = tables.stream().map(sql.server()::fold).collect(toSet());
            objects(sql, TRIGGERS, dictionary.inScope("trigger_schema")).forEach(row -> {
                TableName table = sql.server().fold(new TableName(row.get(0), row.get(2)));
                if (folded.contains(table)) {
                    entries.add(Entry.of(Kind.TRIGGER, Subject.of(Subject.TABLE, table), row.get(1), definition(row)));
                }
            });
            Map<Kind, String> unseen = unseen(sql, databases);
            Accounts accounts = new Accounts(
                    sql, databases, entries.stream().map(Entry::subject).collect(toSet()), portable);
            if (!unseen.containsKey(Kind.PRIVILEGE)) {
                entries.addAll(accounts.list(roles));
            }
            return new Listing(product, uri.database().orElse(""), accounts.self(), entries, Map.of(), unseen);
        });
    }

    private static List<Entry> routines(Sql sql, Dictionary dictionary) {
        Map<List<String>, String> parameters =
                sql.query(PARAMETERS.formatted(dictionary.inScope("specific_schema"))).stream()
                        .collect(groupingBy(row -> row.subList(0, 3), mapping(row -> row.get(3), joining(", "))));
        return objects(sql, ROUTINES, dictionary.inScope("routine_schema"))
                .map(row -> {
                    List<String> all = new ArrayList<>(row);
                    all.add(4, parameters.getOrDefault(row.subList(0, 3), ""));
                    return whole(Kind.ROUTINE, all);
                })
                .toList();
    }

    private static Stream<List<String>> objects(Sql sql, String query, String scope) {
        return sql.query(query.formatted(scope) + " ORDER BY 1, 2").stream()
                .filter(row -> !row.get(1).startsWith(Scope.OWN_PREFIX));
    }

    private static Entry whole(Kind kind, List<String> row) {
        Subject subject = Subject.of(row.get(2).toLowerCase(Locale.ROOT), new TableName(row.get(0), row.get(1)));
        return Entry.of(kind, subject, "", definition(row));
    }

    /** A definer counts by its user alone, since an administrator reaches each server from another host. MySQL may keep a closing semicolon. */
    private static String definition(List<String> row) {
        return row.get(3).replaceFirst("@[^@]*$", " ")
                + String.join(" ", row.subList(4, row.size())).replaceFirst(";\\s*$", "");
    }

    private static Map<Kind, String> unseen(Sql sql, List<String> databases) {
        List<Grant> own = Grant.of(sql, "");
        Map<Kind, String> unseen = new EnumMap<>(Kind.class);
        String account = sql.account();
        Map.of(Kind.TRIGGER, "TRIGGER", Kind.EVENT, "EVENT", Kind.VIEW, "SHOW VIEW")
                .forEach((kind, privilege) -> {
                    String statements = databases.stream()
                            .filter(database -> own.stream().noneMatch(grant -> grant.gives(privilege, database)))
                            // Views are seen with SELECT, and only their definitions need more.
                            .filter(database -> kind != Kind.VIEW
                                    || own.stream().noneMatch(grant -> grant.gives("SELECT", database))
                                    || sql.holds(
                                            "EXISTS (SELECT 1 FROM information_schema.views WHERE view_definition = '' AND table_schema = "
                                                    + Sql.text(database) + ")"))
                            .map(database -> "GRANT " + (kind == Kind.VIEW ? "SELECT, " : "") + privilege + " ON "
                                    + Sql.name(database) + ".* TO " + account + ";")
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
            unseen.put(Kind.PRIVILEGE, system);
        }
        if (sql.server().maria() ? !readsSystem : !everywhere.test("SELECT") && !everywhere.test("SHOW_ROUTINE")) {
            unseen.put(Kind.ROUTINE, sql.server().maria() ? system : "GRANT SHOW_ROUTINE ON *.* TO " + account + ";");
        }
        return unseen;
    }
}
