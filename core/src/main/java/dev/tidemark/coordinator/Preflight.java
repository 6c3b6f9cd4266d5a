package dev.tidemark.coordinator;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.TableName;
import dev.tidemark.sink.Replica;
import dev.tidemark.source.Source;
import dev.tidemark.state.LaneState;
import dev.tidemark.structure.Revision;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * All that stands in the way of a run, found without changing anything.
 *
 * @param anchors see {@link Claim}
 */
public record Preflight(List<Finding> findings, Map<String, Map<String, String>> anchors, int tables) {

    public static Preflight of(Setup setup) {
        List<Finding> findings = new ArrayList<>(setup.sink().inspect());
        Optional<SavedState> saved = Optional.empty();
        boolean sinkReady = findings.stream().noneMatch(Finding::blocks);
        if (sinkReady) {
            saved = SavedState.read(setup.state());
        }
        if (saved.isPresent()) {
            Optional<Finding> foreign = saved.get().foreignTo(setup);
            if (foreign.isPresent()) {
                return new Preflight(List.of(foreign.get()), Map.of(), 0);
            }
        }
        Map<String, Map<String, String>> anchors = new HashMap<>();
        Map<TableName, String> carriers = new HashMap<>();
        Set<TableName> tables = new HashSet<>();
        for (Map.Entry<String, Source> source : setup.sources().entrySet()) {
            String name = source.getKey();
            LaneState lane = saved.map(state -> state.lanes().get(name)).orElse(null);
            try {
                Source.Inspection inspection = source.getValue().inspect(lane == null ? null : lane.bookmark());
                findings.addAll(inspection.findings());
                anchors.put(name, inspection.anchor());
                if (inspection.gap() != null
                        && lane != null
                        && !saved.get().requests().coverAll(lane)
                        && standsStill(setup, name, lane)) {
                    findings.add(inspection.gap());
                }
                tables.addAll(inspection.tables());
                for (TableName table : inspection.tables()) {
                    TableName output = setup.pipeline().selection().into(table);
                    String other = carriers.putIfAbsent(output, name);
                    if (other != null) {
                        findings.add(clash(output, other, name));
                    }
                }
                Revision first = inspection.first();
                if (first != null && sinkReady && setup.sink() instanceof Replica replica) {
                    findings.addAll(replica.rehearse(first));
                }
            } catch (Failure failure) {
                findings.add(failure.asObstacle());
            }
        }
        if (anchors.size() == setup.sources().size()) {
            findings.addAll(unmatched(setup.pipeline().selection(), tables));
        }
        return new Preflight(findings, anchors, carriers.size());
    }

    /** A copy that is running moves its source past the checkpoint that was read a moment ago, which is no gap. */
    private static boolean standsStill(Setup setup, String source, LaneState lane) {
        return SavedState.read(setup.state())
                .map(state -> state.lanes().get(source))
                .filter(now -> now.bookmark().equals(lane.bookmark()))
                .isPresent();
    }

    private static List<Finding> unmatched(Selection selection, Set<TableName> tables) {
        return selection.patterns().stream()
                .filter(pattern -> tables.stream().noneMatch(pattern::matches))
                .map(
                        pattern -> pattern.wildcard()
                                ? Finding.warning(
                                        selection.explicit()
                                                ? "No table matches " + pattern + " yet."
                                                : "There is no table yet.",
                                        "Tables that are created later will be picked up.")
                                : Finding.obstacle(
                                        "There is no table " + pattern + ".",
                                        "Create it, or correct its name: write schema.table in the letter case of the catalog."))
                .toList();
    }

    static Finding clash(TableName table, String source, String otherSource) {
        if (source.equals(otherSource)) {
            return Finding.obstacle(
                    "Several tables would be written as " + table + ".",
                    "Give each a name of its own: in `into`, {schema} and {table} stand for the matched names.");
        }
        return Finding.obstacle(
                "The sources " + source + " and " + otherSource + " both have a table " + table + ".",
                "Leave it out with `tables`, or give each source a pipeline of its own.");
    }

    public boolean passed() {
        return findings.stream().noneMatch(Finding::blocks);
    }
}
