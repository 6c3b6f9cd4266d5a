package dev.tidemark.postgres.structure;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.translate.SchemaTranslator;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.replica.setting.ExcludedSettings;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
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
final class PostgresDesiredSchema {
    private static final Pattern PARAMETER = Pattern.compile("(\\w+)=(?:'[^']*'|\\w+)");
    private static final Pattern PARAMETERS =
            Pattern.compile("(?<=\\)|DISTINCT) WITH \\((?:" + PARAMETER + "(?:, )?)+\\)");

    private final ReplicaSchemaState model;
    final SchemaObjectGraph source;
    final SchemaTranslator.Result translation;
    private final String owner;
    private final TableSelection selection;
    private final TargetPrivileges privileges;
    private final TablespaceMapping tablespaces;
    private final ExcludedSettings exclusions;
    private final boolean trustsTypes;
    private final Set<String> tables = new HashSet<>();
    /** Why each object that cannot be made cannot. Empty for what is left out by the user's own choice. */
    private final Map<String, String> impossible = new HashMap<>();

    final SchemaObjectGraph chosen = new SchemaObjectGraph();
    final Map<SchemaObject, String> leftOut = new TreeMap<>(SchemaObjectKind.ORDER);

    PostgresDesiredSchema(
            PostgresConnection sql, ReplicaSchemaState model, PipelineConfig pipeline, TargetPrivileges privileges) {
        this.model = model;
        this.selection = pipeline.selection();
        this.tablespaces = new TablespaceMapping(pipeline, privileges, model.source);
        this.exclusions = new ExcludedSettings(pipeline);
        this.trustsTypes = pipeline.get(PipelineOption.EXISTING_TYPES) == PipelineOption.ExistingTypes.TRUST;
        this.owner = pipeline.get(PipelineOption.OWNER);
        this.privileges = privileges;
        model.source
                .all(SchemaObjectKind.TABLE)
                .filter(table -> model.source.lineage(table).anyMatch(above -> isCarriedWith(table, above)))
                .forEach(table -> tables.add(table.id()));
        List.copyOf(tables)
                .forEach(
                        id -> model.source.partitioned(model.source.require(id)).ifPresent(this::carryAbove));
        this.translation = SchemaTranslator.translate(sql, model, pipeline, tables, privileges.suppressesTriggers());
        this.source = translation.objects();
        List<SchemaObject> all = source.all();
        findImpossible(all);
        all.stream().filter(this::isWantedByItself).forEach(this::choose);
        model.shards.stream()
                .flatMap(id -> source.members(id).stream())
                .flatMap(source::needs)
                .filter(need -> need.parent() == null && !need.is(SchemaObjectKind.TABLE, SchemaObjectKind.SEQUENCE))
                .forEach(this::choose);
    }

    /** The source's objects that are chosen, or would be if the target had their owner. */
    Stream<SchemaObject> needingRoles() {
        return Stream.concat(
                chosen.all().stream().map(object -> owned(source.require(object.id()))),
                leftOut.keySet().stream().filter(object -> object.is(Modifier.SECURITY_DEFINER)));
    }

    /** The chosen objects as the target is to have them. */
    SchemaObjectGraph wanted() {
        SchemaObjectGraph wanted = SchemaObjectRenamer.apply(chosen, source, selection, translation.names());
        if (!owner.isEmpty()) {
            wanted.all().forEach(object -> wanted.put(privileges.limit(owned(object))));
        }
        SchemaTranslator.record(model.made).ifPresent(wanted::put);
        wanted.all(SchemaObjectKind.SCHEMA).map(privileges::limit).forEach(wanted::put);
        return wanted;
    }

    /** With the pipeline's owner, if its source has no owners. */
    private SchemaObject owned(SchemaObject object) {
        boolean ownable = object.is(SchemaObjectKind.TABLE, SchemaObjectKind.ENUM, SchemaObjectKind.FUNCTION)
                ? !object.schema().equals("tidemark")
                : object.is(SchemaObjectKind.SCHEMA) && !object.name().matches("public|tidemark");
        return ownable && object.privileges().owner().isEmpty()
                ? object.with(object.privileges().ownedBy(owner))
                : object;
    }

