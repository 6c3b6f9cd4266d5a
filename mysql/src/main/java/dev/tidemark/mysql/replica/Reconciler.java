package dev.tidemark.mysql.replica;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.catalog.Index;
import dev.tidemark.mysql.catalog.Reference;
import dev.tidemark.mysql.catalog.Scope;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Digest;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.structure.Standing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Takes the target from what has been made to what is wanted. A step that rows depend on stops the run if it fails. */
final class Reconciler {
    private final Site site;
    private final Model model;
    private final Inventory made;
    private final Inventory wanted;
    private final Journal journal;
    private final Tuner tuner;
    private final List<Finding> warnings = new ArrayList<>();

    Reconciler(Site site, Model model, Inventory wanted, Journal journal, Tuner tuner) {
        this.tuner = tuner;
        this.site = site;
        this.model = model;
        this.made = model.made;
        this.wanted = wanted;
        this.journal = journal;
    }

    /** The statement that makes a database, unless that is there. */
    static Optional<String> makeDatabase(Sql sql, String name) {
        return sql.holds(
                        "EXISTS (SELECT 1 FROM information_schema.schemata WHERE schema_name = " + Sql.text(name) + ")")
                ? Optional.empty()
                : Optional.of("CREATE DATABASE IF NOT EXISTS " + Sql.name(name));
    }

    private static List<Definition> tables(Inventory among) {
        return among.all().stream()
                .filter(Kind.TABLE::is)
                .sorted(Comparator.comparing(Definition::fullName))
                .toList();
    }

    private static Stream<Definition> parts(Inventory among) {
        return among.all().stream()
                .filter(part -> part.has(Blueprint.SORT))
                .sorted(Comparator.comparing(Reconciler::isForeignKey).thenComparing(Definition::name));
    }

    private static boolean isForeignKey(Definition part) {
        return part.trait(Blueprint.SORT).equals(Blueprint.FOREIGN_KEY);
    }

    private boolean is(String table, Predicate<Standing> which) {
        return Optional.ofNullable(model.standings.get(table)).filter(which).isPresent();
    }

    /** Makes the tables with some ids fit their rows. One whose rows are outdated keeps its columns until they are replaced. */
    void makeTables(Predicate<String> chosen) {
        parts(made)
                .filter(part -> !wanted.has(part.id()) && wanted.has(part.parent()))
                .toList()
                .forEach(this::dropPart);
        for (Definition table : tables(made)) {
            if (!wanted.has(table.id())) {
                dropForeignKeys(table.id());
                TableStep.DROP.require(table, journal.repeatably("DROP TABLE IF EXISTS " + Sql.name(table.fullName())));
                made.remove(table.id());
            }
        }
        rename();
        for (Definition table :
                tables(wanted).stream().filter(table -> chosen.test(table.id())).toList()) {
            if (!made.has(table.id())) {
                create(table);
            } else if (is(table.id(), standing -> !standing.outdated())) {
                TableStep.CHANGE.require(table, alter(table.id()));
            }
        }
    }

    /** Tables that trade names go aside first, since a table's look would not tell whether they have. */
    private void rename() {
        List<Definition> moving = tables(wanted).stream()
                .filter(table -> made.has(table.id())
                        && !made.require(table.id()).fullName().equals(table.fullName()))
                .toList();
        Set<TableName> needed =
                moving.stream().map(table -> site.server.fold(table.fullName())).collect(toSet());
        for (Definition table : moving) {
            dropForeignKeys(table.id());
            // The server would rename the checks that it has named itself.
            parts(made)
                    .filter(part -> table.id().equals(part.parent())
                            && part.trait(Blueprint.SORT).equals("CONSTRAINT"))
                    .toList()
                    .forEach(this::dropPart);
            Definition have = made.require(table.id());
            if (needed.contains(site.server.fold(have.fullName()))) {
                move(have, new TableName(have.schema(), Scope.OWN_PREFIX + "aside_" + Digest.of(have.id(), 12)));
            }
        }
        moving.forEach(table -> move(made.require(table.id()), table.fullName()));
    }

    private void move(Definition table, TableName to) {
        makeDatabase(table, to);
        TableStep.RENAME.require(
                table,
                journal.once(
                        "RENAME TABLE " + Sql.name(table.fullName()) + " TO " + Sql.name(to),
                        List.of(table.fullName(), to),
                        new Journal.Effect(List.of(table.named(to)), List.of())));
    }

    private void makeDatabase(Definition table, TableName name) {
        makeDatabase(site.sql, name.schema())
                .ifPresent(statement -> TableStep.CREATE.require(table, journal.repeatably(statement)));
    }

