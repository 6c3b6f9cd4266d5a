package dev.tidemark.state;

import dev.tidemark.row.TableName;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** What users have asked for. A request is open while its number exceeds the one honoured. */
public record Requests(List<Request> recopies, List<Decision> decisions) implements Serializable {
    public static final Requests NONE = new Requests(List.of(), List.of());

    public Requests {
        decisions = Objects.requireNonNullElse(decisions, List.of());
    }

    /** The latest request to copy one table again. */
    public record Request(TableName table, long number) implements Serializable {}

    /** What to do about a shard. */
    public enum Action {
        APPLY,
        SKIP,
        EXCLUDE,
        INCLUDE
    }

    /** {@code subject} names the change that it is about. */
    public record Decision(long number, String shard, Action action, String subject) implements Serializable {}

    public Requests plus(Set<TableName> tables) {
        long number = recopies.stream().mapToLong(Request::number).max().orElse(0) + 1;
        return new Requests(
                Stream.concat(
                                recopies.stream().filter(request -> !tables.contains(request.table())),
                                tables.stream().map(table -> new Request(table, number)))
                        .toList(),
                decisions);
    }

    /** Without the decisions up to the one that has been dealt with. */
    public Requests plus(String shard, Action action, String subject, long decided) {
        Decision next = new Decision(lastDecision() + 1, shard, action, subject);
        return new Requests(
                recopies,
                Stream.concat(decisions.stream().filter(old -> old.number() > decided), Stream.of(next))
                        .toList());
    }

    public long lastDecision() {
        return decisions.stream().mapToLong(Decision::number).max().orElse(0);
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
