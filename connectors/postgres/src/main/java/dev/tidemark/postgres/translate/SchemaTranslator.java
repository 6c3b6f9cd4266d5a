package dev.tidemark.postgres.translate;

import static java.util.Objects.requireNonNull;

import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption.Translation;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.DdlInterpreter;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.Privileges;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TypeSystem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Puts the tables of another engine into PostgreSQL's words, so that an application finds the names, types and behaviour that it relies on.
 * The result stands in for the source's objects. Its tables still have their names at the source, and its definitions use those.
 */
public final class SchemaTranslator {
    static final String CITEXT = "extension:citext";

    final SchemaObjectGraph source;
    final SchemaObjectGraph made;
    final SchemaObjectGraph result = new SchemaObjectGraph();
    final PipelineConfig pipeline;
    final TranslationRules rules;
    final DdlInterpreter interpreter;
    final ColumnTypeChooser types;
    final TextSupport text;

    private final TableNameChooser names;
    private final List<PreflightFinding> omissions = new ArrayList<>();

    private final boolean suppressesTriggers;
    /** The ids of the tables that get more than their names translated. */
    private final Set<String> whole = new HashSet<>();

    /**
     * A source's objects as a replica is to take them.
     *
     * @param names the names that some of them get on the target, by id
     * @param omissions what could not be translated
     */
    public record Result(SchemaObjectGraph objects, Map<String, TableName> names, List<PreflightFinding> omissions) {}

    private SchemaTranslator(
            PostgresConnection sql,
            ReplicaSchemaState model,
            PipelineConfig pipeline,
            DdlInterpreter interpreter,
            List<SchemaObject> tables,
            boolean suppressesTriggers) {
        this.source = model.source;
        this.made = model.made;
        this.pipeline = pipeline;
        this.interpreter = interpreter;
        this.suppressesTriggers = suppressesTriggers;
        this.rules = TranslationRules.settle(model, pipeline);
        this.names = new TableNameChooser(pipeline, made, tables, rules.translates(Translation.NAMES));
        this.text = TextSupport.of(sql);
        this.types = new ColumnTypeChooser(model, rules, !text.citextSchema().isEmpty(), whole);
    }

    /** Translates the carried tables, if their engine is one that is translated. */
    public static Result translate(
            PostgresConnection sql,
            ReplicaSchemaState model,
            PipelineConfig pipeline,
            Set<String> carried,
            boolean suppressesTriggers) {
        String engine = model.source.settings(SchemaObject.DATABASE).stream()
                .map(setting -> setting.ddl().engine())
                .findFirst()
                .orElse("");
        Optional<DdlInterpreter> interpreter = TypeSystem.of(engine).interpreter();
        if (interpreter.isEmpty()) {
            return new Result(model.source, Map.of(), List.of());
        }
        List<SchemaObject> tables = model.source.tables().stream()
                .filter(table -> carried.contains(table.id()) && table.ddl().isOf(engine))
                .toList();
        return new SchemaTranslator(sql, model, pipeline, interpreter.get(), tables, suppressesTriggers)
                .translate(sql, tables);
    }

    private Result translate(PostgresConnection sql, List<SchemaObject> tables) {
        source.all().forEach(result::put);
        Set<String> theirs =
                new UsersTables(sql, source, made, pipeline.selection(), this::fold).verbatim(tables, names::of);
        theirs.forEach(id -> result.put(source.require(id).with(Modifier.VERBATIM, true)));
        List<SchemaObject> translated = tables.stream()
                .filter(table -> rules.translates(Translation.ALL) && !theirs.contains(table.id()))
                .toList();
        for (SchemaObject table : translated) {
            names.names.put(table.id(), names.of(table));
            // A masked value need not be one that the source's types and checks allow.
            if (pipeline.selection().rowFilters(table.fullName()).stream()
                    .allMatch(rule -> rule.hashed().isEmpty() && rule.blanked().isEmpty())) {
                whole.add(table.id());
            }
        }
        translated.forEach(this::translate);
        tables.forEach(table -> result.parts(table.id()).forEach(part -> result.put(renamed(part))));
        if (result.has(CITEXT) && !text.knowsAllLetters()) {
            omissions.add(PreflightFinding.warning(
                    "The target's locale knows only the letters of ASCII, so its columns of the type citext tell Ä from ä.",
                    "If the application needs more, make the target's database with a locale such as C.UTF-8."));
        }
        made.get(CITEXT).ifPresent(result::put);
        return new Result(result, names.names, omissions);
    }

