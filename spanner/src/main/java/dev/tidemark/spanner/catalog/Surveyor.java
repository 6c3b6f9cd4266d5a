package dev.tidemark.spanner.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Column;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Engine;
import dev.tidemark.row.TableName;
import dev.tidemark.sift.NameTracker;
import dev.tidemark.sift.Siftings;
import dev.tidemark.source.Shape;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.structure.Alteration;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Tells a lane of catalogs, and of the steps between them. */
public record Surveyor(Selection selection, String database, boolean forReplica) {
    /** Unless the user names tables, they are those of the stream. One that it has lost stays chosen, so that it is missed. */
    public List<Relation> chosen(Catalog catalog) {
        return catalog.tables().stream()
                .filter(table -> selection.matches(table.name()))
                .filter(table -> selection.explicit() || table.watched() || table.abandoned())
                .toList();
    }

    public List<Relation> carried(Catalog catalog) {
        return chosen(catalog).stream()
                .filter(table -> table.obstacle(selection).isEmpty())
                .toList();
    }

    /** A column that is no longer excluded may have joined the stream since the checkpoint. The next look judges that. */
    public Catalog resume(Catalog saved, List<SourceTable> known) {
        Set<String> ids = known.stream().map(SourceTable::id).collect(toSet());
        return saved.with(saved.tables().stream()
                .map(table ->
                        ids.contains(table.id()) && table.obstacle(selection).isPresent()
                                ? table.withNoneUnwatched()
                                : table)
                .toList());
    }

    Map<TableName, Finding> waiting(Catalog catalog) {
        Map<TableName, Finding> waiting = new TreeMap<>();
        chosen(catalog)
                .forEach(table -> table.obstacle(selection).ifPresent(obstacle -> waiting.put(table.name(), obstacle)));
        return waiting;
    }

    /** Only for a catalog that follows the lane's, since any other has other ids. */
    public Survey survey(Catalog catalog) {
        NameTracker tracker = new NameTracker(selection);
        if (!tracker.isIdle()) {
            tracker.observeAll(catalog.columns());
            carried(catalog).forEach(table -> tracker.requireKey(table.name(), table.key()));
        }
        return new Survey(
                carried(catalog).stream().map(this::describe).toList(),
                waiting(catalog),
                true,
                0,
                Long.toString(catalog.since()),
                new Survey.Logged(
                        catalog.encode(), forReplica ? definitions(catalog) : Definitions.NONE, Set.of(), List.of()));
    }

    /** A feed starts anew under another name, and a replica with other columns. */
    private SourceTable describe(Relation table) {
        Object output =
                forReplica ? new TreeSet<>(selection.excludedColumns(table.name())) : selection.into(table.name());
        return new SourceTable(
                table.name(),
                table.id(),
                output + new Siftings(selection).signature(table.name()),
                Shape.UNCHANGING,
                true,
                Map.of(),
                Set.of(),
                0);
    }

    public Alteration alteration(Catalog before, SchemaHistory.Step step) {
        Catalog after = step.catalog();
        Survey survey = survey(after);
        Map<String, Relation> old = carried(before).stream().collect(toMap(Relation::id, table -> table));
        List<Alteration.Altered> altered = new ArrayList<>();
        for (Relation table : carried(after)) {
            Relation was = old.get(table.id());
            boolean unlogged = step.unlogged().contains(table.id());
            if (was != null && (unlogged || !was.fields().equals(table.fields()))) {
                altered.add(new Alteration.Altered(
                        table.id(),
                        table.schema(selection),
                        List.of(),
                        Alteration.Content.ROWS,
                        unlogged || table.outgrows(was),
                        Set.of()));
            }
        }
        return new Alteration(Definitions.NONE, altered, survey, Map.of());
    }

    /** In PostgreSQL's words. No constraint but the key is made. */
    public Definitions definitions(Catalog catalog) {
        List<Definition> all = new ArrayList<>(List.of(new Definition(
                "database", Kind.DATABASE.label(), null, "", "", Map.of("identity", database), List.of())));
        for (Relation table : carried(catalog)) {
            TableName name = table.name();
            List<Field> key = table.keyFields();
            all.add(new Definition(
                    table.id(),
                    Kind.TABLE.label(),
                    null,
                    name.schema(),
                    name.table(),
                    Map.of(
                            "slots",
                            Integer.toString(table.slots()),
                            "key",
                            key.stream()
                                    .map(field -> Integer.toString(field.id()))
                                    .collect(joining(","))),
                    List.of()));
            for (Field field : table.fields()) {
                Column column = field.column();
                all.add(new Definition(
                                table.id() + "." + field.id(),
                                Kind.COLUMN.label(),
                                table.id(),
                                "",
                                field.name(),
                                Map.of(
                                        "local",
                                        "t",
                                        "type",
                                        column.portable(),
                                        "typeId",
                                        column.portable(),
                                        "number",
                                        Integer.toString(field.id()),
                                        "declared",
                                        column.declared(),
                                        "engine",
                                        Engine.SPANNER.name()),
                                List.of())
                        .with("notNull", key.contains(field) ? "t" : ""));
            }
            all.add(new Definition(
                    table.id() + "/key",
                    Kind.CONSTRAINT.label(),
                    table.id(),
                    name.schema(),
                    name.table().length() <= 58 ? name.table() + "_pkey" : Digest.of(name.table(), 16) + "_pkey",
                    Map.of(
                            "sort",
                            "p",
                            "definition",
                            table.key().stream().map(TableName::quote).collect(joining(", ", "PRIMARY KEY (", ")"))),
                    key.stream().map(field -> table.id() + "." + field.id()).toList()));
        }
        return new Definitions(all, Set.of(), true);
    }
}
