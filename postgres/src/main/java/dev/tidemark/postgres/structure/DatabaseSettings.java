package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.setting.Adjustment;
import dev.tidemark.setting.Drift;
import dev.tidemark.setting.Exclusions;
import dev.tidemark.structure.Definition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares what {@code ALTER DATABASE} and {@code ALTER ROLE … IN DATABASE} have set. */
final class DatabaseSettings {
    /** They act before a session's first statement, and could lock everyone out. */
    private static final Set<String> LIBRARIES = Set.of("session_preload_libraries", "local_preload_libraries");

    /** They would change who writes the rows, and whether triggers act on them. */
    private static final Set<String> IDENTITIES = Set.of("role", "session_authorization", "session_replication_role");

    private static final Set<String> LISTS = Set.of("search_path", "temp_tablespaces");
    private static final Pattern ITEM = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,\\s]+");

    private final Sql sql;
    private final Powers powers;
    private final Tablespaces tablespaces;
    private final Exclusions exclusions;
    private final String database;

    DatabaseSettings(Sql sql, Powers powers, Tablespaces tablespaces, Exclusions exclusions) {
        this.sql = sql;
        this.powers = powers;
        this.tablespaces = tablespaces;
        this.exclusions = exclusions;
        this.database = sql.value("SELECT current_database()");
    }

    /** Of the target's own settings, only those count that are {@code owned}. */
    List<Adjustment> adjustments(List<Definition> source, Predicate<Definition> owned) {
        Set<String> ids = source.stream().map(Definition::id).collect(toSet());
        List<Definition> actual = Description.databaseSettings(sql).stream()
                .filter(setting -> ids.contains(setting.id()) || owned.test(setting))
                .toList();
        List<Adjustment> adjustments = new ArrayList<>();
        for (String role : Stream.concat(source.stream(), actual.stream())
                .map(setting -> setting.trait("role"))
                .distinct()
                .sorted()
                .toList()) {
            Map<String, String> wanted = values(source, role, name -> tablespaces.spelled(tablespaces.of(name)));
            Map<String, String> had = values(actual, role, name -> name);
            exclusions
                    .differing(wanted, had)
                    .forEach(name -> adjustments.add(adjustment(role, name, wanted.get(name), had.get(name))));
        }
        return adjustments;
    }

    /** Each as the constants that set it. */
    private static Map<String, String> values(
            List<Definition> settings, String role, UnaryOperator<String> tablespace) {
        return settings.stream()
                .filter(setting -> setting.trait("role").equals(role))
                .collect(toMap(Definition::name, setting -> {
                    List<String> items = LISTS.contains(setting.name())
                            ? items(setting.trait("value"))
                            : List.of(setting.trait("value"));
                    boolean places = setting.name().matches("default_tablespace|temp_tablespaces");
                    return items.stream()
                            .map(item -> Sql.text(places && !item.isEmpty() ? tablespace.apply(item) : item))
                            .collect(joining(", "));
                }));
    }

    private static List<String> items(String list) {
        List<String> items = ITEM.matcher(list)
                .results()
                .map(item -> item.group(1) == null
                        ? item.group().toLowerCase(Locale.ROOT)
                        : item.group(1).replace("\"\"", "\""))
                .toList();
        return items.isEmpty() ? List.of("") : items;
    }

    private Adjustment adjustment(String role, String name, @Nullable String value, @Nullable String had) {
        // An application's own setting may be a secret.
        boolean shown = !name.contains(".");
        Drift drift = new Drift(
                (role.isEmpty() ? "" : "the role " + role + " in ") + "the database " + database,
                name,
                shown || value == null ? value : "the source's value",
                shown || had == null ? had : "another value");
        if (!role.isEmpty() && !powers.roles().containsKey(role)) {
            return Adjustment.impossible(
                    drift.needing("The target lacks that role: CREATE ROLE " + Sql.name(role) + ";")
                            .harmless());
        } else if (LIBRARIES.contains(name)
                || (IDENTITIES.contains(name) && (role.isEmpty() || role.equals(powers.role())))) {
            return Adjustment.impossible(
                    drift.needing("It is never carried, since it could shut Tidemark out. Set it by hand at a cutover.")
                            .harmless());
        }
        return new Adjustment(
                drift,
                "ALTER " + (role.isEmpty() ? "" : "ROLE " + Sql.name(role) + " IN ") + "DATABASE " + Sql.name(database)
                        + (value == null ? " RESET " + Sql.dotted(name) : " SET " + Sql.dotted(name) + " TO " + value));
    }
}
