package dev.tidemark.postgres.cutover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.catalog.LiveCatalog;
import dev.tidemark.catalog.Mismatch;
import dev.tidemark.cutover.Counter;
import dev.tidemark.cutover.Fence;
import dev.tidemark.cutover.Standby;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Model;
import dev.tidemark.task.Pool;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A PostgreSQL replica that takes over. */
public record PostgresStandby(Pool<Sql> pool, PostgresUri uri, Pipeline pipeline) implements Standby {
    @Override
    public LiveCatalog catalog() {
        return new PostgresCatalog(pool);
    }

    @Override
    public boolean hasSequences() {
        return true;
    }

    @Override
    public List<Mismatch> refresh(int node) {
        try (Sql sql = Sql.connectToWrite(uri)) {
            Model model = new Model(StateTable.on(sql, uri, pipeline.get(Option.NAME)), node);
            model.load();
            sql.patience(Duration.ZERO);
            // As the application's own session would.
            sql.execute("RESET search_path; RESET TimeZone; RESET DateStyle; RESET IntervalStyle; RESET lc_monetary");
            List<Definition> views = model.made.all().stream()
                    .filter(Kind.MATERIALIZED_VIEW::is)
                    .sorted(Comparator.<Definition>comparingInt(view -> depth(model.made, view))
                            .thenComparing(Kind.ORDER))
                    .toList();
            List<Mismatch> failed = new ArrayList<>();
            for (Definition view : views) {
                sql.execute("BEGIN");
                sql.attempt("REFRESH MATERIALIZED VIEW " + Sql.name(view.fullName()))
                        .ifPresent(refusal -> failed.add(new Mismatch(
                                List.of(Mismatch.name(dev.tidemark.catalog.Kind.VIEW, view.fullName())),
                                true,
                                "Cannot refresh the materialized view " + view.fullName() + " on the target: "
                                        + ServerError.reason(refusal) + ".",
                                "Mend the cause there.")));
                sql.execute("COMMIT");
            }
            return failed;
        }
    }

    /** How many views lie between one and the tables. */
    private static int depth(Inventory made, Definition view) {
        return view.needs().stream()
                .flatMap(id -> Stream.ofNullable(made.find(id)))
                .filter(need -> Kind.VIEW.is(need) || Kind.MATERIALIZED_VIEW.is(need))
                .mapToInt(need -> 1 + depth(made, need))
                .max()
                .orElse(0);
    }

    @Override
    public List<Finding> advance(List<Counter> counters) {
        return pool.with(sql -> {
            Set<TableName> names =
                    Sequences.of(sql).stream().map(Sequences.Sequence::name).collect(toSet());
            counters.stream()
                    .filter(counter -> counter.columns().isEmpty() && names.add(requireNonNull(counter.name())))
                    .forEach(counter -> create(sql, counter));
            Map<Object, List<Sequences.Sequence>> sequences = new HashMap<>();
            Sequences.of(sql)
                    .forEach(sequence -> Stream.concat(Stream.of(sequence.name()), sequence.columns().stream())
                            .forEach(use -> sequences
                                    .computeIfAbsent(use, unused -> new ArrayList<>())
                                    .add(sequence)));
            Map<Sequences.Sequence, Counter> goals = new LinkedHashMap<>();
            for (Counter counter : counters) {
                Stream.concat(Stream.ofNullable(counter.name()), counter.columns().stream())
                        .flatMap(use -> sequences.getOrDefault(use, List.of()).stream())
                        .forEach(sequence -> goals.merge(
                                sequence, counter, (one, other) -> other.isAheadOf(one.next()) ? other : one));
            }
            move(sql, goals);
            return counters.stream()
                    .flatMap(counter -> counter.columns().stream())
                    .filter(place -> !sequences.containsKey(place))
                    .map(Counter::lacking)
                    .toList();
        });
    }

    private static void create(Sql sql, Counter counter) {
        TableName name = requireNonNull(counter.name());
        if (sql.holds("to_regnamespace(" + Sql.text(Sql.name(name.schema())) + ") IS NULL")) {
            sql.execute("CREATE SCHEMA " + Sql.name(name.schema()));
        }
        sql.execute("CREATE SEQUENCE " + Sql.name(name) + " " + counter.course().options());
    }

    /** A goal past a sequence's end uses it up. */
    private static void move(Sql sql, Map<Sequences.Sequence, Counter> goals) {
        List<Sequences.Sequence> sequences = List.copyOf(goals.keySet());
        List<Counter> present = Sequences.read(sql, sequences, "UPDATE");
        StringBuilder statements = new StringBuilder();
        for (int place = 0; place < sequences.size(); place++) {
            Sequences.Sequence sequence = sequences.get(place);
            Counter goal = requireNonNull(goals.get(sequence));
            BigInteger value = goal.value()
                    .min(sequence.course().most())
                    .max(sequence.course().least());
            if (goal.isAheadOf(present.get(place).next())) {
                statements.append("SELECT setval(%s, %s, %s);"
                        .formatted(
                                Sql.text(Sql.name(sequence.name())),
                                value,
                                goal.used() || !value.equals(goal.value())));
            }
        }
        sql.execute(statements.toString());
    }

    @Override
    public void advancePastRows(Set<TableName> tables) {
        var unused = advance(pool.with(sql -> Sequences.of(sql).stream()
                .flatMap(sequence -> sequence.columns().stream()
                        .filter(place -> tables.contains(place.table()))
                        .flatMap(place -> last(sql, sequence, place).stream()))
                .toList()));
    }

    private static Optional<Counter> last(Sql sql, Sequences.Sequence sequence, Counter.Place place) {
        boolean counts = Existing.of(sql, place.table())
                .map(table -> table.fields().get(place.column()))
                .filter(field -> field.unsized().matches("smallint|integer|bigint|numeric"))
                .isPresent();
        return !counts
                ? Optional.empty()
                : sql
                        .values(
                                "SELECT trunc(last::numeric) FROM (SELECT %s(%s) AS last FROM %s) t WHERE last IS NOT NULL"
                                        .formatted(
                                                sequence.course().step() > 0 ? "max" : "min",
                                                Sql.name(place.column()),
                                                Sql.name(place.table())))
                        .stream()
                        .findFirst()
                        .map(value -> new Counter(
                                sequence.name(), List.of(place), new BigInteger(value), true, sequence.course()));
    }

    @Override
    public Fence fence() {
        return new PostgresFence(pool, pipeline.get(Option.NAME), "", false);
    }
}
