package dev.tidemark.mysql.replica;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.catalog.Description;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.sink.Replica;
import dev.tidemark.state.BulkStore;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inference;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Tells what would and would not work of a first run. No statement can be taken back here, so each is only prepared. */
final class Rehearsal {
    private final Site site;
    private final Pipeline pipeline;
    private final Model model;
    private final List<Finding> findings = new ArrayList<>();

    Rehearsal(Site site, BulkStore store, Pipeline pipeline) {
        this.site = site;
        this.pipeline = pipeline;
        this.model = new Model(store, 0);
    }

    List<Finding> of(Revision first) {
        model.take(first, (id, standing) -> {});
        return make(first.stale());
    }

    List<Finding> of(List<Schema> tables) {
        for (Schema schema : tables) {
            if (schema.id().isEmpty()) {
                TableName borrowed = pipeline.selection().into(schema.name());
                findings.addAll(Fitting.conduct(site, site.require(borrowed), false));
                refuseRows(borrowed);
            } else {
                Inference.follow(site, model, new Inventory(), schema);
            }
        }
        return make(model.standings.keySet());
    }

    private List<Finding> make(Set<String> copied) {
        Blueprint plan = new Blueprint(model, pipeline, site, Set.of());
        List<Definition> tables = plan.wanted.all().stream()
                .filter(Kind.TABLE::is)
                .sorted(Comparator.comparing(Definition::fullName))
                .toList();
        if (feedsItself(tables)) {
            return List.of(Finding.obstacle(
                    "The source and the target are the same server, and the pipeline would follow its own output.",
                    "Correct the target's URI, or write to a database that the source's URI and `tables` leave out."));
        }
        tables.stream()
                .map(Definition::schema)
                .distinct()
                .forEach(database -> findings.addAll(rights(site.sql, database)));
        for (Definition table : findings.isEmpty() ? tables : List.<Definition>of()) {
            if (site.show(table.fullName()).isEmpty()) {
                prepare(
                                site.sql,
                                TableStatements.create(
                                        table.fullName(), table, TableStatements.columns(plan.wanted, table.id())))
                        .filter(failure -> !ServerError.isGone(failure))
                        .ifPresent(failure -> findings.add(TableStep.CREATE.refused(table, failure)));
            } else {
                findings.addAll(Fitting.misfits(site, plan.wanted, table));
                if (copied.contains(table.id())) {
                    refuseRows(table.fullName());
                }
            }
        }
        Stream.concat(
                        plan.leftOut.stream(),
                        model.source.all().stream()
                                .filter(Rehearsal::standsAlone)
                                .map(object -> "the " + object.kind().replace('_', ' ') + " " + object.fullName())
                                .sorted())
                .forEach(object -> findings.add(Finding.warning(
                        "Not carried: " + object + ".", "Make it on the target by hand if you need it there.")));
        return findings;
    }

    private static boolean standsAlone(Definition object) {
        return object.parent() == null
                && Stream.of(Kind.VIEW, Kind.MATERIALIZED_VIEW, Kind.FUNCTION, Kind.PROCEDURE, Kind.SEQUENCE)
                        .anyMatch(kind -> kind.is(object));
    }

    private boolean feedsItself(List<Definition> tables) {
        return Stream.ofNullable(model.source.find(Description.SERVER))
                .anyMatch(source -> source.trait("identity").equals(site.server.identity())
                        && tables.stream()
                                .anyMatch(table -> pipeline.selection().matches(table.fullName())
                                        && (!source.has("mysqlDatabase")
                                                || source.trait("mysqlDatabase").equals(table.schema()))));
    }

    private void refuseRows(TableName table) {
        if (pipeline.existingRows() == Option.ExistingRows.STOP && site.holdsRows(table)) {
            findings.add(Replica.holdsRows(table));
        }
    }

    private static Optional<Failure> prepare(Sql sql, String statement) {
        return sql.attempt("PREPARE probe FROM " + Sql.text(statement));
    }

    /** What the user lacks to write to a database. */
    static List<Finding> rights(Sql sql, String database) {
        String table = Sql.name(new TableName(database, Scope.OWN_PREFIX + "probe"));
        boolean denied = Stream.of(
                        "CREATE TABLE %s (c int)",
                        "SELECT * FROM %s", "INSERT INTO %s VALUES (1)", "UPDATE %s SET c = 1", "DELETE FROM %s")
                .anyMatch(statement -> prepare(sql, statement.replace("%s", table))
                        .filter(ServerError::isDenied)
                        .isPresent());
        return !denied
                ? List.of()
                : List.of(Finding.obstacle(
                        "The user may not make and write tables in the target's database " + database + ".",
                        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES ON "
                                + Sql.name(database) + ".* TO " + sql.account() + ";"));
    }
}
