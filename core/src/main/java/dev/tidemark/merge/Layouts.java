package dev.tidemark.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.row.Column;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Engine;
import dev.tidemark.row.Schema;
import dev.tidemark.row.ValueType;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Works out a shard's next layout from what its source tells. */
final class Layouts {
    private static final Set<String> COLUMN_TRAITS = Set.of(
            "type",
            "storage",
            "comment",
            "mysqlType",
            "mysqlCollation",
            Field.NUMBER,
            Field.FILL,
            Field.NOT_NULL,
            Field.DEFAULT,
            Field.EXPRESSION);
    private static final Set<String> INDEX_TRAITS = Set.of("definition", "mysqlName", "mysqlSort", "mysqlClause");
    private static final Pattern UNIQUE = Pattern.compile(
            "UNIQUE (?:NULLS NOT DISTINCT )?(\\(.*?\\))(?: INCLUDE .*| WITH .*| (?:NOT )?DEFERRABLE.*)?");

    private Layouts() {}

    /**
     * From the schema of some rows.
     *
     * @param exact whether its columns' ids hold at its place in the log. Otherwise equal names count for more.
     */
    static Layout next(Layout last, Schema schema, boolean exact) {
        List<Field> computed = last.fields().stream()
                .filter(field -> field.has(Field.EXPRESSION))
                .toList();
        List<Column> columns = schema.columns().stream()
                .filter(column ->
                        last.field(column.name()).filter(computed::contains).isEmpty())
                .toList();
        boolean sameNames = columns.size() + computed.size() == last.fields().size()
                && columns.stream().allMatch(column -> last.field(column.name()).isPresent());
        List<Field> seen = new ArrayList<>();
        for (Column column : columns) {
            Field field = new Field(column, Map.of())
                    .with(Field.NUMBER, column.id() == 0 || (sameNames && !exact) ? "" : Integer.toString(column.id()));
            seen.add(origin(last, field)
                    .filter(known -> isSameType(known.column(), column))
                    .map(known -> known.as(0, column.name()))
                    .map(known -> field.has(Field.NUMBER) ? known.with(Field.NUMBER, field.trait(Field.NUMBER)) : known)
                    .orElse(field));
        }
        seen.addAll(computed);
        Layout next = numbered(
                last,
                seen,
                schema.key().stream()
                        .map(place -> schema.columns().get(place).name())
                        .toList(),
                last.indexes());
        return last.changeTo(next).isEmpty() ? last : next;
    }

    /** Rows give the name that a user's type has now, or none if it is gone. That tells nothing about the column. */
    private static boolean isSameType(Column known, Column logged) {
        return known.declared().equals(logged.declared())
                || logged.declared().startsWith("?")
                || (logged.engine() == Engine.POSTGRES
                        && logged.declared().contains(".")
                        && known.declared().contains("."));
    }

    /** From a table's definition and its parts. */
    static Layout next(Layout last, Definition table, List<Definition> parts, Set<String> excluded) {
        List<Definition> columns = parts.stream()
                .filter(part -> Kind.COLUMN.is(part) && !excluded.contains(part.name()))
                .sorted(Comparator.<Definition>comparingInt(
                                column -> Integer.parseInt("0" + column.trait("mysqlPlace")))
                        .thenComparing(Kind.ORDER))
                .toList();
        List<Field> seen = new ArrayList<>(columns.stream().map(Layouts::field).toList());
        // Rows may have shown a column that was added after the table was described.
        last.fields().stream()
                .filter(field -> !field.has("type")
                        && Integer.parseInt("0" + field.trait(Field.NUMBER)) > Integer.parseInt(table.trait("slots"))
                        && columns.stream().noneMatch(column -> column.name().equals(field.name())))
                .forEach(seen::add);
        List<String> key = Stream.of(table.trait("key").split(",", -1))
                .flatMap(number -> columns.stream()
                        .filter(column -> column.trait(Field.NUMBER).equals(number)))
                .map(Definition::name)
                .toList();
        Map<String, String> names = columns.stream().collect(toMap(Definition::id, Definition::name));
        return numbered(
                last,
                seen,
                key,
                parts.stream()
                        .sorted(Kind.ORDER)
                        .flatMap(part -> index(part, table, names).stream())
                        .toList());
    }

