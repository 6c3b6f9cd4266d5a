package dev.tidemark.postgres.structure;

import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Standing;
import java.util.stream.Stream;

/** Which steps are due, given how the tables' rows stand, and which of them rows cannot do without. */
final class Timing {
    private final Model model;
    private final Inventory made;
    private final Inventory wanted;

    Timing(Model model, Inventory wanted) {
        this.model = model;
        this.made = model.made;
        this.wanted = wanted;
    }

    /** Rows that break a constraint which was never validated must be copied without it. */
    boolean isUnwanted(Definition object) {
        return !wanted.has(object.id())
                || (object.has("unvalidated") && phases(object).anyMatch(Standing.Phase::isPartial));
    }

    /** Indexes and foreign keys wait for the rows, and all waits for a column that it needs to be retyped. */
    boolean isDue(Definition want) {
        boolean isKey = want.has("identifies") || want.trait("sort").equals("p");
        boolean secondary =
                !isKey && (Kind.INDEX.is(want) || want.trait("sort").matches("[uxf]") || want.has("unvalidated"));
        if ((want.parent() != null && !made.has(want.parent()))
                || (secondary && !isLive(want))
                || (isKey
                        && !phases(want)
                                .allMatch(phase -> phase == Standing.Phase.LIVE || phase == Standing.Phase.FILLING))
                || (Kind.IDENTITY.is(want) && !made.has(want.trait("column")))
                || !wanted.parents(want).stream().allMatch(parent -> made.has(parent.id()))) {
            return false;
        }
        return want.needs().stream()
                .flatMap(id -> Stream.ofNullable(wanted.find(id)))
                .allMatch(need -> (!secondary || isLive(need)) && !awaitsType(need));
    }

    boolean isReady(Definition have, Definition want, String key) {
        if (key.startsWith(Inventory.PARENT)) {
            return !want.has(key) || made.has(key.substring(Inventory.PARENT.length()));
        }
        return switch (key) {
            case "column" -> !want.has(key) || made.has(want.trait(key));
            case "expression" -> have.trait("expressionId").equals(want.trait("expressionId"));
            case "body" -> have.fullName().equals(want.fullName());
            default -> true;
        };
    }

    boolean awaitsType(Definition want) {
        Definition have = made.find(want.id());
        return have != null && !have.trait("typeId").equals(want.trait("typeId"));
    }

    /** Whether a column or a check is added, renamed and retyped by the statements on its table's parent. */
    boolean follows(Definition part) {
        boolean inherited = Kind.COLUMN.is(part) ? wanted.origin(part).isPresent() : part.has("inherited");
        return inherited && !made.parents(made.require(part.parent())).isEmpty();
    }

    /** A table whose rows are outdated may lag in its columns and partitions too, until they are replaced. */
    boolean isVital(Definition object) {
        if (!Kind.TABLE.is(object) && !Kind.COLUMN.is(object)) {
            return Kind.of(object).isMember();
        }
        Definition table = wanted.find(Kind.TABLE.is(object) ? object.id() : object.parent());
        return table == null || !made.has(wanted.root(table).id()) || !isOutdated(table);
    }

    boolean isOutdated(Definition table) {
        return model.standing(wanted, table.id()).map(Standing::outdated).orElse(true);
    }

    private boolean isLive(Definition object) {
        return phases(object).allMatch(Standing.Phase.LIVE::equals);
    }

    /** A constraint also holds for the tables that inherit it. */
    private Stream<Standing.Phase> phases(Definition object) {
        return Stream.ofNullable(wanted.find(Kind.TABLE.is(object) ? object.id() : object.parent()))
                .filter(Kind.TABLE::is)
                .flatMap(table -> object.has("unvalidated") ? wanted.kin(table) : Stream.of(table))
                .map(table ->
                        model.standing(wanted, table.id()).map(Standing::phase).orElse(Standing.Phase.STALE));
    }
}