    private void translate(SchemaObject table) {
        Set<String> excluded = pipeline.selection().excludedColumns(table.fullName());
        List<SchemaObject> carried = source.columns(table.id()).stream()
                .filter(column -> !excluded.contains(column.name()))
                .toList();
        if (!whole.contains(table.id())) {
            carried.forEach(column -> result.put(column.named(new TableName("", fold(column.name())))));
            return;
        }
        new TableTranslator(this, table)
                .translate(carried.stream()
                        .map(column -> {
                            DdlInterpreter.ColumnTraits traits = interpreter.column(column);
                            return new TranslatedColumn(
                                    column, traits, fold(column.name()), types.choose(column, traits));
                        })
                        .toList());
    }

    /** With its own name and its columns' as the target has them. */
    private SchemaObject renamed(SchemaObject part) {
        if (part.kind().isMember() || part.is(SchemaObjectKind.SETTING)) {
            return part;
        }
        Map<String, String> columns = new HashMap<>();
        Map<String, String> referenced = new HashMap<>();
        source.needs(part)
                .filter(SchemaObjectKind.COLUMN::is)
                .forEach(column -> (column.parent() != null && column.parent().equals(part.parent())
                                ? columns
                                : referenced)
                        .put(column.name(), result.require(column.id()).name()));
        Definition definition = part.definition();
        if (definition instanceof Definition.ForeignKey key) {
            definition = new Definition.ForeignKey(
                    key.columns().stream()
                            .map(name -> columns.getOrDefault(name, name))
                            .toList(),
                    key.table(),
                    key.referenced().stream()
                            .map(name -> referenced.getOrDefault(name, columns.getOrDefault(name, name)))
                            .toList(),
                    key.onUpdate(),
                    key.onDelete());
        } else if (part.index().isPresent()) {
            Definition.Index own = part.index().get();
            Definition.Index index = new Definition.Index(
                    own.unique(),
                    own.parts().stream()
                            .map(one -> new Definition.Index.Part(
                                    columns.getOrDefault(one.column(), one.column()), one.descending()))
                            .toList(),
                    own.signature(),
                    "");
            definition = definition instanceof Definition.Key key ? new Definition.Key(key.type(), index) : index;
        }
        String table = source.parent(part).name();
        String start = !part.isForeignKey()
                        && !(definition instanceof Definition.Check)
                        && part.name().startsWith(table)
                ? table
                : "";
        String name = names.names.containsKey(part.parent())
                ? start + fold(part.name().substring(start.length()))
                : part.name();
        return part.with(definition).named(new TableName(part.schema(), name));
    }

    String fold(String name) {
        return rules.translates(Translation.NAMES)
                ? IdentifierRules.folded(name)
                : IdentifierRules.POSTGRES.column(name);
    }

    String partName(SchemaObject table, String ending) {
        return names.after(table.name(), ending);
    }

    /** A type or a function for a table. Until it gets its name on the target, it has one that nothing at the source has. */
    SchemaObject beside(SchemaObject table, String id, String ending, Definition definition) {
        names.assign(id, requireNonNull(names.names.get(table.id())), ending);
        SchemaObject object =
                SchemaObject.of(id, new TableName(table.schema(), "tidemark_" + ShortHash.of(id, 16)), definition);
        return object.is(SchemaObjectKind.ENUM)
                ? object.with(new Privileges("", Set.of(new Privileges.Grant("", "USAGE", false))))
                : object;
    }

    /** The name of the type whose values are compared without regard to case. */
    String citext() {
        TableName type = new TableName(text.citextSchema(), "citext");
        result.put(SchemaObject.of(CITEXT, type, new Definition.Native(SchemaObjectKind.EXTENSION, false)));
        return PostgresQuoting.name(type);
    }

    void requireTriggers() {
        UntranslatableException.unless(
                suppressesTriggers,
                "it without a trigger, which this role could not keep from acting on replicated rows (session_replication_role)");
    }

    void omit(String object, String definition, String untranslatable) {
        omissions.add(
                PreflightFinding.warning(
                        "Not carried: " + object + ": " + definition + ". Tidemark cannot translate " + untranslatable
                                + ".",
                        "Give the target its counterpart by hand if the application needs it. A cutover waits until the difference is accepted."));
    }

    /** What is saved of a lane's translation among the objects that it has made, and must stay there. */
    public static Optional<SchemaObject> record(SchemaObjectGraph made) {
        return made.get(TranslationRules.ID);
    }
}
