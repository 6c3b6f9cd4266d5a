package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.setting.Adjustment;
import dev.tidemark.setting.Drift;
import dev.tidemark.setting.Exclusions;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Model;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives a target the settings of a PostgreSQL source, in the open transaction. It goes by the target's catalog and not by what it
 * has done before, so it also takes away what the source no longer has, and writes nothing where the two agree.
 */
final class Tuner {
    private final Sql sql;
    private final Model model;
    private final Pipeline pipeline;
    private final Exclusions exclusions;

    /** For each table, all that its settings depended on when they were last compared. */
    private final Map<String, List<Definition>> compared = new HashMap<>();

    private final Map<String, List<Finding>> warnings = new LinkedHashMap<>();

    Tuner(Sql sql, Model model, Pipeline pipeline) {
        this.sql = sql;
        this.model = model;
        this.pipeline = pipeline;
        this.exclusions = new Exclusions(pipeline);
    }

    private boolean applies() {
        return Optional.ofNullable(model.source.find(Description.DATABASE))
                .filter(database -> database.has(Tablespaces.SETTING))
                .isPresent();
    }

    /** Makes the next {@link #tuneTables} look at every table. */
    void forget() {
        compared.clear();
    }

    void tuneTables(Powers powers) {
        List<Definition> tables = applies() ? TableSettings.holders(model) : List.of();
        Set<String> ids = Stream.concat(tables.stream().map(Definition::id), Stream.of(Description.DATABASE))
                .collect(toSet());
        compared.keySet().retainAll(ids);
        warnings.keySet().retainAll(ids);
        List<Definition> changed = new ArrayList<>();
        for (Definition table : tables) {
            List<Definition> grounds = Stream.concat(
                            model.source.settings(table.id()).stream(),
                            model.made
                                    .lineage(table)
                                    .flatMap(above ->
                                            Stream.concat(Stream.of(above), model.made.parts(above.id()).stream())))
                    .toList();
            if (!grounds.equals(compared.put(table.id(), grounds))) {
                changed.add(table);
            }
        }
        tables(powers).adjustments(changed).forEach(this::adjust);
    }

    /** {@code former} are the settings that the source had before. */
    void tuneDatabase(Powers powers, List<Definition> former) {
        adjust(Description.DATABASE, database(powers, former));
    }

    private void adjust(String id, List<Adjustment> adjustments) {
        List<Finding> left = new ArrayList<>();
        for (Adjustment adjustment : adjustments) {
            Drift drift = adjustment.drift();
            if (adjustment.isPossible()) {
                // The server's words may quote a value.
                sql.attempt(adjustment.statement())
                        .ifPresent(refusal -> left.add(drift.refused(ServerError.reason(refusal)
                                        .replaceFirst("(invalid value for parameter \"[^\"]*\\.[^\"]*\").*", "$1"))
                                .finding()));
            } else if (drift.source() != null) {
                left.add(drift.finding());
            }
        }
        warnings.put(id, left);
    }

    private TableSettings tables(Powers powers) {
        return new TableSettings(sql, model, new Tablespaces(pipeline, powers, model.source), exclusions);
    }

    /** Several sources have no settings in common, and a target that gets only some tables has a life of its own. */
    private List<Adjustment> database(Powers powers, List<Definition> former) {
        Set<String> ids = former.stream().map(Definition::id).collect(toSet());
        return !applies() || pipeline.sources().size() > 1
                ? List.of()
                : new DatabaseSettings(sql, powers, new Tablespaces(pipeline, powers, model.source), exclusions)
                        .adjustments(
                                model.source.settings(Description.DATABASE),
                                setting -> !pipeline.selection().explicit() || ids.contains(setting.id()));
    }

    /** All that it would do, without doing it. */
    List<Adjustment> plan(Powers powers, List<Definition> former) {
        return !applies()
                ? List.of()
                : Stream.concat(
                                tables(powers).adjustments(TableSettings.holders(model)).values().stream()
                                        .flatMap(List::stream),
                                database(powers, former).stream())
                        .filter(adjustment ->
                                adjustment.isPossible() || adjustment.drift().source() != null)
                        .toList();
    }

    Stream<Finding> warnings() {
        return warnings.values().stream().flatMap(List::stream);
    }
}
