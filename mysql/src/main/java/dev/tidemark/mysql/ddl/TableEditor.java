package dev.tidemark.mysql.ddl;

import static java.util.stream.Collectors.groupingBy;

import dev.tidemark.mysql.catalog.Dictionary;
import dev.tidemark.mysql.catalog.Draft;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.catalog.Index;
import dev.tidemark.mysql.catalog.Partitioning;
import dev.tidemark.mysql.catalog.Reference;
import dev.tidemark.mysql.catalog.Relation;
import dev.tidemark.mysql.catalog.TableOptions;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.ColumnType;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies the clauses of one CREATE TABLE or ALTER TABLE. It follows what rows depend on: columns, the key, foreign keys,
 * and the end of anything that could reject a row. The catalog tells the rest later.
 *
 * <p>A clause counts as having {@linkplain #rewritten rewritten} the rows unless it is known to leave them as they are.
 */
final class TableEditor {
    private final SessionSettings settings;
    private final Relation before;
    private final Draft table;
    private final Dictionary dictionary;
    private final Elements elements;
    /** Columns that are named by what they were called, all at once, and then placed one by one. */
    private final List<Runnable> placements = new ArrayList<>();

    private final List<Elements.Element> keys = new ArrayList<>();
    /** The columns that each clause names, in lower case. */
    private final List<String> named = new ArrayList<>();
    /** Those whose clause depends on what other clauses do to them, in a way that differs between servers. */
    private final Set<String> exclusive = new HashSet<>();

    private final Set<Integer> targeted = new HashSet<>();
    private boolean rewritten;
    private boolean constrains;
    private boolean staleExpression;

    TableEditor(Relation before, Dictionary dictionary, SessionSettings settings) {
        this.settings = settings;
        this.before = before;
        this.table = new Draft(before);
        this.dictionary = dictionary;
        this.elements = new Elements(dictionary, before.name().schema(), settings);
    }

    /** Takes those of a table's options that a replica follows. */
    void options(Tokens options) {
        String charset = option(options, "charset", "character set", "char set");
        String collation = dictionary.charsets.resolve(charset, option(options, "collate"), table.storage.collation());
        table.storage = new Relation.Storage(
                Objects.requireNonNullElse(option(options, "engine"), table.storage.engine()),
                collation,
                table.storage.comment(),
                table.storage.estimatedRows(),
                TableOptions.after(table.storage.options(), options));
    }

    /** Takes what a whole statement says of partitions. */
    void divide(Tokens clauses) {
        Map<String, String> options = table.storage.options();
        table.storage = table.storage.with(
                TableOptions.with(options, TableOptions.partitioning(options).altered(clauses)));
        constrains |= !table.storage
                .options()
                .getOrDefault(Partitioning.SETTING, "")
                .equals(options.getOrDefault(Partitioning.SETTING, ""));
    }

    private static @Nullable String option(Tokens options, String... phrases) {
        return options.after(phrases)
                .map(rest -> {
                    rest.take("=");
                    NotUnderstood.unless(!rest.sees("default"));
                    return rest.next().value();
                })
                .orElse(null);
    }

    /** {@code clauses} are without a new name for the table, and without a PARTITION BY at their end. */
    void alter(List<Tokens> clauses) {
        // The commas after a clause about partitions lie between their names.
        List<Tokens> others = clauses.stream()
                .takeWhile(clause -> !Clauses.isAboutPartitions(clause))
                .toList();
        rewritten |=
                others.size() < clauses.size() && !Clauses.keepsPartitionedRows(clauses.get(others.size()), before);
        Map<Boolean, List<Tokens>> kinds = others.stream()
                .filter(clause -> !clause.sees("order by"))
                .collect(groupingBy(clause -> clause.sees("add", "change", "modify", "alter", "rename", "drop")));
        List<Tokens> options = kinds.getOrDefault(false, List.of());
        options.forEach(this::options);
        rewritten |= !options.stream().allMatch(Clauses::areHarmlessOptions);
        kinds.getOrDefault(true, List.of()).forEach(this::alter);
        if (options.stream().anyMatch(clause -> clause.sees("convert to"))) {
            // It competes with whatever else names or inherits a character set.
            rewritten |= !named.isEmpty()
                    || options.stream()
                                    .filter(clause -> clause.after("charset", "set", "collate")
                                            .isPresent())
                                    .count()
                            > 1;
            convert();
        }
    }

    private void alter(Tokens clause) {
        if (clause.take("add")) {
            add(clause);
        } else if (clause.take("drop")) {
            drop(clause);
        } else if (clause.sees("change", "modify")) {
            change(clause.next().is("change"), clause);
        } else if (clause.take("rename column")) {
            boolean optional = clause.take("if exists");
            find(clause.next().value(), optional).ifPresent(old -> replace(old, old.named(newName(clause))));
        } else if (clause.take("rename index", "rename key")) {
            clause.take("if exists");
            String name = clause.next().value();
            String other = newName(clause);
            table.indexes.replaceAll(index -> index.name().equalsIgnoreCase(name)
                    ? new Index(other, index.kind(), index.parts(), index.options())
                    : index);
        } else if (clause.take("alter") && !clause.sees("index", "key", "check", "constraint")) {
            clause.take("column");
            clause.take("if exists");
            name(clause.next().value(), true);
            rewritten |= !clause.sees("set default", "drop default", "set visible", "set invisible");
        }
    }

    private static String newName(Tokens clause) {
        NotUnderstood.unless(clause.take("to"));
        return clause.next().value();
    }

    void add(Tokens clause) {
        clause.take("column");
        boolean optional = clause.take("if not exists");
        for (Tokens definition : clause.sees("(") ? clause.list() : List.of(clause)) {
            Placed placed = Placed.of(definition);
            rewritten |= !settings.readsPlainly(definition);
            for (Elements.Element element : elements.parse(placed.definition(), table.storage.collation())) {
                if (!(element instanceof Elements.NewColumn column)) {
                    keys.add(element);
                    continue;
                }
                name(column.field().name(), optional);
                if (optional && before.field(column.field().name()).isPresent()) {
                    break;
                }
                Field field = column.field().as(++table.slots, column.field().fill());
                rewritten |= !column.certain();
                placements.add(() -> table.fields.add(place(placed.after()), field));
            }
        }
    }

    /** A column's definition, and what it follows: the empty text for FIRST, and null if that is not said. */
    private record Placed(Tokens definition, @Nullable String after) {
        static Placed of(Tokens clause) {
            List<Tokens.Token> all = clause.rest();
            int size = all.size();
            if (size > 3 && all.get(size - 2).is("after")) {
                return new Placed(
                        new Tokens(all.subList(0, size - 2)), all.get(size - 1).value());
            }
            return size > 2 && all.get(size - 1).is("first")
                    ? new Placed(new Tokens(all.subList(0, size - 1)), "")
                    : new Placed(clause, null);
        }
    }

    private int place(@Nullable String after) {
        NotUnderstood.unless(after == null || after.isEmpty() || table.place(after) >= 0);
        return after == null ? table.fields.size() : table.place(after) + 1;
    }

    private Optional<Field> find(String column, boolean optional) {
        Optional<Field> found = before.field(column);
        NotUnderstood.unless(optional || found.isPresent());
        name(column, optional);
        rewritten |= found.isPresent() && !targeted.add(found.get().id());
        return found;
    }

    private void name(String column, boolean alone) {
        named.add(column.toLowerCase(Locale.ROOT));
        if (alone) {
            exclusive.add(column.toLowerCase(Locale.ROOT));
        }
    }

    private void change(boolean renames, Tokens clause) {
        clause.take("column");
        boolean optional = clause.take("if exists");
        Field old = find((renames ? clause.next() : clause.peek()).value(), optional)
                .orElse(null);
        Placed placed = Placed.of(clause);
        rewritten |= !settings.readsPlainly(clause) || guessesTypes();
        for (Elements.Element element : old == null
                ? List.<Elements.Element>of()
                : elements.parse(placed.definition(), table.storage.collation())) {
            if (old != null && element instanceof Elements.NewColumn column) {
                Field field = column.field().as(old.id(), old.fill());
                NotUnderstood.unless(!old.is(Field.Flag.GENERATED));
                rewritten |= column.mayRefuseNull() && !old.is(Field.Flag.NOT_NULL);
                replace(old, field);
                if (placed.after() != null) {
                    placements.add(() -> {
                        table.fields.removeIf(other -> other.id() == field.id());
                        table.fields.add(place(placed.after()), field);
                    });
                }
            } else {
                keys.add(element);
            }
        }
    }

    /** A statement may have left a character set to a database's default of that time. Only a strict server makes up for that. */
    private boolean guessesTypes() {
        return before.trust() != Relation.Trust.CONFIRMED
                && !settings.strict(before.storage().engine());
    }

    private void replace(Field old, Field field) {
        table.fields.replaceAll(other -> other.id() == old.id() ? field : other);
        if (!old.name().equals(field.name())) {
            forgetExpressions(old);
        }
        if (!old.name().equalsIgnoreCase(field.name())) {
            name(field.name(), false);
        }
    }

    /** What names a column in an expression is left to the catalog. */
    private void forgetExpressions(Field old) {
        String name = Sql.name(old.name());
        table.checks.values().removeIf(clause -> clause.contains(name));
        table.indexes.removeIf(
                index -> index.parts().stream().anyMatch(part -> part.text().contains(name)));
        staleExpression |= table.fields.stream()
                .anyMatch(field -> field.attributes().contains(name) && field.is(Field.Flag.GENERATED));
    }

    private void drop(Tokens clause) {
        if (clause.take("primary key")) {
            dropIndex(Index.PRIMARY);
            return;
        }
        boolean isColumn = !clause.sees("index", "key", "foreign key", "check", "constraint");
        boolean isIndex = clause.sees("index", "key", "constraint");
        boolean isReference = clause.sees("foreign key", "constraint");
        boolean isCheck = clause.sees("check", "constraint");
        clause.take("column", "index", "key", "foreign key", "check", "constraint");
        boolean optional = clause.take("if exists");
        String name = clause.next().value();
        clause.take("restrict", "cascade");
        NotUnderstood.unless(!clause.hasMore());
        if (isColumn) {
            find(name, optional).ifPresent(this::dropColumn);
            return;
        }
        // A foreign key often has an index of the same name, which stays.
        boolean found =
                (isReference && table.references.removeIf(key -> key.name().equalsIgnoreCase(name)))
                        || (isCheck && table.checks.keySet().removeIf(name::equalsIgnoreCase))
                        || (isIndex && dropIndex(name));
        // The name that the server chose for a foreign key may not be the one that was guessed.
        NotUnderstood.unless(
                found || !isReference || table.references.isEmpty() || before.trust() == Relation.Trust.CONFIRMED);
    }

    boolean dropIndex(String name) {
        return table.indexes.removeIf(index -> index.name().equalsIgnoreCase(name));
    }

    private void dropColumn(Field old) {
        table.fields.removeIf(field -> field.id() == old.id());
        table.indexes.replaceAll(index -> new Index(
                index.name(),
                index.kind(),
                index.parts().stream().filter(part -> part.column() != old.id()).toList(),
                index.options()));
        table.indexes.removeIf(index -> index.parts().isEmpty());
        table.references.removeIf(key -> key.columns().contains(old.id()));
        forgetExpressions(old);
    }

    /** A text type grows, if need be, to hold as many characters as before. */
    private void convert() {
        String collation = table.storage.collation();
        NotUnderstood.unless(!collation.equals(Charsets.BINARY));
        rewritten |= !settings.readsPlainly(Tokens.of("")) || guessesTypes();
        table.fields.replaceAll(field -> {
            int rank = ColumnType.TEXTS.indexOf(field.type().name());
            boolean grows = rank >= 0
                    && rank < 3
                    && dictionary.charsets.width(collation) > dictionary.charsets.width(field.collation());
            return field.collation().isEmpty()
                    ? field
                    : field.typed(grows ? new ColumnType(ColumnType.TEXTS.get(rank + 1), 0) : field.type(), collation);
        });
    }

    /**
     * Takes from clauses that are not understood only which columns they rename and drop. The catalog will tell columns by their
     * names, and each must keep its id, by which a mask follows it.
     */
    Relation followNames(List<Tokens> clauses) {
        for (Tokens clause : clauses) {
            boolean drops = clause.take("drop");
            if (drops
                    ? !clause.sees(
                            "index",
                            "key",
                            "foreign",
                            "check",
                            "constraint",
                            "primary",
                            "partition",
                            "period for",
                            "system versioning")
                    : clause.take("change", "rename column")) {
                clause.take("column");
                clause.take("if exists");
                Optional<Field> column = before.field(clause.next().value());
                clause.take("to");
                column.ifPresent(
                        drops
                                ? this::dropColumn
                                : old -> replace(old, old.named(clause.next().value())));
            }
        }
        return table.done();
    }

    Relation finish() {
        NotUnderstood.unless(!staleExpression);
        placements.forEach(Runnable::run);
        for (Elements.Element element : keys) {
            if (element instanceof Elements.NewKey key) {
                dropIndex(Index.PRIMARY);
                table.indexes.add(
                        0,
                        new Index(
                                Index.PRIMARY,
                                Index.PRIMARY,
                                key.parts().entrySet().stream()
                                        .map(part -> new Index.Part(id(part.getKey()), part.getValue()))
                                        .toList(),
                                ""));
            } else if (element instanceof Elements.NewReference added
                    && table.storage.engine().equalsIgnoreCase("InnoDB")) {
                // Other engines take the words and forget them.

                addReference(added.key(), added.columns().stream().map(this::id).toList());
            }
        }
        constrains |= !keys.isEmpty();
        rewritten |= exclusive.stream().anyMatch(column -> Collections.frequency(named, column) > 1);
        List<Integer> key = table.indexes.stream()
                .filter(index -> index.kind().equals(Index.PRIMARY))
                .flatMap(index -> index.columns().stream())
                .toList();
        rewritten |= table.fields.stream().anyMatch(field -> field.id() > before.slots() && key.contains(field.id()));
        table.fields.replaceAll(field -> key.contains(field.id()) ? field.notNull() : field);
        NotUnderstood.unless(table.fields.stream()
                        .map(field -> field.name().toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                == table.fields.size());
        table.trust = Relation.Trust.PARSED;
        return table.done();
    }

    private int id(String column) {
        NotUnderstood.unless(table.place(column) >= 0);
        return table.fields.get(table.place(column)).id();
    }

    private void addReference(Reference key, List<Integer> columns) {
        String stem = table.name.table() + "_ibfk_";
        int last = Stream.concat(before.references().stream(), table.references.stream())
                .map(Reference::name)
                .filter(name -> name.matches(Pattern.quote(stem) + "\\d{1,9}"))
                .mapToInt(name -> Integer.parseInt(name.substring(stem.length())))
                .max()
                .orElse(0);
        String name = key.name().isEmpty() ? stem + (last + 1) : key.name();
        if (table.references.stream().noneMatch(other -> other.name().equalsIgnoreCase(name))) {
            table.references.add(
                    new Reference(name, columns, key.parent(), key.referred(), key.onDelete(), key.onUpdate()));
        }
    }

    /** Whether rows have been given values that the statement does not tell, or have come or gone. */
    boolean rewritten() {
        return rewritten;
    }

    /** Whether the table may refuse rows that it took before. If so, a copy that ignores errors may have left rows out. */
    boolean constrains() {
        return constrains;
    }
}
