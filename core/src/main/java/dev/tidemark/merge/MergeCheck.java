package dev.tidemark.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.Sharding;
import dev.tidemark.row.TableName;
import dev.tidemark.sink.Replica;
import dev.tidemark.sink.Sink;
import dev.tidemark.source.Source;
import dev.tidemark.state.CopyProgress;
import dev.tidemark.state.LaneState;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of a preflight that is about merged tables. */
public final class MergeCheck {
    private final Pipeline pipeline;
    private final @Nullable Replica replica;
    private final Mergers saved;
    private final Map<TableName, Map<ShardName, Layout>> groups = new TreeMap<>();
    private final List<Definition> databases = new ArrayList<>();
    private final List<Finding> findings = new ArrayList<>();

    public MergeCheck(Pipeline pipeline, Sink sink, Mergers saved) {
        this.pipeline = pipeline;
        this.replica = sink instanceof Replica database ? database : null;
        this.saved = saved;
    }

    static Finding keyless(ShardName shard) {
        return Finding.obstacle(
                "The shard " + shard + " has no key, so nothing would tell its rows from those of other shards.",
                "Give its rule a `shard_column`, or give the table a primary key.");
    }

    static Finding hasShardColumn(ShardName shard, String column) {
        return Finding.obstacle(
                "The shard " + shard + " has a column " + column + " of its own.",
                "Choose another `shard_column`, or leave that column out with exclude_columns.");
    }

    /** Takes in a source's shards, and returns what is left of its first revision without them. */
    public @Nullable Revision add(String source, Source.Inspection inspection, @Nullable LaneState lane) {
        Selection selection = pipeline.selection();
        Revision first = inspection.first();
        Map<String, Layouts.Described> described = first == null ? Map.of() : Layouts.described(first.changes());
        for (Schema schema : inspection.shards()) {
            Layouts.Described found = described.get(schema.id());
            groups.computeIfAbsent(selection.into(schema.name()), unused -> new LinkedHashMap<>())
                    .put(
                            new ShardName(source, schema.name()),
                            found == null
                                    ? Layouts.next(Layout.EMPTY, schema, true)
                                    : Layouts.next(
                                            Layout.EMPTY,
                                            found.table(),
                                            found.parts(),
                                            selection.excludedColumns(schema.name())));
        }
        if (lane != null) {
            refuseChangedRules(source, lane);
        }
        if (first == null || inspection.shards().isEmpty()) {
            return first;
        }
        first.changes().stream()
                .flatMap(change -> change.objects().stream())
                .filter(Kind.DATABASE::is)
                .forEach(database ->
                        databases.add(database.with("mysqlProduct", "").with("largeObjects", "")));
        return first.apart(inspection.shards().stream().map(Schema::id).collect(toSet()));
    }

    /** Rows that have been written one way cannot go on in another. */
    private void refuseChangedRules(String source, LaneState lane) {
        Selection selection = pipeline.selection();
        Map<TableName, TableName> shards = new HashMap<>();
        lane.checkpoint().gate().shards().forEach(shard -> shards.put(shard.name(), shard.into()));
        lane.checkpoint().copies().stream()
                .map(CopyProgress::table)
                .filter(name -> selection.matches(name)
                        && lane.carried().stream()
                                .anyMatch(table -> table.name().equals(name)))
                .filter(name -> !Objects.equals(
                        shards.get(name),
                        selection
                                .shardColumn(name)
                                .map(column -> selection.into(name))
                                .orElse(null)))
                .findFirst()
                .ifPresent(
                        name -> findings.add(
                                Finding.obstacle(
                                        new ShardName(source, name) + " has so far been "
                                                + (shards.containsKey(name)
                                                        ? "merged into " + shards.get(name)
                                                        : "a table of its own")
                                                + ", and the pipeline now says otherwise.",
                                        (shards.containsKey(name)
                                                        ? "Keep its rule as it was"
                                                        : "Give its rule `merge: no`")
                                                + "; or leave it out of `tables` for one run, and add it under another name in `into`.")));
    }

