package dev.tidemark.state;

import dev.tidemark.row.TableName;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The tables that users have asked to copy again. A request is open while its number exceeds the one honoured. */
public record Requests(List<Request> recopies) implements Serializable {
    public static final Requests NONE = new Requests(List.of());

    /** The latest request for one table. */
    public record Request(TableName table, long number) implements Serializable {}

    public Requests plus(Set<TableName> tables) {
        long number = recopies.stream().mapToLong(Request::number).max().orElse(0) + 1;
        return new Requests(Stream.concat(
                        recopies.stream().filter(request -> !tables.contains(request.table())),
                        tables.stream().map(table -> new Request(table, number)))
                .toList());
    }

    /** The number of the latest request for a table, or 0. */
    public long latest(TableName table) {
        for (Request request : recopies) {
            if (request.table().equals(table)) {
                return request.number();
            }
        }
        return 0;
    }

    public boolean openFor(TableState table) {
        return latest(table.name()) > table.order().request();
    }

    /** Whether every table of a lane is to be copied again, so that a gap in its log does no harm. */
    public boolean coverAll(LaneState lane) {
        return lane.carried().stream().allMatch(this::openFor);
    }
}
