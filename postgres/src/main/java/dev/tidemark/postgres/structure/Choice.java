package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.setting.Exclusions;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of a source's objects its replica should have, and which of those it cannot have. */
final class Choice {
    private static final Pattern PARAMETER = Pattern.compile("(\\w+)=(?:'[^']*'|\\w+)");
    private static final Pattern PARAMETERS =
            Pattern.compile("(?<=\\)|DISTINCT) WITH \\((?:" + PARAMETER + "(?:, )?)+\\)");

    private final Model model;
    private final Inventory source;
    private final Selection selection;
    private final Powers powers;
    private final Tablespaces tablespaces;
    private final Exclusions exclusions;
    private final boolean trustsTypes;
    private final Set<String> tables = new HashSet<>();
    /** Why each object that cannot be made cannot. Empty for what is left out by the user's own choice. */
    private final Map<String, String> impossible = new HashMap<>();

    final Inventory chosen = new Inventory();
    final Map<Definition, String> leftOut = new TreeMap<>(Kind.ORDER);

    Choice(Model model, Pipeline pipeline, Powers powers) {
        this.model = model;
        this.source = model.source;
        this.selection = pipeline.selection();
        this.tablespaces = new Tablespaces(pipeline, powers, source);
        this.exclusions = new Exclusions(pipeline);
        this.trustsTypes = pipeline.get(Option.EXISTING_TYPES) == Option.ExistingTypes.TRUST;
        this.powers = powers;
        List<Definition> all = source.all();
        all.stream()
                .filter(table ->
                        Kind.TABLE.is(table) && source.lineage(table).anyMatch(above -> isCarriedWith(table, above)))
                .forEach(table -> tables.add(table.id()));
        findImpossible(all);
        all.stream().filter(this::isWantedByItself).forEach(this::choose);
        model.shards.stream()
                .flatMap(id -> source.members(id).stream())
                .flatMap(column -> column.needs().stream())
                .flatMap(id -> Stream.ofNullable(source.find(id)))
                .filter(need -> need.parent() == null && !Kind.TABLE.is(need) && !Kind.SEQUENCE.is(need))
                .forEach(this::choose);
    }

    /** The chosen objects as the target is to have them. */
    Inventory wanted() {
        Inventory wanted = Renamer.apply(chosen, source, selection);
        wanted.all().stream().filter(Kind.SCHEMA::is).map(powers::limit).forEach(wanted::put);
        return wanted;
    }

    /** A table that is no longer carried keeps following its name and its end, so that it is in no one's way. */
    private boolean isCarriedWith(Definition table, Definition above) {
        return (model.standings.containsKey(above.id()) || model.made.has(above.id()))
                && (above.equals(table) || above.has("partitioning"));
    }

    private void findImpossible(List<Definition> all) {
        for (Definition object : all) {
            obstacle(object).ifPresent(reason -> impossible.put(object.id(), reason));
        }
        for (int known = -1; known != impossible.size(); ) {
            known = impossible.size();
            for (Definition object : all) {
                // Rows need their table and its columns, so those are tried whatever they lack.
                boolean tried = Kind.TABLE.is(object) || (Kind.COLUMN.is(object) && !object.has("expression"));
                if (!tried && !impossible.containsKey(object.id())) {
                    prerequisites(object)
                            .filter(id -> !source.has(id) || impossible.containsKey(id))
                            .findFirst()
                            .ifPresent(
                                    id -> impossible.put(object.id(), "it needs " + describe(source, source.find(id))));
                }
            }
        }
    }

    private Stream<String> prerequisites(Definition object) {
        return Stream.concat(
                object.needs().stream(), Kind.SEQUENCE.is(object) ? Stream.of() : Stream.ofNullable(object.parent()));
    }

    private Optional<String> obstacle(Definition object) {
        Definition parent = source.find(object.parent());
        boolean ofTable = parent != null && Kind.TABLE.is(parent);
        String reason = switch (Kind.of(object)) {
            case DATABASE, SETTING -> "";
            case OTHER -> "Tidemark does not make such objects";
            case TABLE -> tables.contains(object.id()) ? null : "";
            case COLUMN -> parent == null || !tables.contains(parent.id()) || isExcluded(object, parent) ? "" : null;
            case FUNCTION, PROCEDURE ->
                object.has("definer") && !powers.canGive(object)
                        ? "it runs as its owner, " + object.trait("owner") + ", which it cannot be given to"
                        : null;
            case CONSTRAINT ->
                !ofTable && object.has("unvalidated")
                        ? "rows that break it could not be copied"
                        : actsOnRows(object, ofTable);
            default -> actsOnRows(object, ofTable);
        };
        return Optional.ofNullable(reason);
    }

