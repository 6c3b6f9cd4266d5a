package dev.tidemark.mysql.cutover;

import dev.tidemark.catalog.LiveCatalog;
import dev.tidemark.catalog.Mismatch;
import dev.tidemark.cutover.Counter;
import dev.tidemark.cutover.Fence;
import dev.tidemark.cutover.Standby;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A MySQL or MariaDB replica that takes over. */
public record MysqlStandby(Pool<Sql> pool, MysqlUri uri, Pipeline pipeline) implements Standby {
    @Override
    public LiveCatalog catalog() {
        return new MysqlCatalog(pool, uri);
    }

    @Override
    public boolean hasSequences() {
        return pool.with(sql -> sql.server().maria());
    }

    @Override
    public List<Mismatch> refresh(int node) {
        return List.of();
    }

    @Override
    public List<Finding> advance(List<Counter> counters) {
        List<Finding> lacking = new ArrayList<>();
        try (Sql sql = Sql.connectToWrite(uri)) {
            // A reader's open transaction must not make the pause last.
            sql.execute("SET lock_wait_timeout = 10");
            for (Counter counter : counters) {
                for (Counter.Place place : counter.columns()) {
                    AutoIncrement own = AutoIncrement.of(sql, place.table())
                            .filter(found -> found.column().equalsIgnoreCase(place.column()))
                            .orElse(null);
                    if (own == null || counter.course().step() < 0) {
                        lacking.add(Counter.lacking(place));
                    } else if (counter.next().compareTo(own.next()) > 0) {
                        sql.execute("ALTER TABLE " + Sql.name(place.table()) + " AUTO_INCREMENT = " + counter.next());
                    }
                }
                if (counter.name() != null
                        && counter.columns().isEmpty()
                        && sql.server().maria()) {
                    advance(sql, counter.name(), counter);
                }
            }
        }
        return lacking;
    }

    /** The server keeps the ends of a bigint for itself, and never moves a sequence back. */
    private static void advance(Sql sql, TableName name, Counter counter) {
        BigInteger end = BigInteger.valueOf(Long.MAX_VALUE - 1);
        Counter.Course course = counter.course();
        sql.execute("CREATE SEQUENCE IF NOT EXISTS " + Sql.name(name) + " "
                + new Counter.Course(
                                course.step(),
                                course.least().max(end.negate()),
                                course.most().min(end),
                                course.cycles())
                        .options());
        sql.execute("DO SETVAL(" + Sql.name(name) + ", " + counter.value() + ", " + counter.used() + ")");
    }

    /** The server has done that with each row. */
    @Override
    public void advancePastRows(Set<TableName> tables) {}

    @Override
    public Fence fence() {
        return new MysqlFence(pool, uri, pipeline.get(Option.NAME), "");
    }
}
