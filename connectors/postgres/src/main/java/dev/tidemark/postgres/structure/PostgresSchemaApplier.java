package dev.tidemark.postgres.structure;

import static dev.tidemark.spi.schema.Modifier.NOT_VALID;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.ExistingTargetTable;
import dev.tidemark.postgres.catalog.PostgresTypeMapper;
import dev.tidemark.postgres.structure.PostgresSchemaReconciler.FailedStep;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.replica.ReplicaTableStatus;
import dev.tidemark.replica.ReplicaTableStatus.Phase;
import dev.tidemark.replica.SchemaApplier;
import dev.tidemark.replica.SchemaInference;
import dev.tidemark.replica.TargetDialect;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectDelta;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.sink.ReplicaSchemaUpdate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps a target's objects in step with one source's, in the target's open transaction. */
public final class PostgresSchemaApplier extends SchemaApplier {
    private final PostgresConnection sql;
    private final PostgresSettingsApplier settingsApplier;
    private final Set<String> unanalyzed = new HashSet<>();
    private final @Nullable IndexBuilder builder;
    /** Null until a lane asks for builds. */
    private @Nullable DeferredIndexes deferred;

    private TargetPrivileges privileges;
    private SchemaObjectGraph wanted = new SchemaObjectGraph();
    private List<PreflightFinding> omissions = List.of();
    private List<PreflightFinding> warnings = List.of();
    private boolean unsettled;
    private boolean unsaved;

    public PostgresSchemaApplier(
            TargetDialect dialect,
            PostgresConnection sql,
            ReplicaSchemaState model,
            PipelineConfig pipeline,
            @Nullable IndexBuilder builder) {
        super(dialect, model, pipeline);
        this.sql = sql;
        this.builder = builder;
        this.settingsApplier = new PostgresSettingsApplier(sql, model, pipeline);
        this.privileges = TargetPrivileges.of(sql);
    }

    @Override
    protected boolean isTransactional() {
        return true;
    }

    @Override
    protected void resume() {
        choose(false);
    }

    @Override
    protected boolean knows(Column column, boolean objects) {
        String type = column.portable().declared();
        return PostgresTypeMapper.isUsable(type, objects)
                && sql.attempt("SELECT " + PostgresQuoting.text(type) + "::regtype")
                        .isEmpty();
    }

    @Override
    protected void revise(ReplicaSchemaUpdate update, BiConsumer<String, ReplicaTableStatus> outdated) {
        if (deferred != null) {
            deferred.await();
            var unused = deferred.collect();
        }
        List<SchemaObject> former = model.source.settings(SchemaObject.DATABASE);
        model.take(update, outdated);
        privileges = TargetPrivileges.of(sql);
        choose(true);
        if (update.thorough()) {
            settingsApplier.forget();
        }
        if (update.changes().stream().anyMatch(SchemaObjectDelta::whole)) {
            settingsApplier.applyToDatabase(privileges, former);
        }
        reconcile();
    }

    private void choose(boolean makesRoles) {
        PostgresDesiredSchema first = new PostgresDesiredSchema(sql, model, pipeline, privileges);
        boolean newRoles = makesRoles && TargetRoles.provide(sql, first.needingRoles(), privileges);
        privileges = newRoles ? TargetPrivileges.of(sql) : privileges;
        PostgresDesiredSchema choice = newRoles ? new PostgresDesiredSchema(sql, model, pipeline, privileges) : first;
        wanted = choice.wanted();
        omissions = choice.leftOut.keySet().stream()
                .filter(object -> PostgresDesiredSchema.actsOnWrites(object) && !privileges.suppressesTriggers())
                .map(object -> PreflightFinding.warning(
                        "The target lacks " + model.source.describe(object) + ": " + choice.leftOut.get(object) + ".",
                        privileges.remedyForTriggers()))
                .toList();
    }

    @Override
    protected void reconcile(String id) {
        choose(false);
        reconcile();
    }

