package dev.tidemark.mysql.log;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.wire.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a server's log is the one that was read up to a position. A reset, a restore and a power loss give out
 * file names, offsets and GTIDs again, so the position's last transaction is read once more: at its place on the same
 * server, and by its GTID on another.
 */
public final class Continuity {
    private static final String REWRITTEN =
            "the log is not the one that was read, as after a reset of binlogs, a restore or a power loss";

    private final Supplier<Sql> connector;
    private final Sql sql;
    private final long serverId;
    private final Position position;
    private final boolean maria;

    private Continuity(String text, Sql sql, Supplier<Sql> connector, long serverId) {
        this.connector = connector;
        this.sql = sql;
        this.serverId = serverId;
        this.maria = sql.server().maria();
        this.position = new Position(text, maria);
    }

    /**
     * Fails with {@link Failure.Kind#GAP} if the log is another. A position that lacks its last transaction is given it.
     *
     * @param serverId as for a {@link Dump}
     */
    public static Position check(String text, Sql sql, Supplier<Sql> connector, long serverId) {
        Continuity continuity = new Continuity(text, sql, connector, serverId);
        continuity.check();
        return continuity.position;
    }

    private void check() {
        LastTransaction last = position.last();
        if (last != null && last.server().equals(sql.server().identity()) && !isPurged(last.start())) {
            reread(last);
            if (maria) {
                // The file vouches for the log, so a domain that it no longer has was deleted on purpose.
                position.keepDomains(gtids("gtid_binlog_state"));
            }
            return;
        }
        List<Group> found = maria ? findDomains() : findSources(last);
        if (last == null) {
            position.know(found.stream()
                    .max(Comparator.comparingLong(group -> group.start.place()))
                    .map(group -> LastTransaction.of(group, sql.server().identity()))
                    .orElseGet(this::end));
        } else if (found.stream().anyMatch(group -> group.id().equals(last.gtid()) && !last.is(group))) {
            throw gap(REWRITTEN);
        }
    }

    private boolean isPurged(Position.Spot spot) {
        return sql.values("SHOW BINARY LOGS").stream()
                .map(file -> new Position.Spot(file, 0, 0))
                .noneMatch(file -> file.stem().equals(spot.stem()) && file.place() <= spot.place());
    }

    private void reread(LastTransaction last) {
        try {
            if (last.time() == 0) {
                dump(last.start().dated()).close();
                return;
            } else if (first(
                            last.start().dated(),
                            group -> group.start.place() >= last.start().place())
                    .filter(group -> last.is(group) && group.start.equals(last.start()))
                    .isPresent()) {
                return;
            }
        } catch (Failure failure) {
            if (failure.kind() != Failure.Kind.GAP) {
                throw failure;
            }
        }
        throw gap(REWRITTEN);
    }

    /** The last transaction of each of MariaDB's domains, as far as the log holds them. */
    private List<Group> findDomains() {
        List<Position.MariaGtid> logged = gtids("gtid_binlog_state");
        List<Group> found = new ArrayList<>();
        for (Position.MariaGtid gtid : position.domains()) {
            if (logged.stream().noneMatch(gtid::isCoveredBy)) {
                // A replica that was made from a backup knows where that stood, and has no log of it.
                if (!gtids("gtid_slave_pos").contains(gtid)) {
                    throw gap(Dump.SET_BACK);
                }
                continue;
            }
            Position before = new Position(Position.current(sql), true);
            before.add(new Position.MariaGtid(gtid.domain(), gtid.server(), gtid.number() - 1));
            find(
                            before.toString(),
                            group -> group.gtid instanceof Position.MariaGtid other
                                    && other.domain() == gtid.domain()
                                    && gtid.isCoveredBy(other))
                    .ifPresent(group -> {
                        if (!gtid.equals(group.gtid)) {
                            throw gap(REWRITTEN);
                        }
                        found.add(group);
                    });
        }
        return found;
    }

    /** MySQL itself tells which transactions it lacks, so only the very last is needed, if it is known which that is. */
    private List<Group> findSources(@Nullable LastTransaction last) {
        return (last == null ? position.sources() : List.of(last.gtid()))
                .stream()
                        .filter(gtid -> !gtid.isEmpty())
                        .flatMap(gtid -> find(
                                Position.GTID
                                        + sql.value("SELECT GTID_SUBTRACT(@@global.gtid_executed, " + Sql.text(gtid)
                                                        + ")")
                                                .replace("\n", ""),
                                group -> group.id().equals(gtid))
                                .stream())
                        .toList();
    }

    private List<Position.MariaGtid> gtids(String variable) {
        return Position.MariaGtid.list(sql.value("SELECT @@global." + variable));
    }

    /** Empty also if it is purged. The server then serves the position only if its log begins right there. */
    private Optional<Group> find(String from, Predicate<Group> wanted) {
        try {
            return first(from, wanted);
        } catch (Failure failure) {
            if (failure.kind() != Failure.Kind.GAP) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    private Optional<Group> first(String from, Predicate<Group> wanted) {
        long end = Position.Spot.end(sql).place();
        try (Dump dump = dump(from)) {
            return dump.search(end, wanted);
        }
    }

    private LastTransaction end() {
        Position.Spot end = Position.Spot.end(sql);
        try (Dump dump = dump(end.toString())) {
            return new LastTransaction(
                    "", 0, sql.server().identity(), new Position.Spot(end.file(), dump.created(), end.offset()));
        }
    }

    private Dump dump(String from) {
        return new Dump(connector.get(), new Position(from, maria), serverId, false);
    }

    private Failure gap(String cause) {
        return Dump.gap(position.shown(), cause);
    }
}
