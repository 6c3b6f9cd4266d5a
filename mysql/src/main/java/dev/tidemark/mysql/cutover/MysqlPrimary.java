package dev.tidemark.mysql.cutover;

import dev.tidemark.catalog.LiveCatalog;
import dev.tidemark.cutover.Counter;
import dev.tidemark.cutover.Fence;
import dev.tidemark.cutover.Holding;
import dev.tidemark.cutover.Primary;
import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A MySQL or MariaDB server, or one of its databases, that an application leaves. {@code owner} tells the pipeline from others. */
public record MysqlPrimary(Pool<Sql> pool, MysqlUri uri, Pipeline pipeline, String owner) implements Primary {
    private Dictionary dictionary() {
        return new Dictionary(pool, uri.database(), pipeline.selection());
    }

    @Override
    public List<Holding> holdings() {
        Dictionary dictionary = dictionary();
        return Stream.concat(
                        dictionary.list().keySet().stream()
                                .filter(table -> !table.table().startsWith(Scope.OWN_PREFIX))
                                .map(table -> new Holding(Holding.Sort.TABLE, table)),
                        dictionary.sequences().stream()
                                .filter(name -> !pipeline.selection().matches(name))
                                .map(name -> new Holding(Holding.Sort.SEQUENCE, name)))
                .toList();
    }

    @Override
    public LiveCatalog catalog() {
        return new MysqlCatalog(pool, uri);
    }

    @Override
    public List<Counter> counters(Set<TableName> tables) {
        List<TableName> sequences = dictionary().sequences().stream()
                .filter(pipeline.selection()::matches)
                .toList();
        return pool.with(sql -> Stream.concat(
                        tables.stream()
                                .flatMap(table -> AutoIncrement.of(sql, table).stream()
                                        .map(counter -> new Counter(
                                                null,
                                                List.of(new Counter.Place(table, counter.column())),
                                                counter.next(),
                                                false,
                                                Counter.Course.UPWARDS))),
                        sequences.stream().map(name -> sequence(sql, name)))
                .toList());
    }

    /** Past all values that the server has cached. A step of 0 is that of its auto-increment counters. */
    private static Counter sequence(Sql sql, TableName name) {
        List<String> row = sql.query(
                        "SELECT next_not_cached_value, IF(increment = 0, @@auto_increment_increment, increment), minimum_value, maximum_value, cycle_option FROM "
                                + Sql.name(name))
                .get(0);
        return new Counter(
                name,
                List.of(),
                new BigInteger(row.get(0)),
                false,
                new Counter.Course(
                        Long.parseLong(row.get(1)),
                        new BigInteger(row.get(2)),
                        new BigInteger(row.get(3)),
                        row.get(4).equals("1")));
    }

    @Override
    public Fence fence(String admitted) {
        return new MysqlFence(pool, uri, admitted, owner);
    }
}
