package dev.tidemark.spanner;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.source.Source;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Dictionary;
import dev.tidemark.spanner.catalog.Look;
import dev.tidemark.spanner.catalog.Relation;
import dev.tidemark.spanner.catalog.StreamOptions;
import dev.tidemark.spanner.catalog.Surveyor;
import dev.tidemark.spanner.stream.Queries;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.spanner.wire.SpannerUri;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists all that stands in the way of following a change stream, and changes nothing. */
final class Inspector {
    private final Service service;
    private final Pipeline pipeline;
    private final Surveyor surveyor;
    private final List<Finding> findings = new ArrayList<>();

    Inspector(Service service, Pipeline pipeline, Surveyor surveyor) {
        this.service = service;
        this.pipeline = pipeline;
        this.surveyor = surveyor;
    }

    /** {@code position} is null if the lane has never attached. */
    Source.Inspection inspect(Map<String, String> anchor, @Nullable String position) {
        Dictionary dictionary = new Dictionary(service);
        StreamOptions stream = dictionary.options();
        Look look = dictionary.look(Service.STRONG);
        Catalog catalog = Catalog.EMPTY.after(look);
        options(stream);
        Finding gap = log(new Queries(service, stream), position, look.time());
        surveyor.chosen(catalog).forEach(table -> table(table));
        List<Relation> carried = surveyor.carried(catalog);
        Set<String> ids = carried.stream().map(Relation::id).collect(toSet());
        return new Source.Inspection(
                findings,
                surveyor.chosen(catalog).stream()
                        .filter(table ->
                                ids.contains(table.id()) || pipeline.selection().names(table.name()))
                        .map(Relation::name)
                        .toList(),
                carried.stream()
                        .filter(table -> pipeline.selection().isShard(table.name()))
                        .map(table -> table.schema(pipeline.selection()))
                        .toList(),
                anchor,
                gap,
                surveyor.forReplica() && position == null
                        ? new Revision(
                                List.of(surveyor.definitions(catalog)),
                                ids,
                                pipeline.get(Option.INITIAL_SCAN) == Option.InitialScan.NO ? Set.of() : ids)
                        : null);
    }

    private void options(StreamOptions stream) {
        findings.addAll(stream.exclusions(surveyor.forReplica()));
        if (stream.isOn("allow_txn_exclusion")) {
            findings.add(Finding.warning(
                    "Transactions may leave themselves out of the change stream, and the output then lacks them.",
                    stream.alter("allow_txn_exclusion", "false")));
        }
        if (stream.isOn("per_placement_tvf")) {
            findings.add(Finding.obstacle(
                    "The change stream has a function for each placement, and Tidemark reads only one.",
                    "Use a stream without per_placement_tvf."));
        }
        if (surveyor.forReplica() && !service.uri.changes().equals(SpannerUri.ALL_CHANGES)) {
            findings.add(Finding.obstacle("A replica needs every kind of change.", "Take `changes` out of the URI."));
        }
        boolean debezium = pipeline.get(Option.ENVELOPE) == Option.Envelope.DEBEZIUM;
        boolean filters = pipeline.selection().siftings().stream()
                .anyMatch(rule -> !rule.where().isEmpty());
        if (((pipeline.get(Option.DIFF) || filters) && !stream.capture().equals("NEW_ROW_AND_OLD_VALUES"))
                || (debezium && !stream.capture().startsWith("NEW_ROW"))) {
            findings.add(Finding.obstacle(
                    (debezium ? "Debezium's envelope" : filters ? "`where`" : "`diff`")
                            + " needs whole rows, and the change stream captures " + stream.capture() + ".",
                    stream.alter("value_capture_type", "'NEW_ROW_AND_OLD_VALUES'")));
        }
    }

    /** Tries to read the stream, and returns the gap in it if there is one. */
    private @Nullable Finding log(Queries queries, @Nullable String position, long now) {
        long start = position != null ? Long.parseLong(position) : SpannerSource.startOf(service.uri, now);
        try {
            if (start > now) {
                throw Failure.input("The URI's start_time is in the future.", "Give an earlier one, or leave it out.");
            }
            queries.probe(start);
        } catch (Failure failure) {
            if (failure.kind() == Failure.Kind.GAP && position != null) {
                return failure.asObstacle();
            } else if (failure.kind() == Failure.Kind.PASSING) {
                throw failure;
            }
            findings.add(
                    failure.kind() == Failure.Kind.GAP
                            ? Finding.obstacle(failure.getMessage(), "Give a later start_time, or leave it out.")
                            : failure.asObstacle());
        }
        return null;
    }

    private void table(Relation table) {
        Selection selection = pipeline.selection();
        Optional<Finding> obstacle = table.obstacle(selection);
        obstacle.ifPresent(findings::add);
        table.key().stream()
                .filter(selection.excludedColumns(table.name())::contains)
                .forEach(column -> findings.add(Finding.obstacle(
                        "The table " + table.name() + " has " + column
                                + " in its key, so that column cannot be excluded.",
                        "Take it out of exclude_columns.")));
        if (obstacle.isEmpty() && !table.hidden().isEmpty()) {
            findings.add(Finding.warning(
                    "Not carried: " + String.join(", ", table.hidden()) + " of " + table.name() + ".",
                    "A change stream leaves out generated columns, and those that it does not watch."));
        }
    }
}
