package dev.tidemark.postgres.translate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.spi.config.PipelineOption.Translation;
import dev.tidemark.spi.schema.ColumnDefinition;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter.ColumnTraits;
import dev.tidemark.spi.schema.DdlInterpreter.TextComparison;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses the type that an application expects of each column. A type that holds fewer values than the source's is not given to a column
 * that has been made with a wider one, since its rows may need that.
 */
final class ColumnTypeChooser {
    static final ColumnType CASELESS = new ColumnType.Text(ColumnType.UNBOUNDED, ColumnType.Style.CASE_INSENSITIVE);
    private static final ColumnType BIGINT = new ColumnType.Int(64, false);
    private static final ColumnType UNSIGNED = new ColumnType.Int(64, true);
    private static final int LONGEST_LABEL = 63;

    private final SchemaObjectGraph source;
    private final SchemaObjectGraph made;
    private final TranslationRules rules;
    private final boolean hasCitext;
    /** The ids of the tables whose types are translated. */
    private final Set<String> tables;
    /** The ids of the columns on either side of a foreign key, whose types must fit each other. */
    private final Set<String> linked = new HashSet<>();
    /** For each column of a foreign key, by id, one that it refers to. */
    private final Map<String, String> referents = new HashMap<>();

    ColumnTypeChooser(ReplicaSchemaState model, TranslationRules rules, boolean hasCitext, Set<String> tables) {
        this.source = model.source;
        this.made = model.made;
        this.rules = rules;
        this.hasCitext = hasCitext;
        this.tables = tables;
        source.all(SchemaObjectKind.CONSTRAINT)
                .filter(SchemaObject::isForeignKey)
                .forEach(key -> {
                    List<String> columns = source.needs(key)
                            .filter(SchemaObjectKind.COLUMN::is)
                            .map(SchemaObject::id)
                            .toList();
                    int size =
                            ((Definition.ForeignKey) key.definition()).columns().size();
                    linked.addAll(columns);
                    IntStream.range(size, columns.size())
                            .forEach(place -> referents.put(columns.get(place - size), columns.get(place)));
                });
    }

    /** The source's own, unless it is translated. An enumeration that it gives is to be a type of its own, and so any other becomes text. */
    ColumnType choose(SchemaObject column, ColumnTraits traits) {
        ColumnType own = column.column().type().model();
        SchemaObject table = source.parent(column);
        boolean free = !linked.contains(column.id());
        TextComparison comparison = traits.comparison();
        if (traits.isBoolean()
                && free
                && mayNarrow(column, Translation.BOOLEANS, ColumnType.Int.class)
                && !source.key(table).contains(column)
                && startsAsBoolean(column)) {
            return ColumnType.Simple.BOOLEAN;
        } else if (isId(column, new HashSet<>())) {
            return BIGINT;
        } else if (traits.isJson()) {
            // The way back finds a row without a key by its values' texts.
            boolean fits =
                    !source.key(table).isEmpty() && !"".equals(column.column().fill());
            return fits && mayNarrow(column, Translation.JSON, ColumnType.Text.class) ? new ColumnType.Json(true) : own;
        } else if (own instanceof ColumnType.Enumeration labels) {
            boolean fits = !labels.multiple()
                    && areKnown(labels)
                    && labels.labels().stream().allMatch(label -> label.getBytes(UTF_8).length <= LONGEST_LABEL);
            return fits && free && translates(column, Translation.ENUMS) ? own : ColumnType.Text.ANY;
        }
        return own instanceof ColumnType.Text
                        && hasCitext
                        && comparison != null
                        && comparison.ignoresCase()
                        && translates(column, Translation.COLLATIONS)
                ? CASELESS
                : own;
    }

    /** A catalog shows a question mark for a character that it cannot. */
    static boolean areKnown(ColumnType.Enumeration type) {
        return type.labels().stream().noneMatch(label -> label.contains("?") || label.contains("\0"));
    }

    boolean translates(SchemaObject column, Translation aspect) {
        return tables.contains(column.parent())
                && rules.translates(aspect)
                && !rules.keepsType(source.parent(column).fullName(), column.name());
    }

    private boolean mayNarrow(SchemaObject column, Translation aspect, Class<? extends ColumnType> wider) {
        return translates(column, aspect)
                && had(column).filter(type -> wider.isInstance(type.model())).isEmpty();
    }

    private Optional<ColumnDefinition.DataType> had(SchemaObject column) {
        return made.get(column.id()).map(old -> old.column().type());
    }

    private static boolean startsAsBoolean(SchemaObject column) {
        return !column.is(Modifier.AUTO_INCREMENT)
                && Stream.of(
                                column.column().defaultValue().value(),
                                Objects.toString(column.column().fill(), ""))
                        .allMatch(value -> value.matches("[01]?"));
    }

    /** Whether it is an unsigned integer of 64 bits whose values come from a counter, and so are far from needing the last bit. */
    private boolean isId(SchemaObject column, Set<String> met) {
        ColumnDefinition.DataType type = column.column().type();
        if (!type.model().equals(UNSIGNED) || !translates(column, Translation.INTEGERS) || !met.add(column.id())) {
            return false;
        }
        Optional<ColumnType> before = had(column)
                .filter(old -> old.declared().equals(type.declared()))
                .map(ColumnDefinition.DataType::model);
        return before.map(BIGINT::equals).orElse(column.is(Modifier.AUTO_INCREMENT))
                || source.get(referents.get(column.id()))
                        .filter(referent -> isId(referent, met))
                        .isPresent();
    }
}
