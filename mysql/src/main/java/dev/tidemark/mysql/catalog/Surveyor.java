package dev.tidemark.mysql.catalog;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.wire.Server;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.TableName;
import dev.tidemark.sift.Siftings;
import dev.tidemark.source.Shape;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.structure.Alteration;
import dev.tidemark.structure.Definitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Tells a lane of catalogs, and of the steps between them. */
public record Surveyor(Pipeline pipeline, Scope scope, boolean forReplica) {
    public Server server() {
        return scope.server();
    }

    public Cascades cascades(Catalog catalog, Dictionary dictionary) {
        return new Cascades(catalog, pipeline.selection(), forReplica, dictionary);
    }

    /** {@code empty} has the ids of the tables that have just been made. */
    public Survey survey(Catalog catalog, Set<String> empty, Cascades cascades) {
        Columns.observe(catalog, pipeline.selection());
        List<Relation> chosen = catalog.tables().stream()
                .filter(table -> pipeline.selection().matches(table.name()))
                .toList();
        Map<TableName, Finding> waiting = new TreeMap<>();
        chosen.stream()
                .filter(table -> table.shadow() == null)
                .forEach(table -> Optional.ofNullable(table.obstacle())
                        .ifPresent(obstacle -> waiting.put(table.name(), obstacle)));
        return new Survey(
                chosen.stream().filter(Relation::carried).map(this::describe).toList(),
                waiting,
                catalog.selection().equals(pipeline.selection().texts()),
                0,
                Long.toString(catalog.edition()),
                new Survey.Logged(
                        catalog.encode(),
                        forReplica ? Description.of(catalog, scope, pipeline) : Definitions.NONE,
                        empty,
                        cascades.all()));
    }

    /** A feed starts anew under another name, and a replica with other columns. */
    public SourceTable describe(Relation table) {
        Selection selection = pipeline.selection();
        List<Field> key = table.key();
        Object output = forReplica
                ? selection.excludedColumns(table.name()).stream().sorted().toList()
                : selection.into(table.name());
        String incarnation =
                key.stream().map(field -> field.id() + field.collation()).toList() + " " + output
                        + new Siftings(selection).signature(table.name());
        return new SourceTable(
                table.name(),
                table.id(),
                incarnation,
                Shape.UNCHANGING,
                !key.isEmpty(),
                Map.of(),
                Set.of(),
                table.storage().estimatedRows());
    }

    public Alteration alteration(Catalog before, Amendment amendment, Survey after) {
        Map<String, Relation> old = before.tables().stream().collect(toMap(Relation::id, table -> table));
        List<Alteration.Altered> altered = new ArrayList<>();
        for (Relation table : amendment.tables()) {
            Relation was = old.get(table.id());
            boolean rewritten = amendment.rewritten().contains(table.id());
            if (was != null
                    && table.carried()
                    && !table.fields().isEmpty()
                    && (rewritten || !was.fields().equals(table.fields()))) {
                Set<Integer> filled = table.chosen(pipeline.selection()).stream()
                        .filter(field -> field.fill() != null && field.id() > was.slots())
                        .map(Field::id)
                        .collect(toSet());
                altered.add(new Alteration.Altered(
                        table.id(),
                        table.schema(pipeline.selection()),
                        List.of(),
                        Alteration.Content.ROWS,
                        rewritten,
                        filled));
            }
        }
        return new Alteration(Definitions.NONE, altered, after, Map.of());
    }
}