    /** A table that is there is taken as it is, and follows the source's changes from then on. */
    private void create(Definition table) {
        TableName name = table.fullName();
        List<Definition> columns = TableStatements.columns(wanted, table.id());
        if (site.show(name).isEmpty()) {
            makeDatabase(table, name);
            TableStep.CREATE.require(
                    table,
                    journal.once(
                            TableStatements.create(name, table, columns),
                            List.of(name),
                            new Journal.Effect(
                                    Stream.concat(Stream.of(table), columns.stream())
                                            .toList(),
                                    List.of())));
            return;
        }
        Fitting.misfits(site, wanted, table).stream().findFirst().ifPresent(misfit -> {
            throw misfit.asFailure();
        });
        made.put(table);
        wanted.parts(table.id()).forEach(made::put);
        model.standings.computeIfPresent(
                table.id(), (id, standing) -> new Standing(standing.phase(), standing.phase() != Standing.Phase.LIVE));
    }

    /** Brings a table's columns and key into line, or returns why the server refuses. */
    Optional<Failure> alter(String id) {
        TableName name = made.require(id).fullName();
        while (true) {
            TableStatements.Alter alter = TableStatements.alter(made, wanted, id);
            if (alter.clauses().isEmpty()) {
                journal.record(alter.effect());
                return Optional.empty();
            } else if (alter.reshapes()) {
                dropForeignKeys(id);
            }
            Optional<Failure> refusal = journal.once(
                    "ALTER TABLE " + Sql.name(name) + " " + String.join(", ", alter.clauses()),
                    List.of(name),
                    alter.effect());
            if (refusal.isPresent() && !tuner.undivide(id)) {
                return refusal;
            }
        }
    }

    /** Those of a table, and those that refer to it. They are made again at no cost, since no row is checked. */
    private void dropForeignKeys(String table) {
        parts(made)
                .filter(part -> isForeignKey(part)
                        && (table.equals(part.parent()) || part.needs().contains(table)))
                .toList()
                .forEach(this::dropPart);
    }

    private boolean exists(Definition part) {
        return site.find(made.require(part.parent()).fullName()).stream()
                .flatMap(table -> switch (part.trait(Blueprint.SORT)) {
                    case Blueprint.FOREIGN_KEY -> table.references().stream().map(Reference::name);
                    case "INDEX" -> table.indexes().stream().map(Index::name);
                    default -> table.checks().keySet().stream();
                })
                .anyMatch(part.name()::equalsIgnoreCase);
    }

    private void dropPart(Definition part) {
        if (made.has(part.id()) && exists(part)) {
            if (part.trait(Blueprint.SORT).equals("INDEX")) {
                dropForeignKeys(requireNonNull(part.parent()));
            }
            if (!change("drop", part, "DROP " + part.trait(Blueprint.SORT) + " " + Sql.name(part.name()))) {
                return;
            }
        }
        made.remove(part.id());
    }

    /** Makes the indexes, checks and foreign keys of the tables that have their rows. */
    void makeParts() {
        parts(made)
                .filter(part -> wanted.has(part.id())
                        && !part.name().equals(wanted.require(part.id()).name()))
                .toList()
                .forEach(this::dropPart);
        for (Definition part : parts(wanted).toList()) {
            boolean due = Stream.concat(Stream.of(requireNonNull(part.parent())), part.needs().stream())
                    .allMatch(
                            table -> made.has(table) && is(table, standing -> standing.phase() == Standing.Phase.LIVE));
            String start = part.trait(Blueprint.SORT).equals("INDEX")
                    ? "ADD " + part.trait("kind") + " INDEX "
                    : "ADD CONSTRAINT ";
            if (due
                    && !made.has(part.id())
                    && (exists(part)
                            || change("create", part, start + Sql.name(part.name()) + " " + part.trait("clause")))) {
                made.put(part);
            }
        }
    }

    private boolean change(String verb, Definition part, String clause) {
        TableName table = made.require(part.parent()).fullName();
        Optional<Failure> refusal = journal.repeatably("ALTER TABLE " + Sql.name(table) + " " + clause);
        refusal.ifPresent(failure -> warnings.add(Finding.warning(
                "Cannot " + verb + " the " + part.trait(Blueprint.SORT).toLowerCase(Locale.ROOT) + " " + part.name()
                        + " of " + table + " on the target: " + ServerError.reason(failure) + ".",
                "Mend the cause on the target, or do this by hand there. The rows are kept in step meanwhile.")));
        return refusal.isEmpty();
    }

    /** The steps that failed without harm to the rows. */
    List<Finding> warnings() {
        return warnings;
    }
}
