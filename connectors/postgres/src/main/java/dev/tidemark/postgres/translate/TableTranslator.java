package dev.tidemark.postgres.translate;

import static dev.tidemark.postgres.translate.UntranslatableException.unless;
import static dev.tidemark.postgres.wire.PostgresQuoting.name;
import static dev.tidemark.postgres.wire.PostgresQuoting.text;
import static java.util.Objects.requireNonNull;

import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.PortableCatalogTerms;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Translation;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.ColumnDefinition.Default;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter;
import dev.tidemark.spi.schema.DdlInterpreter.Clause;
import dev.tidemark.spi.schema.DdlInterpreter.IndexTraits;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.Expression;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.NativeDdl;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.Privileges;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Gives one table's columns their types and defaults, and makes the checks, indexes and trigger with which it behaves as at its source. */
final class TableTranslator {
    private final SchemaTranslator schema;
    private final SchemaObject table;
    private final Map<String, TranslatedColumn> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    /** The ids of the columns that have been looked up for the object that is being translated. */
    private final Set<String> used = new TreeSet<>();

    private final Set<String> constraintNames = new HashSet<>();

    TableTranslator(SchemaTranslator schema, SchemaObject table) {
        this.schema = schema;
        this.table = table;
    }

    void translate(List<TranslatedColumn> all) {
        all.forEach(column -> columns.put(column.source().name(), column));
        all.forEach(this::column);
        List<SchemaObject> parts = schema.source.parts(table.id());
        parts.stream().filter(SchemaObject::isForeignKey).forEach(key -> constraintNames.add(schema.fold(key.name())));
        for (SchemaObject part : parts) {
            if (part.definition() instanceof Definition.Check) {
                schema.result.remove(part.id());
                check(part.ddl().name(), schema.interpreter.check(part));
            } else if (part.is(SchemaObjectKind.INDEX)) {
                schema.interpreter.index(part).ifPresent(index -> {
                    schema.result.remove(part.id());
                    index(part.ddl().name(), part.index().orElseThrow().unique(), index);
                });
            } else if (part.is(SchemaObjectKind.SETTING) && part.name().equals("partitioning")) {
                attempt("the partitioning", part.setting().value(), () -> unless(false, "partitions"));
            }
        }
        schema.interpreter.index(table).ifPresent(key -> index("PRIMARY", true, key));
        all.forEach(this::constrain);
        trigger(all);
    }

    private TranslatedColumn find(String name) {
        TranslatedColumn column = columns.get(name);
        unless(column != null, "what needs the column " + name + ", which is not carried");
        used.add(requireNonNull(column).source().id());
        return column;
    }

    private ExpressionWriter writer(String row) {
        return new ExpressionWriter(
                name -> find(name).value(row), schema.pipeline.selection()::moved, schema.text.collation());
    }

    /** Translates one thing, or notes why it cannot. */
    private void attempt(String what, String definition, Runnable translation) {
        used.clear();
        try {
            translation.run();
        } catch (UntranslatableException e) {
            schema.omit(what + " of " + table.fullName(), definition, e.what);
        }
    }

    private void column(TranslatedColumn column) {
        SchemaObject own = column.source();
        ColumnDefinition.DataType type = own.column().type();
        DdlInterpreter.TextComparison comparison = column.traits().comparison();
        String declared = PortableTypes.name(column.type());
        List<String> needs = List.of();
        if (column.type().equals(ColumnTypeChooser.CASELESS)) {
            declared = schema.citext();
            needs = List.of(SchemaTranslator.CITEXT);
        } else if (column.type() instanceof ColumnType.Enumeration labels) {
            SchemaObject enumeration = enumeration(column, labels.labels());
            declared = name(enumeration.fullName());
            needs = List.of(enumeration.id());
        } else if (type.model() instanceof ColumnType.Text
                && type.collation().endsWith("_ci")
                && schema.types.translates(own, Translation.COLLATIONS)) {
            String what = comparison == null
                    ? "this collation"
                    : "it without the extension citext, which this role cannot install on the target";
            schema.omit(
                    "the collation of the column " + own.name() + " of " + table.fullName(), type.collation(), what);
        }
        boolean bytewise = needs.isEmpty()
                && column.type() instanceof ColumnType.Text
                && comparison != null
                && (comparison.binary() || type.model() instanceof ColumnType.Enumeration)
                && schema.types.translates(own, Translation.COLLATIONS);
        ColumnDefinition definition = own.column()
                .with(new ColumnDefinition.DataType(
                        column.type(), type.engine(), type.declared(), bytewise ? "\"C\"" : "", ""));
        boolean identity = own.is(Modifier.AUTO_INCREMENT)
                && column.type() instanceof ColumnType.Int
                && !column.type().equals(type.model());
        SchemaObject result = own.named(new TableName("", column.name()))
                .placed(own.id(), own.parent(), needs)
                .with(identity ? definition.with(Default.NONE) : definition)
                .with(new NativeDdl(PortableTypes.ENGINE, "", declared, ""));
        schema.result.put(result);
        if (identity) {
            countByIdentity(own);
        }
        Clause given = column.traits().defaultValue();
        if (given != null) {
            attempt(
                    "the default of the column " + own.name(),
                    given.text(),
                    () -> schema.result.put(result.with(definition.with(defaultOf(column, given)))));
        }
    }

