package dev.tidemark.mysql.ddl;

import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.TableName;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A statement in the log. It may hold a password, so its text is never shown. */
public final class Statement {
    private final List<Tokens.Token> tokens;
    private final String database;
    private final long sqlMode;

    /** {@code database} is the session's default. */
    public Statement(String text, String database, long sqlMode) {
        Tokens all = Tokens.of(text, sqlMode);
        this.tokens = (all.sees("set statement") ? all.after("for").orElse(all) : all)
                .rest().stream().filter(token -> !token.is(";")).toList();
        this.database = database;
        this.sqlMode = sqlMode;
    }

    public Tokens tokens() {
        return new Tokens(tokens);
    }

    public String database() {
        return database;
    }

    long sqlMode() {
        return sqlMode;
    }

    public boolean mayChangeTables() {
        return tokens().sees("create", "alter", "drop", "rename");
    }

    /** The database whose defaults it may set. */
    public Optional<String> alteredDatabase() {
        Tokens rest = tokens();
        if (!rest.take("alter", "create or replace", "create") || !rest.take("database", "schema")) {
            return Optional.empty();
        }
        rest.take("if not exists");
        return Optional.of(
                rest.sees("default", "character", "char", "charset", "collate")
                        ? database
                        : rest.next().value());
    }

    /** The table that it empties. The server itself logs such a DELETE for a table in memory, after a restart. */
    public Optional<TableName> truncated() {
        Tokens rest = tokens();
        boolean truncates = rest.take("truncate table", "truncate");
        boolean deletes = !truncates
                && rest.take("delete from")
                && rest.rest().size() == 3
                && rest.peek().kind() == Tokens.Kind.NAME
                && rest.rest().get(1).is(".");
        return truncates || deletes ? Optional.of(rest.table(database)) : Optional.empty();
    }

    /** Whether it calls a routine, which may write to any table. */
    public boolean callsRoutine() {
        return tokens().sees("select", "do", "call");
    }

    /** Every name that may be that of a table which it writes to. */
    public Set<TableName> written() {
        Tokens rest = tokens();
        Set<TableName> names = new LinkedHashSet<>();
        if (rest.take("insert", "replace")) {
            while (rest.take("low_priority", "delayed", "high_priority", "ignore", "into")) {
                // The table follows these.
            }
            names.add(rest.table(database));
        } else if (rest.take("load")) {
            rest.after("into table").ifPresent(table -> names.add(table.table(database)));
        } else if (rest.sees("update", "delete", "with")) {
            boolean prefixed = rest.next().is("with");
            while (rest.hasMore() && (prefixed || !rest.sees("set", "where"))) {
                if (rest.peek().isName()) {
                    names.add(rest.table(database));
                } else if (rest.sees("( select")) {
                    rest.item();
                } else {
                    rest.next();
                }
            }
        }
        return names;
    }
}
