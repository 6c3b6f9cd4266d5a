package dev.tidemark.postgres.structure;

import dev.tidemark.failure.Finding;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Standing;
import java.util.List;

/** Takes over what the target already has. It is taken as it is, and follows the source's changes from then on. */
final class Adoption {
    private final Sql sql;
    private final Model model;
    private final Inventory made;
    private final Inventory wanted;
    private final Powers powers;

    Adoption(Sql sql, Model model, Inventory wanted, Powers powers) {
        this.sql = sql;
        this.model = model;
        this.made = model.made;
        this.wanted = wanted;
        this.powers = powers;
    }

    /** Looks for an object whose CREATE would not say plainly that it exists, and returns why it does not fit. */
    List<Finding> takeIfThere(Definition want) {
        if (Kind.SCHEMA.is(want) && sql.holds("to_regnamespace(" + Sql.text(Sql.name(want.name())) + ") IS NOT NULL")) {
            take(want);
        } else if (want.trait("sort").equals("p")) {
            takeKey(want);
        } else if (Kind.TABLE.is(want) && sql.holds(Existing.oid(want.fullName()) + " IS NOT NULL") && !isHeld(want)) {
            return takeTable(want);
        }
        return List.of();
    }

    /** For an object whose CREATE found its name taken. Returns whether what has that name is the object. */
    boolean takeDuplicate(Definition want) {
        boolean same = !Kind.TABLE.is(want)
                && !isHeld(want)
                && isOnItsTable(want)
                && (!Kind.COLUMN.is(want) || takeColumn(want));
        if (same) {
            take(want);
        }
        return same;
    }

    /** An index or a constraint gets a new id when the source rebuilds it, which is no reason to do so here. */
    void keepRebuilt() {
        for (Definition old : made.all()) {
            String table = old.parent();
            if (table != null && !wanted.has(old.id()) && (Kind.INDEX.is(old) || Kind.CONSTRAINT.is(old))) {
                wanted.parts(table).stream()
                        .filter(want -> !made.has(want.id())
                                && want.name().equals(old.name())
                                && want.traits().equals(old.traits()))
                        .findFirst()
                        .ifPresent(want -> {
                            made.remove(old.id());
                            made.put(want);
                        });
            }
        }
    }

    private void take(Definition want) {
        made.put(want);
        wanted.parts(want.id()).forEach(made::put);
    }

    private List<Finding> takeTable(Definition want) {
        List<Finding> misfits = new Fitting(sql, wanted, want, powers).misfits();
        if (misfits.isEmpty()) {
            take(want);
            model.standings.computeIfPresent(
                    want.id(),
                    (id, standing) -> new Standing(standing.phase(), standing.phase() != Standing.Phase.LIVE));
        }
        return misfits;
    }

    /** A column that the user added ahead of the source still lacks the value that the source's gave to its rows. */
    private boolean takeColumn(Definition want) {
        Existing table =
                Existing.of(sql, made.require(want.parent()).fullName()).orElseThrow();
        Existing.Field field = table.fields().get(want.name());
        return field != null
                && Fitting.takes(sql, field, want)
                && (!want.has("missing")
                        || field.generated()
                        || sql.attempt("UPDATE " + Sql.name(table.name()) + " SET " + Sql.name(want.name()) + " = "
                                        + want.trait("missing"))
                                .isEmpty());
    }

    /** A partition gets its primary key from its parent, under a name that the server chooses. */
    private void takeKey(Definition want) {
        Definition table = made.require(want.parent());
        if (made.parts(table.id()).stream().noneMatch(part -> part.trait("sort").equals("p"))) {
            sql.values("SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = "
                            + Existing.oid(table.fullName()))
                    .forEach(name -> made.put(
                            want.with("identifies", "").with("comment", "").named(new TableName(want.schema(), name))));
        }
    }

    /** Whether another object that came from the source has the name that this one wants. */
    boolean isHeld(Definition want) {
        boolean inSchema = !Kind.of(want).isMember()
                && !want.schema().isEmpty()
                && !want.trait("sort").matches("[cf]");
        return (inSchema ? made.all() : made.parts(String.valueOf(want.parent())))
                .stream()
                        .anyMatch(other -> !other.id().equals(want.id())
                                && other.fullName().equals(want.fullName())
                                && other.trait("arguments").equals(want.trait("arguments"))
                                && (inSchema
                                        ? !other.trait("sort").matches("[cf]")
                                        : other.kind().equals(want.kind())));
    }

    /** False if the index that has the wanted one's name belongs to another table. */
    boolean isOnItsTable(Definition want) {
        return !(Kind.INDEX.is(want) || want.trait("sort").matches("[pux]"))
                || sql.holds("EXISTS (SELECT FROM pg_index WHERE indexrelid = %s AND indrelid = %s)"
                        .formatted(
                                Existing.oid(want.fullName()),
                                Existing.oid(made.require(want.parent()).fullName())));
    }
}
