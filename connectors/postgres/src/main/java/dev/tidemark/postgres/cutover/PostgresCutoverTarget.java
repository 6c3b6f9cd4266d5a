package dev.tidemark.postgres.cutover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.catalog.ExistingTargetTable;
import dev.tidemark.postgres.cutover.PostgresSequences.Sequence;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresErrors;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.postgres.wire.PostgresStateStore;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.spi.catalog.CatalogChange;
import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.cutover.CutoverTarget;
import dev.tidemark.spi.cutover.SequenceCounter;
import dev.tidemark.spi.cutover.WriteFence;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.task.ConnectionPool;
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
public record PostgresCutoverTarget(ConnectionPool<PostgresConnection> pool, PostgresUri uri, PipelineConfig pipeline)
        implements CutoverTarget {
    @Override
    public LiveCatalog catalog() {
        return PostgresLiveCatalog.of(pool, pipeline, false);
    }

    @Override
    public Map<CatalogChange, String> apply(List<CatalogChange> changes) {
        return PostgresCatalogChanges.run(pool, changes, "COMMIT");
    }

    @Override
    public Map<CatalogChange, String> rehearse(List<CatalogChange> changes, boolean readOnly) {
        return PostgresCatalogChanges.run(pool, changes, "ROLLBACK");
    }

    @Override
    public boolean hasSequences() {
        return true;
    }

    @Override
    public Map<TableName, String> refreshViews(int node) {
        try (PostgresConnection sql = PostgresConnection.connectToWrite(uri)) {
            ReplicaSchemaState model =
                    new ReplicaSchemaState(PostgresStateStore.on(sql, uri, pipeline.get(PipelineOption.NAME)), node);
            model.load();
            sql.timeout(Duration.ZERO);
            // As the application's own session would.
            sql.execute(
                    "RESET search_path; RESET TimeZone; RESET DateStyle; RESET IntervalStyle; RESET lc_monetary; RESET row_security");
            List<SchemaObject> views = model.made
                    .all(SchemaObjectKind.MATERIALIZED_VIEW)
                    .sorted(Comparator.<SchemaObject>comparingInt(view -> depth(model.made, view))
                            .thenComparing(SchemaObjectKind.ORDER))
                    .toList();
            Map<TableName, String> failed = new LinkedHashMap<>();
            for (SchemaObject view : views) {
                sql.execute("BEGIN");
                sql.attempt("REFRESH MATERIALIZED VIEW " + PostgresQuoting.name(view.fullName()))
                        .ifPresent(refusal -> failed.put(view.fullName(), PostgresErrors.reason(refusal)));
                sql.execute("COMMIT");
            }
            return failed;
        }
    }

    /** How many views lie between one and the tables. */
    private static int depth(SchemaObjectGraph made, SchemaObject view) {
        return made.needs(view)
                .filter(need -> SchemaObjectKind.VIEW.is(need) || SchemaObjectKind.MATERIALIZED_VIEW.is(need))
                .mapToInt(need -> 1 + depth(made, need))
                .max()
                .orElse(0);
    }

    @Override
    public List<SequenceCounter.ColumnName> advance(List<SequenceCounter> counters) {
        return pool.with(sql -> {
            Set<TableName> names =
                    PostgresSequences.of(sql).stream().map(Sequence::name).collect(toSet());
            for (SequenceCounter counter : counters) {
                if (counter.columns().isEmpty() && names.add(requireNonNull(counter.name()))) {
                    create(sql, counter);
                }
            }
            Map<Object, List<Sequence>> sequences = new HashMap<>();
            for (Sequence sequence : PostgresSequences.of(sql)) {
                Stream.concat(Stream.of(sequence.name()), sequence.columns().stream())
                        .forEach(use -> sequences
                                .computeIfAbsent(use, unused -> new ArrayList<>())
                                .add(sequence));
            }
            Map<Sequence, SequenceCounter> goals = new LinkedHashMap<>();
            for (SequenceCounter counter : counters) {
                Stream.concat(
                                Stream.ofNullable(counter.name()),
                                counter.columns().stream().map(place -> among(place, sequences.keySet())))
                        .flatMap(use -> sequences.getOrDefault(use, List.of()).stream())
                        .forEach(sequence -> goals.merge(
                                sequence, counter, (one, other) -> other.isAheadOf(one.next()) ? other : one));
            }
            move(sql, goals);
            return counters.stream()
                    .flatMap(counter -> counter.columns().stream())
                    .filter(place -> !sequences.containsKey(among(place, sequences.keySet())))
                    .toList();
        });
    }

    /** A column under the names that it may have been given here. */
    private static SequenceCounter.ColumnName among(SequenceCounter.ColumnName place, Set<Object> counted) {
        return IdentifierRules.candidates(place.table(), true)
                .flatMap(table -> Stream.of(
                                IdentifierRules.POSTGRES.column(place.column()), IdentifierRules.folded(place.column()))
                        .map(column -> new SequenceCounter.ColumnName(table, column)))
                .filter(counted::contains)
                .findFirst()
                .orElse(place);
    }

    private static void create(PostgresConnection sql, SequenceCounter counter) {
        TableName name = requireNonNull(counter.name());
        if (!sql.hasSchema(name.schema())) {
            sql.execute("CREATE SCHEMA " + PostgresQuoting.name(name.schema()));
        }
        sql.execute("CREATE SEQUENCE " + PostgresQuoting.name(name) + " "
                + counter.parameters().sql());
    }

    /** A goal past a sequence's end uses it up. */
    private static void move(PostgresConnection sql, Map<Sequence, SequenceCounter> goals) {
        List<Sequence> sequences = List.copyOf(goals.keySet());
        List<SequenceCounter> present = PostgresSequences.read(sql, sequences, "UPDATE");
        StringBuilder statements = new StringBuilder();
        for (int place = 0; place < sequences.size(); place++) {
            Sequence sequence = sequences.get(place);
            SequenceCounter goal = requireNonNull(goals.get(sequence));
            SequenceCounter.Parameters limits = sequence.parameters();
            BigInteger value = goal.value().min(limits.max()).max(limits.min());
            if (goal.isAheadOf(present.get(place).next())) {
                String name = PostgresQuoting.text(PostgresQuoting.name(sequence.name()));
                boolean used = goal.used() || !value.equals(goal.value());
                statements.append("SELECT setval(%s, %s, %s);".formatted(name, value, used));
            }
        }
        sql.execute(statements.toString());
    }

    @Override
    public void advancePastRows(Set<TableName> carried) {
        Set<TableName> tables = carried.stream()
                .flatMap(table -> IdentifierRules.candidates(table, true))
                .collect(toSet());
        var unused = advance(pool.with(sql -> PostgresSequences.of(sql).stream()
                .flatMap(sequence -> sequence.columns().stream()
                        .filter(place ->
                                tables.contains(place.table()) || hasPartitionAmong(sql, place.table(), carried))
                        .flatMap(place -> last(sql, sequence, place).stream()))
                .toList()));
    }

    private static boolean hasPartitionAmong(PostgresConnection sql, TableName table, Set<TableName> others) {
        return sql
                .query(
                        "SELECT nspname, relname FROM pg_partition_tree(" + ExistingTargetTable.oid(table)
                                + ") JOIN pg_class c ON c.oid = relid JOIN pg_namespace n ON n.oid = relnamespace",
                        row -> new TableName(row.getString(1), row.getString(2)))
                .stream()
                .anyMatch(others::contains);
    }

    private static Optional<SequenceCounter> last(
            PostgresConnection sql, Sequence sequence, SequenceCounter.ColumnName place) {
        boolean counts = ExistingTargetTable.of(sql, place.table())
                .map(table -> table.fields().get(place.column()))
                .filter(field -> field.unsized().matches("smallint|integer|bigint|numeric"))
                .isPresent();
        if (!counts) {
            return Optional.empty();
        }
        String end = sequence.parameters().step() > 0 ? "max" : "min";
        String query = "SELECT trunc(last::numeric) FROM (SELECT %s(%s) AS last FROM %s) t WHERE last IS NOT NULL"
                .formatted(end, PostgresQuoting.name(place.column()), PostgresQuoting.name(place.table()));
        return sql.first(query, row -> new BigInteger(row.getString(1)))
                .map(value -> new SequenceCounter(sequence.name(), List.of(place), value, true, sequence.parameters()));
    }

    @Override
    public WriteFence fence() {
        return new PostgresWriteFence(pool, pipeline.get(PipelineOption.NAME), "", false);
    }
}