    /** {@code rehearses} is whether the sink can be tried out. */
    public List<Finding> findings(boolean rehearses) {
        List<Merger> fresh = new ArrayList<>();
        groups.forEach((name, shards) -> {
            Merger known = saved.find(name).orElse(null);
            Set<String> columns = shards.keySet().stream()
                    .map(shard ->
                            pipeline.selection().shardColumn(shard.table()).orElse(""))
                    .collect(toSet());
            String column = known == null ? columns.iterator().next() : known.shardColumn();
            if (replica == null && column.isEmpty() && columns.equals(Set.of(Sharding.HIDDEN_COLUMN))) {
                findings.add(
                        Finding.obstacle(
                                name
                                        + " has been written without a shard column, so a consumer that goes by its key loses a row if two shards ever have the same one.",
                                "Set `shard_keys: unique` if they never do, and the output goes on as it was. Otherwise take its rule out for one run, and add it again with another name in `into`."));
            } else if (!columns.equals(Set.of(column))) {
                findings.add(Finding.obstacle(
                        name + " has " + (column.isEmpty() ? "no shard column" : "the shard column " + column)
                                + ", and a rule says otherwise.",
                        "Give all its rules the same `shard_column`. To change that, choose another name in `into`."));
            } else if (known == null || known.version() == 0) {
                compare(name, column, shards).ifPresent(fresh::add);
            }
        });
        if (replica != null && rehearses && !fresh.isEmpty()) {
            // A user's type is made by a lane, and has been tried out with that lane's tables.
            fresh.replaceAll(table -> Merger.founded(
                    table.name(),
                    table.shardColumn(),
                    table.layout()
                            .with(table.layout().fields().stream()
                                    .map(MergeCheck::standIn)
                                    .toList())));
            Replica verbatim = replica.verbatim();
            Set<Finding> found = new LinkedHashSet<>();
            (databases.isEmpty()
                            ? Stream.of(List.<Definition>of())
                            : databases.stream().map(List::of))
                    .forEach(database ->
                            found.addAll(verbatim.rehearse(new Design(verbatim, pipeline).first(fresh, database))));
            findings.addAll(found);
        }
        return findings;
    }

    private static Field standIn(Field field) {
        boolean own = field.column().engine() == Engine.POSTGRES
                && field.trait("type").contains(".");
        return (own ? field.with("type", "text").with("approximate", "t") : field)
                .with(Field.DEFAULT, "")
                .with(Field.FILL, "");
    }

    /** Tells how shards differ from most of their fellows, and returns the table that they would found. */
    private Optional<Merger> compare(TableName name, String column, Map<ShardName, Layout> shards) {
        if (shards.values().stream()
                        .flatMap(layout -> layout.fields().stream())
                        .map(field -> field.column().engine())
                        .distinct()
                        .count()
                > 1) {
            shards.replaceAll((shard, layout) -> layout.portable());
        }
        int before = findings.size();
        shards.forEach((shard, layout) -> {
            if (findings.size() == before
                    && replica != null
                    && column.isEmpty()
                    && layout.key().isEmpty()) {
                findings.add(keyless(shard));
            } else if (findings.size() == before && layout.field(column).isPresent()) {
                findings.add(hasShardColumn(shard, column));
            }
        });
        Map<String, List<ShardName>> alike = new LinkedHashMap<>();
        shards.forEach((shard, layout) -> alike.computeIfAbsent(layout.shape(), unused -> new ArrayList<>())
                .add(shard));
        List<ShardName> most = Collections.max(alike.values(), Comparator.comparingInt(List::size));
        Layout usual = requireNonNull(shards.get(most.get(0)));
        boolean optimistic = pipeline.get(Option.SHARD_MODE) == Option.ShardMode.OPTIMISTIC;
        Optional<Layout> joined = Join.of(
                Layout.EMPTY,
                shards.values().stream()
                        .map(layout -> new Join.Move(Layout.EMPTY, layout))
                        .toList(),
                false);
        for (List<ShardName> others : alike.values()) {
            Layout other = requireNonNull(shards.get(others.get(0)));
            if (!others.equals(most)) {
                findings.add(new Finding(
                        !optimistic || joined.isEmpty(),
                        "The shards of %s differ: %s from %s, as if by %s."
                                .formatted(name, some(others), some(most), usual.differenceTo(other)),
                        optimistic && joined.isPresent()
                                ? "The table gets the columns of all, each in its widest type."
                                : "Make them alike, for example with `%s`%s."
                                        .formatted(
                                                Diagnosis.statement(
                                                        others.get(0).table(), other.differenceTo(usual)),
                                                joined.isPresent() ? ", or set `shard_mode: optimistic`" : "")));
            }
        }
        return findings.stream().skip(before).anyMatch(Finding::blocks)
                ? Optional.empty()
                : joined.map(layout -> Merger.founded(name, column, layout));
    }

    private static String some(List<ShardName> shards) {
        return shards.stream().limit(3).map(ShardName::toString).collect(joining(", "))
                + (shards.size() > 3 ? " and " + (shards.size() - 3) + " more" : "");
    }
}
