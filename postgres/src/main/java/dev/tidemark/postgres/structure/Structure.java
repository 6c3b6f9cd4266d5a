package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.setting.Adjustment;
import dev.tidemark.setting.Drift;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Inference;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Revision;
import dev.tidemark.structure.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Keeps a target's objects in step with one source's, in the target's open transaction. */
public final class Structure {
    private final Sql sql;
    private final Pipeline pipeline;
    private final Model model;
    private final Tuner tuner;
    private Powers powers;
    private Inventory wanted = new Inventory();
    private List<Finding> omissions = List.of();
    private List<Finding> warnings = List.of();
    private boolean unsettled;
    private boolean unsaved;

    public Structure(Sql sql, StateTable store, int node, Pipeline pipeline) {
        this.sql = sql;
        this.pipeline = pipeline;
        this.model = new Model(store, node);
        this.tuner = new Tuner(sql, model, pipeline);
        this.powers = Powers.of(sql);
    }

    /** Reads what earlier epochs have made. */
    public void load() {
        model.load();
        SearchPath.follow(sql);
        choose();
    }

    /** {@code outdated} is told of each table whose standing ends or becomes stale, before anything else happens to it. */
    public void revise(Revision revision, BiConsumer<String, Standing> outdated) {
        List<Definition> former = model.source.settings(Description.DATABASE);
        model.take(revision, outdated);
        powers = Powers.of(sql);
        choose();
        if (revision.thorough()) {
            tuner.forget();
        }
        if (revision.changes().stream().anyMatch(Definitions::whole)) {
            tuner.tuneDatabase(powers, former);
        }
        reconcile();
    }

    /** How the settings differ from those among the source's present definitions. It changes nothing. */
    public List<Drift> drift(Definitions source) {
        model.load();
        List<Definition> former = model.source.settings(Description.DATABASE);
        model.source.take(source);
        return tuner.plan(powers, former).stream().map(Adjustment::drift).toList();
    }

    private void choose() {
        Choice choice = new Choice(model, pipeline, powers);
        wanted = choice.wanted();
        omissions = choice.leftOut.keySet().stream()
                .filter(object -> Choice.needsSilence(object) && !powers.silencesTriggers())
                .map(object -> Finding.warning(
                        "The target lacks " + Choice.describe(model.source, object) + ": " + choice.leftOut.get(object)
                                + ".",
                        powers.remedyForTriggers()))
                .toList();
    }

    /** Takes every step that is due, and fails if rows depend on one that cannot be taken. */
    public void reconcile() {
        Reconciler reconciler = new Reconciler(sql, model, wanted, powers);
        List<Setback> setbacks = reconciler.run();
        for (Setback setback : setbacks) {
            if (setback.vital()) {
                throw Failure.fatal(setback.finding().cause(), setback.finding().remedy() + cause(setback, setbacks));
            }
        }
        tuner.tuneTables(powers);
        boolean copying =
                model.standings.values().stream().anyMatch(standing -> standing.phase() != Standing.Phase.LIVE);
        warnings = Stream.of(
                        omissions.stream(),
                        tuner.warnings(),
                        setbacks.stream().filter(setback -> !copying).map(Setback::finding))
                .flatMap(some -> some)
                .toList();
        // A step may need an earlier one to be committed, as one that uses an enum's new value does.
        unsettled = reconciler.tookSteps() && !setbacks.isEmpty();
        unsaved = true;
    }

    /** What went wrong with the objects that a table's columns need. */
    private String cause(Setback vital, List<Setback> setbacks) {
        Set<String> needs = Stream.concat(
                        Stream.of(vital.object()), wanted.members(vital.object().id()).stream())
                .flatMap(object -> object.needs().stream())
                .collect(toSet());
        return setbacks.stream()
                .filter(other -> needs.contains(other.object().id()))
                .map(other -> " " + other.finding().cause())
                .collect(joining());
    }