    /** Takes every step that is due, and fails if rows depend on one that cannot be taken. */
    private void reconcile() {
        PostgresSchemaReconciler reconciler = reconciler();
        List<FailedStep> failedSteps = reconciler.run();
        for (FailedStep step : failedSteps) {
            if (step.finding().blocks()) {
                throw Failure.fatal(step.finding().cause(), step.finding().remedy() + cause(step, failedSteps));
            }
        }
        settingsApplier.applyToTables(privileges);
        boolean copying = model.statuses.keySet().stream().anyMatch(id -> !model.isIn(id, Phase.LIVE));
        warnings = new ArrayList<>(omissions);
        settingsApplier.warnings().forEach(warnings::add);
        if (!copying) {
            failedSteps.forEach(step -> warnings.add(step.finding()));
        }
        // A step may need an earlier one to be committed, as one that uses an enum's new value does.
        unsettled = reconciler.tookSteps() && !failedSteps.isEmpty();
        unsaved = true;
    }

    private PostgresSchemaReconciler reconciler() {
        DeferredIndexes others = deferred;
        var unused = others != null && others.collect();
        return new PostgresSchemaReconciler(
                sql, model, wanted, privileges, want -> others != null && others.defers(wanted, want));
    }

    @Override
    protected void settle(String id) {
        if (deferred != null && deferred.release(id)) {
            reconcile();
        }
    }

    @Override
    protected boolean buildIndexes(boolean wait) {
        if (deferred == null) {
            deferred = new DeferredIndexes(sql, model, requireNonNull(builder));
            // Those that an earlier epoch has copied.
            wanted.all().stream()
                    .filter(part -> DeferredIndexes.isBuilt(part) && !model.made.has(part.id()))
                    .map(part -> wanted.root(wanted.parent(part)).id())
                    .filter(id -> model.isIn(id, Phase.LIVE))
                    .distinct()
                    .forEach(this::loaded);
            return false;
        } else if (deferred.isEmpty()) {
            return false;
        }
        deferred.start(wanted, privileges.role(), unanalyzed);
        if (wait) {
            deferred.releaseAll();
            unsettled = true;
        }
        return wait;
    }

    private void loaded(String id) {
        unanalyzed.add(id);
        Optional.ofNullable(deferred).ifPresent(indexes -> indexes.add(id));
    }

    /** What went wrong with the objects that a table's columns need. */
    private String cause(FailedStep vital, List<FailedStep> failedSteps) {
        Set<String> needs = Stream.concat(
                        Stream.of(vital.object()), wanted.members(vital.object().id()).stream())
                .flatMap(object -> object.needs().stream())
                .collect(toSet());
        return failedSteps.stream()
                .filter(other -> needs.contains(other.object().id()))
                .map(other -> " " + other.finding().cause())
                .collect(joining());
    }

    @Override
    protected String relation(TableSchema rows) {
        return rows.relation();
    }

    @Override
    protected TableName follow(OutputTable table) {
        TableSchema schema = table.schema();
        settle(schema.id());
        // A feed brings no schema update, at which a table under a name that the server has cut would get its own.
        if (model.name(schema.relation())
                .filter(name -> !name.equals(table.name())
                        && IdentifierRules.POSTGRES.table(name).equals(table.name()))
                .isPresent()) {
            reconcile();
        }
        if (SchemaInference.follow(this, wanted, schema)) {
            reconcile(schema.id());
        }
        return model.name(schema.relation())
                .orElseThrow(() -> Failure.fatal(
                        "The target has no place for the rows of a partition of " + schema.name() + ".",
                        "Run `tidemark recopy` for that table."));
    }

    @Override
    protected void takeAsItIs(TableName table) {
        PreflightFinding.requireNone(obstacles(table).stream().findFirst());
        unsaved = true;
    }

    @Override
    protected List<PreflightFinding> obstacles(TableName table) {
        return PostgresTableCompatibility.rights(sql, table, privileges);
    }

    @Override
    protected SchemaObjectGraph plan() {
        choose(true);
        return wanted;
    }

    @Override
    protected List<PreflightFinding> dryRun(Set<String> copied) {
        choose(true);
        return new PostgresSchemaDryRun(sql, model, pipeline, privileges).run(copied, this);
    }

    @Override
    protected void phaseChanged(String id, Phase phase) {
        unsettled = true;
        if (phase == Phase.LIVE) {
            loaded(id);
        }
    }

