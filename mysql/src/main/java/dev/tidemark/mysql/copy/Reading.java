package dev.tidemark.mysql.copy;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.catalog.Surveyor;
import dev.tidemark.mysql.log.Headway;
import dev.tidemark.mysql.log.Position;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.TableReader;
import dev.tidemark.task.Pool;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What the readers of one table share: the query for its rows, and the check that it is still the table that was meant. */
public final class Reading {
    /** The table is locked, or lacks its tablespace until another is imported. */
    private static final Set<Integer> PASSING_STATES = Set.of(ServerError.LOCK_TIMEOUT, 1814);

    final Pool<Sql> pool;
    final Headway headway;
    final Relation table;
    final Query query;
    private final long since;

    private Reading(
            Pool<Sql> pool, Headway headway, Relation table, Selection selection, Charsets charsets, long since) {
        this.pool = pool;
        this.headway = headway;
        this.table = table;
        this.query = new Query(table, selection, charsets);
        this.since = since;
    }

    /** Waits for the log to be read to its end. Empty if the table is not as surveyed, or not yet confirmed. */
    public static Optional<TableReader> open(
            Pool<Sql> pool, Headway headway, SourceTable surveyed, Surveyor surveyor, Charsets charsets) {
        headway.await(pool.with(Position.Spot::end).place());
        Visibility.Before visible = pool.with(new Visibility(headway)::await);
        return headway.find(surveyed.name())
                .filter(table -> table.carried()
                        && table.trust() == Relation.Trust.CONFIRMED
                        && !surveyor.describe(table).outdates(surveyed))
                .map(table ->
                        new Reading(pool, headway, table, surveyor.pipeline().selection(), charsets, visible.place()))
                .flatMap(reading -> surveyed.keyed()
                        ? Optional.of(new KeyedReader(reading, visible))
                        : KeylessReader.open(reading));
    }

    /** Empty if the table is gone, has changed or is being changed. */
    <T> Optional<T> attempt(Supplier<T> read) {
        try {
            return Optional.of(read.get());
        } catch (Failure failure) {
            if (ServerError.isGone(failure)) {
                headway.suspect();
            } else if (!PASSING_STATES.contains(ServerError.code(failure))) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    /** Whether no statement has been about the table, up to the end that the log has now. */
    boolean holds() {
        headway.await(pool.with(Position.Spot::end).place());
        return headway.untouchedSince(table.name(), since)
                && headway.find(table.name())
                        .filter(now -> now.fields().equals(table.fields()))
                        .isPresent();
    }
}