    /** Makes the table fit some rows, and returns the name of the relation that stores them. */
    public TableName follow(Schema schema) {
        if (Inference.follow(new Evidence(sql), model, wanted, schema)) {
            choose();
            reconcile();
        }
        return name(schema.relation())
                .orElseThrow(() -> Failure.fatal(
                        "The target has no place for the rows of a partition of " + schema.name() + ".",
                        "Run `tidemark recopy` for that table."));
    }

    /** Makes again what someone has dropped of a table that is about to be copied. */
    public void restore(String id) {
        if (name(id).filter(name -> model.forgetLost(
                        id, Existing.of(sql, name).map(table -> table.fields().keySet())))
                .isPresent()) {
            choose();
            reconcile();
        }
    }

    /** Notes that rows go into a table of the user's as it is, and returns whether that is new. */
    public boolean borrow(TableName table) {
        if (model.standings.put("borrowed:" + Sql.name(table), new Standing(Standing.Phase.LIVE, false)) != null) {
            return false;
        }
        Fitting.rights(sql, table, powers).stream().findFirst().ifPresent(obstacle -> {
            throw obstacle.asFailure();
        });
        unsaved = true;
        return true;
    }

    public Optional<TableName> name(String id) {
        return Optional.ofNullable(model.made.find(id)).map(Definition::fullName);
    }

    public Optional<Standing> standing(String id) {
        return Optional.ofNullable(model.standings.get(id));
    }

    /** What becomes due by this is done at the next {@link #reconcile}, before the commit at the latest. */
    public void enter(String id, Standing.Phase phase) {
        model.standings.computeIfPresent(id, (unused, standing) -> standing.in(phase));
        unsettled = true;
    }

    /** The types that a table's columns are to have, by name. */
    public Map<String, String> types(String id) {
        return wanted.members(id).stream().collect(toMap(Definition::name, column -> column.trait("type")));
    }

    /** The tables that are yet to be attached to an outdated table. */
    public List<TableName> unattached(String id) {
        return wanted.family(wanted.require(id))
                .filter(table -> wanted.partitioned(table).isPresent())
                .flatMap(table -> Stream.ofNullable(model.made.find(table.id())))
                .filter(table -> !model.made.root(table).id().equals(id))
                .map(Definition::fullName)
                .toList();
    }

    /** The tables through which a table's columns are yet to be retyped, together with all that inherit from them. */
    public List<TableName> retypedThrough(String id) {
        List<TableName> tables = new ArrayList<>();
        for (Definition column : wanted.members(id)) {
            Definition top = model.made.find(column.id());
            if (top != null && !top.trait("typeId").equals(column.trait("typeId"))) {
                while (model.made.origin(top).isPresent()) {
                    top = model.made.origin(top).orElseThrow();
                }
                tables.add(model.made.require(top.parent()).fullName());
            }
        }
        return tables;
    }

    /** Whether rows may be copied into a table with no step taken first. This spares a look at all objects for each table. */
    public boolean isShaped(String id) {
        Inventory made = model.made;
        Definition table = wanted.require(id);
        return table.equals(made.find(id))
                && made.family(table).count() == wanted.family(table).count()
                && wanted.kin(table)
                        .allMatch(kin -> kin.equals(made.find(kin.id()))
                                && wanted.members(kin.id()).equals(made.members(kin.id()))
                                && made.parts(kin.id()).stream()
                                        .allMatch(part ->
                                                part.equals(wanted.find(part.id())) && !part.has("unvalidated")));
    }

    /** Takes the steps that can be taken, whatever is left. */
    public void advance() {
        var unused = new Reconciler(sql, model, wanted, powers).run();
    }

    /** Finishes its part of the open transaction. */
    public void beforeCommit() {
        if (unsettled) {
            reconcile();
        }
        if (unsaved) {
            model.save();
            unsaved = false;
        }
    }

    public List<Finding> warnings() {
        return warnings;
    }
}