    private static Field field(Definition column) {
        Map<String, String> traits = new HashMap<>(column.traits());
        traits.keySet().retainAll(COLUMN_TRAITS);
        traits.remove(
                Field.DEFAULT, column.trait(Field.DEFAULT).contains("nextval(") ? column.trait(Field.DEFAULT) : "");
        column.needs().stream()
                .findFirst()
                .filter(need -> column.trait("type").contains("."))
                .ifPresent(need -> traits.put(Enums.TYPE, need));
        Engine engine = column.has("engine") ? Engine.valueOf(column.trait("engine")) : Engine.POSTGRES;
        String portable = column.trait("type").replaceFirst(" COLLATE .*", "");
        return new Field(
                new Column(column.name(), ValueType.Scalar.TEXT, column.trait("declared"), 0, engine, portable),
                traits);
    }

    /** What is unique in each shard need not be so in all of them, so every index becomes a plain one. */
    private static Optional<Definition> index(Definition part, Definition table, Map<String, String> columns) {
        Matcher unique = UNIQUE.matcher(part.trait("definition"));
        boolean constraint = part.trait("sort").equals("u") && unique.matches();
        List<String> needs =
                part.needs().stream().filter(id -> !id.equals(table.id())).toList();
        if (!(constraint
                        || Kind.INDEX.is(part)
                        || (part.has("mysqlClause") && !part.trait("mysqlSort").equals("c")))
                || !columns.keySet().containsAll(needs)) {
            return Optional.empty();
        }
        Map<String, String> traits = new HashMap<>(part.traits());
        traits.keySet().retainAll(INDEX_TRAITS);
        traits.remove("mysqlSort", "UNIQUE");
        if (constraint) {
            traits.put("definition", "btree " + unique.group(1));
        }
        String id =
                Digest.of(traits.getOrDefault("definition", part.trait("mysqlSort") + part.trait("mysqlClause")), 16);
        String name = part.name().startsWith(table.name())
                ? part.name().substring(table.name().length())
                : "_" + part.name();
        return Optional.of(new Definition(
                id,
                constraint ? Kind.INDEX.label() : part.kind(),
                null,
                "",
                name,
                traits,
                needs.stream().map(need -> requireNonNull(columns.get(need))).toList()));
    }

    /** By the source's number where both have one, and otherwise by name. */
    private static Optional<Field> origin(Layout last, Field field) {
        return last.fields().stream()
                .filter(known -> (known.has(Field.NUMBER) && field.has(Field.NUMBER))
                        ? known.trait(Field.NUMBER).equals(field.trait(Field.NUMBER))
                        : known.name().equals(field.name()))
                .findFirst();
    }

    private static Layout numbered(Layout last, List<Field> seen, List<String> key, List<Definition> indexes) {
        List<Field> gone = new ArrayList<>(last.fields());
        List<Field> fields = new ArrayList<>();
        int slots = last.slots();
        for (Field field : seen) {
            Field known = origin(last, field).filter(gone::remove).orElse(null);
            Field next = field.as(known == null ? ++slots : known.id(), field.name());
            if (known != null && known.trait(Enums.TYPE).equals(field.trait(Enums.TYPE))) {
                next = next.with(Enums.LABELS, known.trait(Enums.LABELS));
            }
            // The source forgets a fill when it rewrites the table.
            fields.add(known != null && known.has(Field.FILL) ? next.with(Field.FILL, known.trait(Field.FILL)) : next);
        }
        fields.replaceAll(field -> field.id() > last.slots()
                        && gone.stream().anyMatch(old -> !old.has(Field.NUMBER) || !field.has(Field.NUMBER))
                ? field.with(Field.DOUBTED, "t")
                : field);
        Layout keyless = new Layout(fields, List.of(), slots, indexes);
        return new Layout(
                fields,
                key.stream()
                        .flatMap(name -> keyless.field(name).stream())
                        .map(Field::id)
                        .toList(),
                slots,
                indexes);
    }

    /** The tables that some definitions describe whole, each with its parts, as the last of them has it. */
    static Map<String, Described> described(List<Definitions> changes) {
        Map<String, Described> tables = new HashMap<>();
        for (Definitions change : changes) {
            Map<String, List<Definition>> parts =
                    change.objects().stream().collect(groupingBy(object -> String.valueOf(object.parent())));
            change.objects().stream()
                    .filter(table -> Kind.TABLE.is(table) && parts.containsKey(table.id()) && !table.has("bare"))
                    .forEach(table ->
                            tables.put(table.id(), new Described(table, requireNonNull(parts.get(table.id())))));
        }
        return tables;
    }

    record Described(Definition table, List<Definition> parts) {}
}