    private @Nullable String actsOnRows(Definition object, boolean ofTable) {
        return ofTable && needsSilence(object) && !powers.silencesTriggers()
                ? "this role cannot keep it from acting on replicated rows"
                : null;
    }

    static boolean needsSilence(Definition object) {
        return Kind.TRIGGER.is(object) || Kind.isForeignKey(object) || object.has("deferral");
    }

    private boolean isExcluded(Definition column, Definition table) {
        return !selection.exclusions().isEmpty()
                && source.lineage(table)
                        .anyMatch(above ->
                                selection.excludedColumns(above.fullName()).contains(column.name()));
    }

    private boolean isWantedByItself(Definition object) {
        if (object.parent() != null) {
            return false;
        }
        return switch (Kind.of(object)) {
            case TABLE -> tables.contains(object.id());
            case DATABASE -> false;
            case SCHEMA ->
                model.made.has(object.id())
                        || (!selection.explicit() && selection.renamings().isEmpty());
            case EXTENSION, OTHER -> model.made.has(object.id()) || !selection.explicit();
            default -> model.made.has(object.id()) || selection.matches(object.fullName()) || showsCarriedRows(object);
        };
    }

    private boolean showsCarriedRows(Definition view) {
        return (Kind.VIEW.is(view) || Kind.MATERIALIZED_VIEW.is(view))
                && !impossible.containsKey(view.id())
                && view.needs().stream()
                        .map(source::require)
                        .anyMatch(need -> tables.contains(need.id()) || Kind.COLUMN.is(need) || showsCarriedRows(need));
    }

    private void choose(Definition object) {
        String reason = impossible.get(object.id());
        if (reason != null && !reason.isEmpty()) {
            leftOut.put(object, reason);
        }
        if (reason != null || chosen.has(object.id())) {
            return;
        }
        chosen.put(trimmed(object));
        Stream.concat(
                        object.needs().stream().flatMap(id -> Stream.ofNullable(source.find(id))),
                        source.parts(object.id()).stream())
                .forEach(this::choose);
    }

    /** Without its ties to what is not carried. */
    private Definition trimmed(Definition object) {
        Definition result = powers.limit(object);
        for (String key : object.traits().keySet()) {
            if (key.startsWith(Inventory.PARENT) && !tables.contains(key.substring(Inventory.PARENT.length()))) {
                result = result.with(key, "");
            }
        }
        if (Kind.INDEX.is(object) || object.trait("sort").matches("[pux]")) {
            return placed(result);
        } else if (Kind.COLUMN.is(object) && trustsTypes) {
            return result.with("approximate", "t");
        }
        String column = object.trait("column");
        if (Kind.SEQUENCE.is(object) && !column.isEmpty() && (!source.has(column) || impossible.containsKey(column))) {
            Map<String, String> traits = result.with("column", "").traits();
            return new Definition(object.id(), object.kind(), null, object.schema(), object.name(), traits, List.of());
        }
        return result;
    }

    /** An index is built where it is to stay, and without the parameters that are excluded. */
    private Definition placed(Definition index) {
        String space = source.settings(String.valueOf(index.parent())).stream()
                .filter(setting -> setting.name().equals(Tablespaces.SETTING)
                        && setting.trait("index").equals(index.id()))
                .map(setting -> setting.trait("value"))
                .findFirst()
                .orElse("");
        boolean usable = !exclusions.has(Tablespaces.SETTING)
                && tablespaces.remedy(space).isEmpty();
        String definition = PARAMETERS
                .matcher(index.trait("definition"))
                .replaceFirst(all -> Matcher.quoteReplacement(PARAMETER
                        .matcher(all.group())
                        .results()
                        .filter(parameter -> !exclusions.has(parameter.group(1)))
                        .map(MatchResult::group)
                        .collect(joining(", ", " WITH (", ")"))
                        .replace(" WITH ()", "")));
        return index.with("definition", definition).with(Tablespaces.SETTING, usable ? tablespaces.of(space) : "");
    }

    /** An object in words, for messages. */
    static String describe(Inventory among, @Nullable Definition object) {
        if (object == null) {
            return "an object that is not carried";
        }
        Definition parent = among.find(object.parent());
        return switch (Kind.of(object)) {
            case OTHER -> "the " + object.name();
            case SCHEMA, EXTENSION -> "the " + object.kind() + " " + object.name();
            default ->
                "the " + object.kind().replace('_', ' ') + " "
                        + (parent == null ? object.fullName() : object.name() + " of " + parent.fullName());
        };
    }
}
