package dev.tidemark.postgres.structure;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.setting.Drift;
import dev.tidemark.setting.Exclusions;
import dev.tidemark.sink.Replica;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inference;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Makes a source's objects in a transaction that the caller rolls back, and tells what would and would not work. */
public final class Rehearsal {
    private final Sql sql;
    private final Pipeline pipeline;
    private final Model model;
    private final Powers powers;
    private final List<Finding> findings = new ArrayList<>();

    public Rehearsal(Sql sql, StateTable store, Pipeline pipeline) {
        this.sql = sql;
        this.pipeline = pipeline;
        this.model = new Model(store, 0);
        this.powers = Powers.of(sql);
    }

    public List<Finding> of(Revision first) {
        model.take(new Revision(first.changes(), first.listed(), Set.of()).apart(first.shards()), (id, standing) -> {});
        return make(first.stale());
    }

    public List<Finding> of(List<Schema> tables) {
        for (Schema schema : tables) {
            if (schema.id().isEmpty()) {
                TableName borrowed = pipeline.selection().into(schema.name());
                findings.addAll(Fitting.rights(sql, borrowed, powers));
                refuseRows(borrowed);
            } else {
                Inference.follow(new Evidence(sql), model, new Inventory(), schema);
            }
        }
        return make(model.standings.keySet());
    }

    private List<Finding> make(Set<String> copied) {
        Choice choice = new Choice(model, pipeline, powers);
        Inventory wanted = choice.wanted();
        if (feedsItself(wanted)) {
            return List.of(Finding.obstacle(
                    "The source and the target are the same database, and the pipeline would follow its own output.",
                    "Correct the target's URI, or write with `into` to tables that `tables` does not match."));
        }
        for (Setback setback : new Reconciler(sql, model, wanted, powers).run()) {
            findings.add(setback.finding());
        }
        copied.stream()
                .sorted()
                .flatMap(id -> Stream.ofNullable(wanted.find(id)))
                .forEach(table -> refuseRows(table.fullName()));
        choice.leftOut.forEach(this::leftOut);
        settings();
        differences(choice.chosen.all().stream()
                .map(object -> model.source.require(object.id()))
                .sorted(Kind.ORDER)
                .toList());
        return findings;
    }

    /** They are not tried, since moving a table that is there may take hours. */
    private void settings() {
        new Tuner(sql, model, pipeline).plan(powers, List.of()).forEach(adjustment -> {
            Drift drift = adjustment.drift();
            if (!adjustment.isPossible()) {
                findings.add(drift.finding());
            } else if (drift.source() == null) {
                findings.add(drift.needing("The run will take it away.").finding());
            }
        });
        Tablespaces tablespaces = new Tablespaces(pipeline, powers, model.source);
        TableSettings.holders(model).stream()
                .flatMap(table -> model.source.settings(table.id()).stream())
                .filter(setting ->
                        setting.name().equals(Tablespaces.SETTING) && !new Exclusions(pipeline).has(setting.name()))
                .map(setting -> setting.trait("value"))
                .distinct()
                .filter(name ->
                        !tablespaces.isMapped(name) && tablespaces.remedy(name).isEmpty())
                .forEach(name -> findings.add(Finding.warning(
                        "The source's tablespace " + name + " is not mapped, so the target's of that name is used.",
                        "Map it with `tablespaces` to choose another.")));
    }

    private String database(String trait) {
        return Optional.ofNullable(model.source.find(Description.DATABASE))
                .map(database -> database.trait(trait))
                .orElse("");
    }

    private boolean feedsItself(Inventory wanted) {
        return database("identity").equals(sql.value(Description.IDENTITY))
                && wanted.all().stream()
                        .anyMatch(table ->
                                Kind.TABLE.is(table) && pipeline.selection().matches(table.fullName()));
    }

    private void refuseRows(TableName table) {
        Existing.of(sql, table)
                .filter(found -> pipeline.existingRows() == Option.ExistingRows.STOP)
                .filter(found -> sql.holds("EXISTS (SELECT FROM " + found.from() + ")"))
                .ifPresent(found -> findings.add(Replica.holdsRows(found.name())));
    }

    private void leftOut(Definition object, String reason) {
        String cause = "Not carried: " + Choice.describe(model.source, object) + ", as " + reason + ".";
        findings.add(
                Choice.needsSilence(object) && !powers.silencesTriggers()
                        ? Finding.obstacle(cause, powers.remedyForTriggers())
                        : Finding.warning(cause, "Make it on the target by hand if you need it there."));
    }

    private void differences(List<Definition> carried) {
        Set<String> absent = new TreeSet<>();
        Set<String> foreign = new TreeSet<>();
        for (Definition object : carried) {
            object.traits().keySet().stream()
                    .filter(key -> key.startsWith(Statements.GRANT) && !key.equals(Statements.GRANT))
                    .map(key -> key.substring(Statements.GRANT.length()))
                    .filter(role -> !powers.roles().containsKey(role))
                    .forEach(absent::add);
            if (object.has("owner") && !Kind.SCHEMA.is(object) && !powers.canGive(object)) {
                (powers.roles().containsKey(object.trait("owner")) ? foreign : absent).add(object.trait("owner"));
            }
            if (Kind.MATERIALIZED_VIEW.is(object)) {
                warn(
                        object,
                        "is made without its rows",
                        "`tidemark cutover` refreshes it. If you need it before, do so by hand.");
            } else if (object.has("firesOnReplica")) {
                warn(
                        object,
                        "is made so that it does not fire on replicated rows",
                        "Enable it for replicas on the target if it should.");
            } else if (object.has("forcedRowSecurity") && !powers.bypassesRowSecurity()) {
                warn(
                        object,
                        "is made without FORCE ROW LEVEL SECURITY",
                        "ALTER ROLE " + Sql.name(powers.role()) + " BYPASSRLS;");
            }
        }
        absent.forEach(role -> findings.add(Finding.warning(
                "Not carried: the ownership and rights of " + role + ", a role that the target lacks.",
                "CREATE ROLE " + Sql.name(role) + ";")));
        foreign.forEach(role -> findings.add(Finding.warning(
                "Not carried: the ownership of " + role + ", whose rights " + powers.role() + " lacks on the target.",
                "GRANT " + Sql.name(role) + " TO " + Sql.name(powers.role()) + ";")));
        if (carried.stream().anyMatch(object -> Kind.SEQUENCE.is(object) || Kind.IDENTITY.is(object))) {
            findings.add(Finding.warning(
                    "Not carried: the current values of sequences.",
                    "`tidemark cutover` moves them on. Let nothing write to the target before that."));
        }
        if (!database("largeObjects").isEmpty()) {
            findings.add(Finding.warning(
                    "Not carried: large objects, which the log does not hold.", "Copy them with pg_dump."));
        }
    }

    private void warn(Definition object, String how, String remedy) {
        findings.add(
                Finding.warning("On the target, " + Choice.describe(model.source, object) + " " + how + ".", remedy));
    }
}
