package dev.tidemark.postgres.cutover;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.catalog.LiveCatalog;
import dev.tidemark.cutover.Counter;
import dev.tidemark.cutover.Fence;
import dev.tidemark.cutover.Holding;
import dev.tidemark.cutover.Primary;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.catalog.Catalog;
import dev.tidemark.postgres.catalog.Relation;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.task.Pool;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A PostgreSQL database that an application leaves. {@code owner} tells the pipeline from others. */
public record PostgresPrimary(Pool<Sql> pool, Pipeline pipeline, String owner) implements Primary {
    @Override
    public List<Holding> holdings() {
        Selection selection = pipeline.selection();
        return pool.with(sql -> {
            Catalog catalog = Catalog.whole(sql);
            Set<String> configured = Set.copyOf(sql.values("SELECT unnest(extconfig) FROM pg_extension"));
            List<Holding> holdings = new ArrayList<>();
            Set<Relation> chosen = new LinkedHashSet<>(catalog.selected(selection));
            Set<Relation> inside = chosen.stream()
                    .flatMap(table -> catalog.leaves(table).stream())
                    .collect(toSet());
            for (Relation table : catalog.all()) {
                // An extension fills its own tables, but for those that it declares to hold its user's data.
                if (!table.partition() && (!table.extension() || configured.contains(table.id()))) {
                    List<Relation> outside = catalog.leaves(table).stream()
                            .filter(leaf -> !inside.contains(leaf))
                            .toList();
                    chosen.addAll(outside.equals(catalog.leaves(table)) ? List.of(table) : outside);
                }
            }
            chosen.forEach(table -> holdings.add(new Holding(
                    catalog.leaves(table).stream().allMatch(Relation::logged)
                            ? Holding.Sort.TABLE
                            : Holding.Sort.UNLOGGED_TABLE,
                    table.name())));
            Sequences.of(sql).stream()
                    .filter(sequence -> sequence.columns().isEmpty() && !selection.matches(sequence.name()))
                    .forEach(sequence -> holdings.add(new Holding(Holding.Sort.SEQUENCE, sequence.name())));
            if (sql.holds("EXISTS (SELECT FROM pg_largeobject_metadata)")) {
                holdings.add(new Holding(Holding.Sort.LARGE_OBJECT, null));
            }
            return holdings;
        });
    }

    @Override
    public LiveCatalog catalog() {
        return new PostgresCatalog(pool);
    }

    @Override
    public List<Counter> counters(Set<TableName> tables) {
        return pool.with(sql -> Sequences.read(
                sql,
                Sequences.of(sql).stream()
                        .flatMap(sequence -> {
                            List<Counter.Place> carried = sequence.columns().stream()
                                    .filter(place -> tables.contains(place.table())
                                            && !pipeline.selection()
                                                    .excludedColumns(place.table())
                                                    .contains(place.column()))
                                    .toList();
                            return !carried.isEmpty()
                                            || (!sequence.owned()
                                                    && pipeline.selection().matches(sequence.name()))
                                    ? Stream.of(new Sequences.Sequence(
                                            sequence.name(), sequence.course(), sequence.owned(), carried))
                                    : Stream.empty();
                        })
                        .toList(),
                "SELECT"));
    }

    @Override
    public Fence fence(String admitted) {
        return new PostgresFence(pool, admitted, owner, !pipeline.selection().explicit());
    }
}