    /** A table that is no longer carried keeps following its name and its end, so that it is in no one's way. */
    private boolean isCarriedWith(SchemaObject table, SchemaObject above) {
        return (model.isKnown(above.id()) || isFilledAtCutover(above))
                && (above.equals(table) || above.isPartitioned());
    }

    /** A selected table whose partitions are carried as tables of their own is made all the same. */
    private void carryAbove(SchemaObject table) {
        if (selection.splitsPartitions()
                && !table.is(Modifier.BARE)
                && model.source.lineage(table).anyMatch(above -> selection.matches(above.fullName()))
                && tables.add(table.id())) {
            model.source.partitioned(table).ifPresent(this::carryAbove);
        }
    }

    private boolean isFilledAtCutover(SchemaObject table) {
        return model.source.family(table).anyMatch(member -> member.is(Modifier.UNLOGGED))
                && !table.is(Modifier.BARE)
                && selection.matches(table.fullName())
                && !selection.isShard(table.fullName());
    }

    private void findImpossible(List<SchemaObject> all) {
        for (SchemaObject object : all) {
            obstacle(object).ifPresent(reason -> impossible.put(object.id(), reason));
        }
        for (int known = -1; known != impossible.size(); ) {
            known = impossible.size();
            for (SchemaObject object : all) {
                // Rows need their table and its columns, so those are tried whatever they lack.
                boolean tried = object.is(SchemaObjectKind.TABLE)
                        || (object.is(SchemaObjectKind.COLUMN) && !object.isGenerated());
                if (!tried && !impossible.containsKey(object.id())) {
                    prerequisites(object)
                            .filter(id -> !source.has(id) || impossible.containsKey(id))
                            .findFirst()
                            .map(id -> source.get(id).map(source::describe).orElse("an object that is not carried"))
                            .ifPresent(need -> impossible.put(object.id(), "it needs " + need));
                }
            }
        }
    }

    private Stream<String> prerequisites(SchemaObject object) {
        return Stream.concat(
                object.needs().stream(),
                object.is(SchemaObjectKind.SEQUENCE) ? Stream.of() : Stream.ofNullable(object.parent()));
    }

    private Optional<String> obstacle(SchemaObject object) {
        SchemaObject parent = source.find(object.parent());
        boolean ofTable = parent != null && parent.is(SchemaObjectKind.TABLE);
        String reason = !PostgresNativeDdl.exists(object)
                ? "Tidemark does not make such objects"
                : switch (object.kind()) {
                    case DATABASE, SETTING -> "";

                    case TABLE -> tables.contains(object.id()) ? null : "";
                    case COLUMN ->
                        parent == null || !tables.contains(parent.id()) || isExcluded(object, parent) ? "" : null;
                    case FUNCTION, PROCEDURE ->
                        object.is(Modifier.SECURITY_DEFINER) && !privileges.canGive(object)
                                ? "it runs as its owner, " + object.privileges().owner()
                                        + ", which it cannot be given to"
                                : null;
                    case CONSTRAINT -> !ofTable && object.is(Modifier.NOT_VALID) ? "" : actsOnRows(object, ofTable);
                    default -> actsOnRows(object, ofTable);
                };
        return Optional.ofNullable(reason);
    }

    private @Nullable String actsOnRows(SchemaObject object, boolean ofTable) {
        return ofTable && actsOnWrites(object) && !privileges.suppressesTriggers()
                ? "this role cannot keep it from acting on replicated rows"
                : null;
    }

    static boolean actsOnWrites(SchemaObject object) {
        return object.is(SchemaObjectKind.TRIGGER, SchemaObjectKind.RULE)
                || object.isForeignKey()
                || object.is(Modifier.DEFERRABLE);
    }

    private boolean isExcluded(SchemaObject column, SchemaObject table) {
        return !selection.privacy().exclusions().isEmpty()
                && source.lineage(table)
                        .anyMatch(above ->
                                selection.excludedColumns(above.fullName()).contains(column.name()));
    }

