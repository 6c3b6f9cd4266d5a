package dev.tidemark.mysql.replica;

import static java.util.stream.Collectors.joining;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.sink.Replica;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Standing;
import java.util.Optional;

/** Where a table's rows go while it is copied: into the table if that is empty, and otherwise into a shadow table. */
final class Copies {
    private final Site site;
    private final Structure structure;
    private final Option.ExistingRows existingRows;
    private final String database;
    private final String lane;

    Copies(Site site, Structure structure, Pipeline pipeline, String database, int node) {
        this.site = site;
        this.structure = structure;
        this.existingRows = pipeline.existingRows();
        this.database = database;
        this.lane = pipeline.get(Option.NAME) + "\0" + node + "\0";
    }

    private TableName shadowName(String id) {
        return new TableName(database, Scope.OWN_PREFIX + "copy_" + Digest.of(lane + id, 16));
    }

    Optional<TableName> shadow(String id) {
        return structure
                .standing(id)
                .filter(standing -> standing.phase() == Standing.Phase.SHADOWED)
                .map(standing -> shadowName(id));
    }

    /** Throws away what an unfinished copy has written. */
    void abandon(String id, Standing standing) {
        if (standing.phase() == Standing.Phase.SHADOWED) {
            dropShadow(id);
        } else if (standing.phase().isPartial()) {
            structure.made(id).map(Definition::fullName).ifPresent(this::empty);
        }
    }

    private void dropShadow(String id) {
        if (!site.show(shadowName(id)).isEmpty()) {
            run("DROP TABLE IF EXISTS " + Sql.name(shadowName(id)));
        }
    }

    /** TRUNCATE commits by itself, and a second read of the log repeats it. */
    void empty(TableName table) {
        if (site.holdsRows(table)) {
            run("TRUNCATE TABLE " + Sql.name(table));
        }
    }

    private void run(String statement) {
        structure.journal.repeatably(statement).ifPresent(failure -> {
            throw failure;
        });
    }

    void begin(Schema schema) {
        String id = schema.id();
        Standing standing = structure.standing(id).orElseThrow();
        if (standing.phase().isPartial()) {
            abandon(id, standing);
        }
        structure.enter(id, Standing.Phase.STALE);
        structure.settle(id);
        structure.restore(id);
        dropShadow(id);
        // The source has dropped or renamed it meanwhile, and the lane will hear of that.
        if (structure.made(id).isEmpty() || schema.columns().isEmpty()) {
            return;
        }
        TableName table = structure.follow(schema);
        if (!site.holdsRows(table)) {
            reshape(id);
            structure.enter(id, Standing.Phase.FILLING);
        } else if (standing.theirs() && existingRows == Option.ExistingRows.STOP) {
            throw Replica.holdsRows(table).asFailure();
        } else {
            run(structure.create(id, shadowName(id)));
            structure.enter(id, Standing.Phase.SHADOWED);
        }
    }

    private void reshape(String id) {
        TableStep.CHANGE.require(structure.made(id).orElseThrow(), structure.alter(id));
    }

    /** Deals with the rows of a table that a feed is about to fill, with no copy of its own. */
    void takeOver(TableName table) {
        if (existingRows == Option.ExistingRows.REPLACE) {
            site.sql.execute("DELETE FROM " + Sql.name(table));
        } else if (existingRows == Option.ExistingRows.STOP && site.holdsRows(table)) {
            throw Replica.holdsRows(table).asFailure();
        }
    }

    void end(String id) {
        Standing standing = structure.standing(id).orElseThrow();
        // The source may have dropped the table since its last read.
        if (standing.phase() == Standing.Phase.SHADOWED && structure.made(id).isPresent()) {
            swap(id, standing.theirs() && existingRows == Option.ExistingRows.KEEP);
        }
        if (standing.phase() != Standing.Phase.STALE) {
            structure.enter(id, Standing.Phase.LIVE);
            dropShadow(id);
        }
    }

    /** Readers get all the new rows in one commit. They see none before it only if the old ones do not fit the new columns. */
    private void swap(String id, boolean keeps) {
        TableName name = structure.made(id).orElseThrow().fullName();
        if (structure.alter(id).isPresent()) {
            empty(name);
            reshape(id);
        }
        site.triggers.noteWrite(name);
        Relation shadow = site.require(shadowName(id));
        Relation table = site.require(name);
        String from = Sql.name(shadow.name());
        if (!keeps) {
            site.sql.execute("DELETE FROM " + Sql.name(name));
        } else if (!shadow.key().isEmpty()) {
            site.sql.execute("DELETE %1$s FROM %1$s JOIN %2$s USING %3$s"
                    .formatted(
                            Sql.name(name),
                            from,
                            Clause.names(shadow.key().stream().map(Field::name).toList())));
        }
        String columns = shadow.fields().stream()
                .map(Field::name)
                .filter(column -> table.field(column)
                        .filter(field -> field.is(Field.Flag.GENERATED))
                        .isEmpty())
                .map(Sql::name)
                .collect(joining(", "));
        site.sql
                .attempt("INSERT INTO " + Sql.name(name) + " (" + columns + ") SELECT " + columns + " FROM " + from)
                .ifPresent(failure -> {
                    throw Failure.fatal(
                            "The target rejects the copied rows of " + name + ": " + ServerError.reason(failure) + ".",
                            "Mend the target's table and run again; or mend the row at the source and `tidemark recopy` the table. Nothing is lost.");
                });
    }
}