    @Override
    protected void createShadow(TableSchema rows, TableName shadow) {
        List<SchemaObject> own = TargetDialect.fields(shadow, rows, name -> wanted.member(rows.id(), name));
        Stream<String> columns = own.stream()
                .map(column -> PostgresQuoting.name(column.name()) + " " + PostgresNativeDdl.collatedType(column));
        String key = rows.key().stream()
                .map(place -> PostgresQuoting.name(own.get(place).name()))
                .collect(joining(", "));
        sql.execute("CREATE TABLE " + PostgresQuoting.name(shadow)
                + columns.collect(joining(", ", " (", key.isEmpty() ? ")" : ", PRIMARY KEY (" + key + "))")));
    }

    @Override
    protected void dropShadow(TableName shadow) {
        sql.execute("DROP TABLE IF EXISTS " + PostgresQuoting.name(shadow));
    }

    /** Nowhere else is TRUNCATE used, since it also empties the table for readers whose snapshot is older. */
    @Override
    protected void discardRows(TableName table) {
        if (ExistingTargetTable.of(sql, table)
                .filter(found -> sql.attempt("TRUNCATE " + found.from()).isEmpty())
                .isEmpty()) {
            truncate(table);
        }
    }

    @Override
    protected void reshape(String id) {
        unattached(id).forEach(this::emptyFamily);
        if (!isShaped(id)) {
            // The steps that can be taken, whatever is left.
            var unused = reconciler().run();
            // Tables that share an inherited column are retyped together. They are all outdated, and go if no cast fits
            // them.
            retypedThrough(id).forEach(this::emptyFamily);
            reconcile();
        }
    }

    private void emptyFamily(TableName table) {
        sql.execute("DELETE FROM " + PostgresQuoting.name(table));
    }

    /** The tables that are yet to be attached to an outdated table. */
    private List<TableName> unattached(String id) {
        return wanted.family(wanted.require(id))
                .filter(table -> wanted.partitioned(table).isPresent())
                .flatMap(table -> model.made.get(table.id()).stream())
                .filter(table -> !model.made.root(table).id().equals(id))
                .map(SchemaObject::fullName)
                .toList();
    }

    /** The tables through which a table's columns are yet to be retyped, together with all that inherit from them. */
    private List<TableName> retypedThrough(String id) {
        List<TableName> tables = new ArrayList<>();
        for (SchemaObject column : wanted.members(id)) {
            SchemaObject top = model.made.find(column.id());
            if (top != null
                    && !top.column().type().id().equals(column.column().type().id())) {
                while (model.made.origin(top).isPresent()) {
                    top = model.made.origin(top).orElseThrow();
                }
                tables.add(model.made.parent(top).fullName());
            }
        }
        return tables;
    }

    /** Whether rows may be copied into a table with no step taken first. This spares a look at all objects for each table. */
    private boolean isShaped(String id) {
        SchemaObjectGraph made = model.made;
        SchemaObject table = wanted.require(id);
        return table.equals(made.find(id))
                && made.family(table).count() == wanted.family(table).count()
                && wanted.kin(table)
                        .allMatch(kin -> kin.equals(made.find(kin.id()))
                                && wanted.members(kin.id()).equals(made.members(kin.id()))
                                && made.parts(kin.id()).stream()
                                        .allMatch(part -> part.equals(wanted.find(part.id())) && !part.is(NOT_VALID)));
    }

    @Override
    protected void beforeCommit() {
        if (deferred != null) {
            unsettled |= deferred.measure();
            unsettled |= deferred.collect();
        }
        if (unsettled) {
            reconcile();
        }
        if (unsaved) {
            model.save();
            unsaved = false;
        }
        List<String> due = unanalyzed.stream()
                .filter(id -> deferred == null || !deferred.has(id))
                .toList();
        if (!due.isEmpty()) {
            due.forEach(unanalyzed::remove);
            // It may fail for an index's expression, under the search path that it sets. The rows do not depend on it.
            var unused = sql.attemptEach(due.stream()
                    .flatMap(id -> model.name(id).stream())
                    .map(name -> "ANALYZE " + PostgresQuoting.name(name))
                    .toList());
        }
    }

    @Override
    protected List<PreflightFinding> warnings() {
        return warnings;
    }
}