    private void countByIdentity(SchemaObject column) {
        for (SchemaObject part : schema.source.parts(table.id())) {
            if (part.definition() instanceof Definition.Sequence counter
                    && counter.column().equals(column.id())) {
                schema.result.remove(part.id());
                schema.result.put(part.placed(part.id() + "/identity", table.id(), List.of())
                        .with(new Definition.Sequence(column.id(), Definition.Sequence.Identity.BY_DEFAULT)));
            }
        }
    }

    private Default defaultOf(TranslatedColumn column, Clause given) {
        Expression expression = given.expression();
        if (expression instanceof Expression.Literal literal
                && literal.value().startsWith("0000-00-00")
                && schema.pipeline.get(PipelineOption.ZERO_DATES) == PipelineOption.Rule.MIN) {
            return Default.constant("0001-01-01");
        }
        SqlValue value = writer("").write(expression);
        unless(used.isEmpty(), "a default that is computed from another column");
        unless(value.constant() != null || !(column.type() instanceof ColumnType.Enumeration), "a computed label");
        return new Default(Default.Type.EXPRESSION, "", value.assignedTo(column.type()));
    }

    /**
     * A type can only gain labels, so any other change makes a new one. The empty label is what a server that is not strict stores for
     * a wrong one.
     */
    private SchemaObject enumeration(TranslatedColumn column, List<String> given) {
        List<String> labels = Stream.concat(Stream.of("").filter(empty -> !given.contains(empty)), given.stream())
                .distinct()
                .toList();
        String fresh = column.source().id() + "/enum" + ShortHash.of(labels.toString(), 12);
        String id = schema.made.get(column.source().id()).stream()
                .flatMap(old -> old.needs().stream())
                .filter(old ->
                        schema.made.get(old).filter(SchemaObjectKind.ENUM::is).isPresent())
                .filter(old -> Collections.indexOfSubList(
                                labels,
                                schema.made.members(old).stream()
                                        .map(SchemaObject::name)
                                        .toList())
                        == 0)
                .findFirst()
                .orElse(fresh);
        SchemaObject type = schema.beside(table, id, column.name(), new Definition.UserType(SchemaObjectKind.ENUM))
                .withComment(SourceDefinition.comment(List.of(labelsOf(column))));
        schema.result.put(type);
        for (int place = 0; place < labels.size(); place++) {
            schema.result.put(
                    type.part(id + "." + place, labels.get(place), new Definition.EnumLabel(place), List.of()));
        }
        return type;
    }

    private static SourceDefinition labelsOf(TranslatedColumn column) {
        return column.origin(
                CatalogEntryKind.TYPE, column.source().column().type().declared());
    }

    /** Adds the column's own check, and what its source's type enforces and its own does not. */
    private void constrain(TranslatedColumn column) {
        String quoted = column.quoted();
        Optional.ofNullable(column.traits().check())
                .ifPresent(check -> check(column.source().name(), check));
        if (column.type().equals(ColumnTypeChooser.CASELESS) && column.length() > 0) {
            check(column, "_length", "length(" + quoted + "::text) <= " + column.length(), List.of());
        } else if (column.traits().isJson()
                && column.type() instanceof ColumnType.Text
                && schema.rules.translates(Translation.CHECKS)) {
            check(
                    column,
                    "_json",
                    quoted + "::json IS NOT NULL OR NULL",
                    List.of(column.origin(CatalogEntryKind.CHECK, PortableCatalogTerms.JSON)));
        } else if (column.sourceType() instanceof ColumnType.Enumeration type
                && column.type() instanceof ColumnType.Text
                && schema.types.translates(column.source(), Translation.ENUMS)) {
            attempt(
                    "the labels of the column " + column.source().name(),
                    column.source().column().type().declared(),
                    () -> {
                        unless(
                                ColumnTypeChooser.areKnown(type),
                                "a label that the source's catalog may not show as it is");
                        String labels = PostgresQuoting.texts(type.labels());
                        check(
                                column,
                                "_labels",
                                type.multiple()
                                        ? "string_to_array(" + quoted + ", ',') <@ ARRAY[" + labels + "]"
                                        : quoted + " IN ('', " + labels + ")",
                                List.of(labelsOf(column)));
                    });
        }
    }

    private void check(TranslatedColumn column, String ending, String condition, List<SourceDefinition> origins) {
        addCheck(column.name() + ending, condition, List.of(column.source().id()), origins);
    }

