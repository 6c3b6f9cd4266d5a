package dev.tidemark.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.failure.Finding;
import dev.tidemark.failure.Secrets;
import dev.tidemark.row.Column;
import dev.tidemark.row.ShardName;
import dev.tidemark.row.ValueType;
import dev.tidemark.setting.Drift;
import dev.tidemark.verify.Difference;
import dev.tidemark.verify.Outcome;
import dev.tidemark.verify.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows a verdict.
 *
 * @param repaired what earlier verdicts of this command found
 */
record VerdictView(Verdict verdict, List<Outcome> repaired) {
    private static final int MOST_PRINTED = 20;
    private static final int LONGEST_VALUE = 60;

    ObjectNode toJson() {
        ObjectNode json = new ObjectMapper()
                .createObjectNode()
                .put("equal", verdict.equal())
                .put("rows", sum(Outcome::rows))
                .put("pending", sum(Outcome::pending));
        json.put(
                "blocked_by",
                verdict.stoppage().map(Finding::cause).map(Secrets::hide).orElse(null));
        json.put("remedy", verdict.stoppage().map(Finding::remedy).orElse(null));
        list(verdict.tables(), json.putArray("differences"));
        ArrayNode uncompared = json.putArray("not_compared");
        ArrayNode tables = json.putArray("tables");
        for (Outcome table : verdict.tables()) {
            table.obstacle()
                    .ifPresent(why -> name(table, uncompared.addObject())
                            .put("cause", Secrets.hide(why.getMessage()))
                            .put("remedy", why.remedy()));
            if (table.origin != null || !table.equal()) {
                name(table, tables.addObject())
                        .put("equal", table.equal())
                        .put("rows", table.rows())
                        .put("differences", table.differing());
            }
        }
        ArrayNode drift = json.putArray("drift");
        verdict.drift()
                .forEach(some -> drift.addObject()
                        .put("object", some.object())
                        .put("setting", some.setting())
                        .put("source", some.source())
                        .put("target", some.target())
                        .put("remedy", some.remedy()));
        list(repaired, json.putArray("repaired"));
        return json;
    }

    private long sum(java.util.function.ToLongFunction<Outcome> figure) {
        return verdict.tables().stream().mapToLong(figure).sum();
    }

    private static ObjectNode name(Outcome table, ObjectNode into) {
        ShardName origin = table.origin;
        into.put("table", table.table.toString());
        return origin == null
                ? into
                : into.put("source", origin.source())
                        .put("source_table", origin.table().toString());
    }

    private static void list(List<Outcome> tables, ArrayNode into) {
        for (Outcome table : tables) {
            for (Difference difference : table.differences()) {
                ObjectNode json = name(table, into.addObject());
                ArrayNode key = json.putArray("key");
                IntStream.range(0, difference.key().size())
                        .forEach(place -> add(
                                difference.keyColumns().get(place),
                                difference.key().get(place),
                                key));
                json.put("kind", kind(difference));
                difference.columns().forEach(json.putArray("columns")::add);
                Finding detail = difference.detail();
                if (detail != null) {
                    json.put("cause", detail.cause()).put("remedy", detail.remedy());
                }
            }
        }
    }

    private static void add(Column column, @Nullable String value, ArrayNode key) {
        if (value != null && column.type() == ValueType.Scalar.BOOLEAN && value.matches("[tf]")) {
            key.add(value.equals("t"));
        } else if (value != null
                && Set.of(ValueType.Scalar.INTEGER, ValueType.Scalar.DECIMAL, ValueType.Scalar.FLOAT)
                        .contains(column.type())
                && value.matches("-?(0|[1-9]\\d*)(\\.\\d+)?")) {
            key.addRawValue(new com.fasterxml.jackson.databind.util.RawValue(value));
        } else {
            key.add(value);
        }
    }

    private static String kind(Difference difference) {
        return difference.kind().name().toLowerCase(Locale.ROOT);
    }

    void print() {
        lines().forEach(Terminal::result);
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>();
        repaired.forEach(table -> list(table, "was ", lines));
        verdict.tables().forEach(table -> list(table, "", lines));
        verdict.drift()
                .forEach(drift ->
                        lines.add(Terminal.labelled("drift", drift.finding().cause() + " " + drift.remedy())));
        verdict.tables()
                .forEach(table -> table.obstacle()
                        .ifPresent(why -> lines.add(Terminal.labelled(
                                "unchecked",
                                title(table) + ": " + Secrets.hide(why.getMessage()) + " " + why.remedy()))));
        verdict.stoppage()
                .ifPresent(why -> lines.add(Terminal.labelled(
                        "stopped", "The pipeline is not going on: " + Secrets.hide(why.cause()) + " " + why.remedy())));
        long tables =
                verdict.tables().stream().filter(table -> table.origin != null).count();
        long unchecked = verdict.tables().stream()
                .filter(table -> table.obstacle().isPresent())
                .count();
        String compared = Terminal.count(sum(Outcome::rows), "row") + " of " + Terminal.count(tables, "table")
                + (sum(Outcome::pending) == 0
                        ? ""
                        : ", " + sum(Outcome::pending) + " of them as the log is yet to make them");
        if (verdict.equal()) {
            lines.add("The copies are equal: " + compared + ".");
        } else {
            lines.add((verdict.differs()
                            ? "The copies differ: "
                                    + Terminal.count(
                                            sum(Outcome::differing)
                                                    + verdict.drift().size(),
                                            "difference")
                            : "No verdict: no difference")
                    + " in " + compared
                    + (unchecked == 0
                            ? verdict.stoppage().isEmpty() ? "." : ", but the output is not being kept up to date."
                            : ", and " + Terminal.count(unchecked, "table") + " could not be compared in full."));
        }
        return lines;
    }

    private static String title(Outcome table) {
        return table.table + (!table.merged ? "" : table.origin == null ? " (no shard)" : " (" + table.origin + ")");
    }

    private static void list(Outcome table, String tense, List<String> lines) {
        List<Difference> differences = table.differences();
        for (Difference difference : differences.subList(0, Math.min(MOST_PRINTED, differences.size()))) {
            Finding detail = difference.detail();
            lines.add(Terminal.labelled(
                    tense + kind(difference),
                    detail != null
                            ? detail.cause() + (tense.isEmpty() ? " " + detail.remedy() : "")
                            : title(table) + " " + key(difference)
                                    + (difference.columns().isEmpty()
                                            ? ""
                                            : ": " + String.join(", ", difference.columns()))));
        }
        if (table.differing() > MOST_PRINTED) {
            lines.add(Terminal.labelled("", "and " + (table.differing() - MOST_PRINTED) + " more in " + title(table)));
        }
    }

    private static String key(Difference difference) {
        return difference.keyColumns().stream().map(Column::name).collect(joining(", ", "(", ")="))
                + difference.key().stream()
                        .map(value -> value == null
                                ? "NULL"
                                : value.length() > LONGEST_VALUE ? value.substring(0, LONGEST_VALUE) + "…" : value)
                        .collect(joining(", ", "(", ")"));
    }

    List<Finding> warnings() {
        return Stream.concat(
                        verdict.gaps().values().stream()
                                .map(gap -> Finding.warning(
                                        gap.cause() + " The output was compared with the source as that is now.",
                                        gap.remedy())),
                        Stream.concat(
                                verdict.tables().stream().flatMap(table -> table.notes().stream()),
                                verdict.settings().stream()
                                        .filter(drift -> !drift.counts())
                                        .map(Drift::finding)))
                .toList();
    }
}
