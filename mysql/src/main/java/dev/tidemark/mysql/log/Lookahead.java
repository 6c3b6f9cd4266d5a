package dev.tidemark.mysql.log;

import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.ddl.Statement;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import dev.tidemark.row.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The server's catalog holds for the end of the log. This reads the log from a statement up to there, for what may have taken
 * a trigger or a view away from a name meanwhile.
 */
final class Lookahead {
    private final Supplier<Sql> connector;
    private final long serverId;
    private final Dictionary dictionary;
    /** The last place for each name, in lower case. One without a table stands for its whole database. */
    private final Map<TableName, Long> removals = new HashMap<>();

    private Position.Spot scanned = new Position.Spot("", 0, 0);

    Lookahead(Supplier<Sql> connector, long serverId, Dictionary dictionary) {
        this.connector = connector;
        this.serverId = serverId;
        this.dictionary = dictionary;
    }

    boolean changesAfter(TableName name, Position.Spot from) {
        boolean fresh = scanned.file().isEmpty() || scanned.place() <= from.place();
        if (fresh) {
            removals.clear();
        }
        Position.Spot end;
        try (Sql sql = connector.get()) {
            end = Position.Spot.end(sql);
        }
        Position.Spot start = fresh ? from : scanned;
        if (start.place() < end.place()) {
            try (Dump dump = new Dump(
                    connector.get(),
                    new Position(start.dated(), dictionary.scope.server().maria()),
                    serverId)) {
                var unused = dump.search(end.place(), this::note);
            }
            scanned = end;
        }
        return Stream.of(name, new TableName(name.schema(), ""))
                .anyMatch(key -> removals.getOrDefault(lower(key), 0L) > from.place());
    }

    private boolean note(Group group) {
        byte[] event = group.events.poll();
        if (event != null && (Event.type(event) == Event.QUERY || Event.type(event) == Event.COMPRESSED_QUERY)) {
            removed(QueryEvent.of(event)
                            .statement(
                                    dictionary.charsets,
                                    dictionary.scope.server().maria()))
                    .forEach(name -> removals.put(lower(name), group.start.place()));
        }
        return false;
    }

    /** Too many names do no harm. A trigger lies in the database of its table, which its DROP does not name. */
    private static List<TableName> removed(Statement statement) {
        Tokens rest = statement.tokens();
        boolean removes = rest.sees("drop", "rename", "create or replace")
                || (rest.sees("alter") && statement.mentions("view", "rename"));
        List<TableName> names = new ArrayList<>();
        while (removes && rest.hasMore() && !rest.sees("drop index", "drop temporary", "replace temporary", "select")) {
            boolean database = rest.take("database", "schema");
            boolean trigger = rest.take("trigger");
            rest.take("if exists");
            TableName name = rest.table(statement.database());
            names.add(database ? new TableName(name.table(), "") : trigger ? new TableName(name.schema(), "") : name);
        }
        return names;
    }

    private static TableName lower(TableName name) {
        return new TableName(
                name.schema().toLowerCase(Locale.ROOT), name.table().toLowerCase(Locale.ROOT));
    }
}
