package dev.tidemark.spi.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Which names a sink can have. One that it cannot have gets a suffix, a hash of the whole name, so that no two become one.
 * Replicas store these names, so the recipe must not change.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum IdentifierRules {
    ANY,
    POSTGRES("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"),
    MYSQL("db_row_id", "db_trx_id", "db_roll_ptr");

    private static final int MOST_BYTES = 63;
    private static final int MOST_CHARACTERS = 64;
    private static final int DIGITS = 8;
    private static final Pattern UPPER_CASE = Pattern.compile("[A-Z]+");

    private final Set<String> systemColumns;

    IdentifierRules(String... systemColumns) {
        this.systemColumns = Set.of(systemColumns);
    }

    /** The name itself if the server takes it as it is. */
    public String fit(String name) {
        boolean fits = switch (this) {
            case ANY -> true;
            case POSTGRES -> name.getBytes(UTF_8).length <= MOST_BYTES;
            case MYSQL ->
                name.length() <= MOST_CHARACTERS
                        && !name.endsWith(" ")
                        && name.codePoints().allMatch(Character::isBmpCodePoint);
        };
        return fits ? name : suffixed(name);
    }

    public TableName table(TableName name) {
        boolean isState = this != ANY
                && (name.equals(new TableName("tidemark", "state"))
                        || (this == MYSQL && name.table().equalsIgnoreCase("_tidemark_state")));
        return new TableName(fit(name.schema()), isState ? suffixed(name.table()) : fit(name.table()));
    }

    public String column(String name) {
        return systemColumns.contains(this == MYSQL ? name.toLowerCase(Locale.ROOT) : name)
                ? suffixed(name)
                : fit(name);
    }

    /** What stands for a name that is too long, or taken. Every engine can have it. */
    public static String suffixed(String name) {
        return suffixed(name, "");
    }

    /** The same for a name that several tables may each have a part of. */
    public static String suffixed(String name, String table) {
        String start = name.replaceAll("[^\\x00-\\uFFFF]", "_");
        while (start.getBytes(UTF_8).length > MOST_BYTES - DIGITS - 1) {
            start = start.substring(0, start.length() - 1);
        }
        return start + "_" + ShortHash.of(table + name, DIGITS);
    }

    /** As PostgreSQL reads a name without quotes. It lowers only the letters of ASCII. */
    public static String unquoted(String name) {
        return UPPER_CASE.matcher(name).replaceAll(letters -> letters.group().toLowerCase(Locale.ROOT));
    }

    /** The same, as PostgreSQL can have it. */
    public static String folded(String name) {
        return POSTGRES.column(unquoted(POSTGRES.column(name)));
    }

    /** Looks for what a sink has made of a column. The suffixed name goes first, since the plain one may be another's. */
    public static <T> Optional<T> find(Column column, Function<String, Optional<T>> lookup) {
        String name = column.name();
        return lookup.apply(suffixed(name))
                .or(() -> lookup.apply(name))
                .or(() -> mayBeFolded(column) ? lookup.apply(folded(name)) : Optional.empty());
    }

    /** Whether a replica may have translated its name, and its table's. */
    public static boolean mayBeFolded(Column column) {
        return TypeSystem.of(column.engine()).interpreter().isPresent();
    }

    /** The same for a table. */
    public static <T> Optional<T> find(TableName table, boolean mayBeFolded, Function<TableName, Optional<T>> lookup) {
        return candidates(table, mayBeFolded)
                .flatMap(name -> lookup.apply(name).stream())
                .findFirst();
    }

    /** The names that {@link #find} looks under. */
    public static Stream<TableName> candidates(TableName table, boolean mayBeFolded) {
        Stream<TableName> plain = Stream.of(new TableName(table.schema(), suffixed(table.table())), table);
        return !mayBeFolded
                ? plain
                : Stream.concat(
                                plain,
                                Stream.of(table.table(), folded(table.table()))
                                        .flatMap(name -> Stream.of(
                                                new TableName(table.schema(), name),
                                                new TableName(folded(table.schema()), name))))
                        .distinct();
    }

    /** What a table is called among those of a replica, but for a suffix. If it is not there, its name stays. */
    public static TableName among(TableName table, Set<TableName> present) {
        return candidates(table, true)
                .skip(1)
                .filter(present::contains)
                .findFirst()
                .orElse(table);
    }
}