    private void check(String name, Clause clause) {
        if (schema.rules.translates(Translation.CHECKS)) {
            attempt("the check " + name, clause.text(), () -> {
                String condition = writer("").condition(clause.expression());
                addCheck(
                        name,
                        condition,
                        List.copyOf(used),
                        List.of(new SourceDefinition(CatalogEntryKind.CHECK, "", name, clause.text())));
            });
        }
    }

    private void addCheck(String wish, String condition, List<String> needs, List<SourceDefinition> origins) {
        String name = schema.fold(wish);
        while (!constraintNames.add(name)) {
            name = IdentifierRules.suffixed(name);
        }
        add(name, new Definition.Check(), "CHECK (" + condition + ")", needs, origins);
    }

    /** Its id changes with its text, so that it is then made anew. */
    private void add(
            String name, Definition definition, String text, List<String> needs, List<SourceDefinition> origins) {
        String id = table.id() + "/" + ShortHash.of(name + " " + definition.kind() + " " + text, 12);
        schema.result.put(table.part(id, name, definition, needs)
                .with(new NativeDdl(PortableTypes.ENGINE, "", "", text))
                .withComment(SourceDefinition.comment(origins)));
    }

    private void index(String name, boolean unique, IndexTraits index) {
        IndexTranslator translator = new IndexTranslator(this::find, writer(""));
        List<SourceDefinition> origin = List.of(
                new SourceDefinition(unique ? CatalogEntryKind.KEY : CatalogEntryKind.INDEX, "", name, index.text()));
        attempt("the index " + name, index.text(), () -> {
            addIndex(name, unique, unique ? translator.unique(index) : translator.lookup(index), origin);
            if (unique
                    && !name.equals("PRIMARY")
                    && index.parts().stream().anyMatch(part -> part.prefix() > 0)
                    && translator.holdsWholeColumns(index)) {
                addIndex(name + "_lookup", false, translator.lookup(index), List.of());
            }
        });
    }

    private void addIndex(String name, boolean unique, String text, List<SourceDefinition> origins) {
        add(
                schema.partName(table, name),
                new Definition.Index(unique, List.of(), "", ""),
                text,
                List.copyOf(used),
                origins);
    }

    /** It does not fire on replicated rows, which so keep the source's own values. Only the application's are computed. */
    private void trigger(List<TranslatedColumn> all) {
        StringBuilder stamps = new StringBuilder();
        StringBuilder computed = new StringBuilder();
        List<SourceDefinition> origins = new ArrayList<>();
        for (TranslatedColumn column : all) {
            String name = column.source().name();
            Clause generation = column.traits().generation();
            if (column.traits().notesUpdates()) {
                attempt("the ON UPDATE of the column " + name, "CURRENT_TIMESTAMP", () -> {
                    schema.requireTriggers();
                    stamps.append(
                            "    IF NEW.%s IS NOT DISTINCT FROM OLD.%1$s THEN NEW.%1$s := statement_timestamp(); END IF;\n"
                                    .formatted(column.quoted()));
                    origins.add(column.origin(CatalogEntryKind.ON_UPDATE, PortableCatalogTerms.NOW));
                });
            } else if (generation != null) {
                attempt("the expression of the column " + name, generation.text(), () -> {
                    schema.requireTriggers();
                    computed.append("  NEW." + column.quoted() + " := "
                            + writer("NEW.").write(generation.expression()).assignedTo(column.type()) + ";\n");
                    origins.add(column.origin(CatalogEntryKind.GENERATED, generation.text()));
                });
            }
        }
        if (origins.isEmpty()) {
            return;
        }
        String body = "\nBEGIN\n"
                + (stamps.isEmpty() ? "" : "  IF TG_OP = 'UPDATE' AND NEW *<> OLD THEN\n" + stamps + "  END IF;\n")
                + computed + "  RETURN NEW;\nEND\n";
        SchemaObject function = schema.beside(
                table, table.id() + "/function", "computed", new Definition.Native(SchemaObjectKind.FUNCTION, true));
        String call = name(function.fullName()) + "()";
        schema.result.put(function.with(new NativeDdl(
                        PortableTypes.ENGINE,
                        "",
                        "",
                        "FUNCTION " + call + " RETURNS trigger LANGUAGE plpgsql AS " + text(body)))
                .with(new Privileges("", Set.of(new Privileges.Grant("", "EXECUTE", false)))));
        String definition = "TRIGGER computed_columns BEFORE %s ON %s FOR EACH ROW EXECUTE FUNCTION %s"
                .formatted(computed.isEmpty() ? "UPDATE" : "INSERT OR UPDATE", name(table.fullName()), call);
        schema.result.put(table.part(
                        table.id() + "/trigger",
                        "computed_columns",
                        new Definition.Native(SchemaObjectKind.TRIGGER, true),
                        List.of(function.id()))
                .with(new NativeDdl(PortableTypes.ENGINE, "", "", definition))
                .withComment(SourceDefinition.comment(origins)));
    }
}