    private boolean isWantedByItself(SchemaObject object) {
        if (object.parent() != null) {
            return false;
        }
        return switch (object.kind()) {
            case TABLE -> tables.contains(object.id());
            case DATABASE -> false;
            case SCHEMA ->
                model.made.has(object.id())
                        || (!selection.explicit() && selection.renamings().isEmpty());
            case EXTENSION -> model.made.has(object.id()) || !selection.explicit();
            case OTHER ->
                model.made.has(object.id())
                        || (object.schema().isEmpty() ? !selection.explicit() : selection.matches(object.fullName()))
                        || extendsCarried(object);
            default -> model.made.has(object.id()) || selection.matches(object.fullName()) || showsCarriedRows(object);
        };
    }

    /** Nothing names a cast or a statistics object that it uses. */
    private boolean extendsCarried(SchemaObject object) {
        return object.ddl().name().matches("CAST|STATISTICS")
                && !impossible.containsKey(object.id())
                && source.needs(object)
                        .anyMatch(need -> need.is(SchemaObjectKind.COLUMN)
                                || (need.kind().isType() && selection.matches(need.fullName())));
    }

    private boolean showsCarriedRows(SchemaObject view) {
        return view.kind().isView()
                && !impossible.containsKey(view.id())
                && view.needs().stream()
                        .map(source::require)
                        .anyMatch(need -> tables.contains(need.id())
                                || need.is(SchemaObjectKind.COLUMN)
                                || showsCarriedRows(need));
    }

    private void choose(SchemaObject object) {
        String reason = impossible.get(object.id());
        if (reason != null && !reason.isEmpty()) {
            leftOut.put(object, reason);
        }
        if (reason != null || chosen.has(object.id())) {
            return;
        }
        chosen.put(trimmed(object));
        Stream.concat(source.needs(object), source.parts(object.id()).stream()).forEach(this::choose);
    }

    /** Without its ties to what is not carried. */
    private SchemaObject trimmed(SchemaObject object) {
        SchemaObject result = PostgresNativeDdl.of(privileges.limit(object));
        String column = PostgresDdl.owningColumn(object);
        if (object.definition() instanceof Definition.Table table) {
            Map<String, String> parents = new HashMap<>(table.parents());
            parents.keySet().retainAll(tables);
            return result.with(table.withPartitions(table.partitioning(), parents));
        } else if (object.index().isPresent()) {
            return placed(result);
        } else if (object.is(SchemaObjectKind.COLUMN) && trustsTypes) {
            return result.with(Modifier.APPROXIMATE, true);
        } else if (object.is(SchemaObjectKind.SEQUENCE)
                && !column.isEmpty()
                && (!source.has(column) || impossible.containsKey(column))) {
            return result.with(new Definition.Sequence("", Definition.Sequence.Identity.NONE))
                    .placed(object.id(), null, List.of());
        }
        return result;
    }

    /** An index is built where it is to stay, and without the parameters that are excluded. */
    private SchemaObject placed(SchemaObject index) {
        String space = source.settings(String.valueOf(index.parent())).stream()
                .filter(setting -> setting.name().equals(TablespaceMapping.SETTING)
                        && setting.setting().index().equals(index.id()))
                .map(setting -> setting.setting().value())
                .findFirst()
                .orElse("");
        boolean usable = !exclusions.has(TablespaceMapping.SETTING)
                && tablespaces.remedy(space).isEmpty();
        String definition = PARAMETERS
                .matcher(index.ddl().text())
                .replaceFirst(all -> Matcher.quoteReplacement(PARAMETER
                        .matcher(all.group())
                        .results()
                        .filter(parameter -> !exclusions.has(parameter.group(1)))
                        .map(MatchResult::group)
                        .collect(joining(", ", " WITH (", ")"))
                        .replace(" WITH ()", "")));
        Definition.Index own = index.index().orElseThrow();
        Definition.Index built =
                new Definition.Index(own.unique(), own.parts(), own.signature(), usable ? tablespaces.of(space) : "");
        return index.with(index.ddl().withText(definition))
                .with(index.definition() instanceof Definition.Key key ? new Definition.Key(key.type(), built) : built);
    }
}
