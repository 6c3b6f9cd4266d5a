package dev.tidemark.lane;

import static java.util.Objects.requireNonNull;

import dev.tidemark.copy.Copier;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.TablePattern;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.CopyProgress;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a lane carries: it numbers their schema versions, and orders a copy whenever the log alone cannot
 * bring a table's output up to date. Each such decision is a pledge.
 */
final class Roster {
    private final Map<TableName, TableState> tables = new LinkedHashMap<>();
    private final Map<String, TableName> namesById = new HashMap<>();
    private final Set<String> partsSinceSurvey = new HashSet<>();
    private final Pipeline pipeline;
    private final Copier copier;
    private final Runnable pledge;
    private final LongSupplier passed;
    private List<String> lastSelection;

    /** {@code passed} is the latest clock value that this epoch or an earlier one has published up to. */
    Roster(LaneState saved, Pipeline pipeline, Copier copier, Runnable pledge, LongSupplier passed) {
        this.passed = passed;
        this.pipeline = pipeline;
        this.copier = copier;
        this.pledge = pledge;
        this.lastSelection = saved.selection();
        Map<TableName, CopyProgress> progress = saved.checkpoint().copiesByTable();
        for (TableState table : saved.tables()) {
            tables.put(table.name(), table);
            copier.resume(table, progress.get(table.name()));
            // A keyless table's snapshot ended with its epoch, and rows already emitted cannot be told from others.
            if (copier.withholds(table.name()) && !table.versions().isEmpty()) {
                copyAgain(table.name());
            }
        }
    }

    /** The table that a change of the log belongs to, or null if the lane does not emit it. */
    @Nullable
    TableName route(Schema schema, long clock) {
        TableState table = tables.get(schema.name());
        // Until its truncate record, a dropped or replaced table still gets the changes made under its name.
        if (table == null || !copier.awaitsClearing(table.name())) {
            TableName name = namesById.get(schema.id());
            table = name == null ? null : tables.get(name);
        }
        if (table == null || clock <= table.since()) {
            return null;
        }
        String part = schema.part();
        if (part != null && table.carried() && !table.source().parts().containsKey(part)) {
            // Its rows are about to be emitted, so a survey must notice if it goes again.
            partsSinceSurvey.add(part);
            put(table.with(table.source().withPart(part)));
        }
        return table.name();
    }

    /** The table at the version that its change with this stamp and schema has, the same on every read. */
    Table versioned(TableName name, Schema schema, Stamp stamp) {
        TableState table = requireNonNull(tables.get(name));
        List<TableState.Version> versions = table.versions();
        int current = versions.size() - 1;
        while (current >= 0 && versions.get(current).since().isAfter(stamp)) {
            current--;
        }
        if (current >= 0 && versions.get(current).digest().equals(schema.digest())) {
            return new Table(name, versions.get(current).number(), schema);
        }
        int number = versions.isEmpty() ? 1 : versions.get(versions.size() - 1).number() + 1;
        List<TableState.Version> history = new ArrayList<>(versions.subList(0, current + 1));
        history.add(new TableState.Version(number, stamp, schema.digest()));
        put(table.with(history));
        return new Table(name, number, schema);
    }

    void copyAgain(TableName name) {
        TableState table = requireNonNull(tables.get(name));
        if (table.carried()) {
            order(table, true, true, table.order().request());
        }
    }

    void surveyBegins() {
        partsSinceSurvey.clear();
    }

    /** Brings the roster into line with the source's catalog and with users' requests. */
    void apply(Survey survey, Requests requests, long clock) {
        List<TablePattern> selectedBefore =
                lastSelection.stream().map(TablePattern::new).toList();
        Set<TableName> listed = new HashSet<>();
        for (SourceTable found : survey.tables()) {
            listed.add(found.name());
            TableState known = tables.get(found.name());
            long request = requests.latest(found.name());
            if (known != null && known.carried()) {
                compare(known, found, request);
            } else {
                // A table that was created under an old pattern had rows before the log carried it.
                boolean reads = pipeline.get(Option.INITIAL_SCAN) != Option.InitialScan.NO
                        || selectedBefore.stream().anyMatch(pattern -> pattern.matches(found.name()));
                TableState table = known == null ? TableState.unseen(found) : known.with(found);
                order(table.carried(true).after(clock), reads && known != null, reads, request);
            }
        }
        if (survey.settled()) {
            List.copyOf(tables.values()).stream()
                    .filter(table -> table.carried() && !listed.contains(table.name()))
                    .forEach(table -> retire(table, survey));
            lastSelection = pipeline.selection().texts();
        }
        namesById.clear();
        tables.values().stream()
                .filter(TableState::carried)
                .forEach(table -> namesById.put(table.source().id(), table.name()));
    }

    private void compare(TableState known, SourceTable found, long request) {
        SourceTable was = known.source();
        SourceTable now = found;
        boolean broken = !was.id().equals(found.id()) || !was.incarnation().equals(found.incarnation());
        for (Map.Entry<String, String> part : was.parts().entrySet()) {
            String version = found.parts().get(part.getKey());
            if (version == null && partsSinceSurvey.contains(part.getKey())) {
                now = now.withPart(part.getKey());
            } else {
                broken |= version == null
                        || !(part.getValue().isEmpty() || part.getValue().equals(version));
            }
        }
        if (broken || request > known.order().request() || !copier.cover(found)) {
            order(known.with(now), true, true, request);
        } else if (now.parts().equals(was.parts())) {
            tables.put(known.name(), known.with(now));
        } else {
            put(known.with(now));
        }
    }

    private void retire(TableState table, Survey survey) {
        Finding reason = survey.waiting().get(table.name());
        if (reason != null) {
            throw Failure.fatal(reason.cause() + " Its changes can no longer be followed.", reason.remedy());
        }
        // A table that is still selected has been dropped, and its rows with it.
        boolean dropped = pipeline.selection().matches(table.name());
        order(table.carried(false), dropped, false, table.order().request());
    }

    private void order(TableState table, boolean clears, boolean reads, long request) {
        TableState ordered = table.with(new TableState.Order(table.order().generation() + 1, clears, reads, request));
        TableState was = tables.get(table.name());
        if (was != null
                && !(was.carried()
                        && was.source().keyed()
                        && was.source().id().equals(table.source().id()))) {
            // Changes that were withheld or unknown so far must not come out on a second read, behind later ones (P1).
            ordered = ordered.after(passed.getAsLong());
        }
        put(ordered);
        copier.resume(ordered, null);
    }

    private void put(TableState table) {
        tables.put(table.name(), table);
        pledge.run();
    }

    List<String> selection() {
        return lastSelection;
    }

    /** The tables, without the versions that no read from the given checkpoint can meet. */
    List<TableState> tablesFrom(long checkpoint) {
        tables.replaceAll((name, table) -> {
            List<TableState.Version> versions = table.versions();
            int first = 0;
            while (first + 1 < versions.size()
                    && versions.get(first + 1).since().nanos() <= checkpoint) {
                first++;
            }
            return first == 0 ? table : table.with(List.copyOf(versions.subList(first, versions.size())));
        });
        return List.copyOf(tables.values());
    }
}
