package dev.tidemark.sift;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.pipeline.Sifting;
import dev.tidemark.row.Cascade;
import dev.tidemark.row.Column;
import dev.tidemark.row.Digest;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Source;
import dev.tidemark.source.TableReader;
import dev.tidemark.view.Contents;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** All filters and masks of a pipeline. They make a source look as if it had only the rows and values that pass. Thread-safe. */
public record Siftings(Selection selection) {
    private static final String FINGERPRINTED = "tidemark";

    static Condition where(List<Sifting> rules) {
        return new Condition.Junction(
                true,
                rules.stream()
                        .filter(rule -> !rule.where().isEmpty())
                        .map(rule -> Condition.parse(rule.where()))
                        .toList());
    }

    /** Changes with a table's rules, so that it is copied again. Empty if it has none. */
    public String signature(TableName table) {
        List<String> rules = selection.siftings(table).stream()
                .map(rule -> List.of(
                                rule.where(),
                                masked(table, rule.hashed()),
                                masked(table, rule.blanked()),
                                rule.digits(),
                                fingerprint(rule.key()))
                        .toString())
                .toList();
        // A column that is made again may give its default to the rows, unmasked.
        long dropped = selection.hiding().droppedMasked(table);
        return rules.isEmpty() ? "" : " " + Digest.of(rules + (dropped == 0 ? "" : " " + dropped), 12);
    }

    /** Tells keys apart, and is stored. */
    private static String fingerprint(String key) {
        return key.isEmpty()
                ? Digest.of(FINGERPRINTED, 64)
                : HexFormat.of().formatHex(Mask.hasher(key).apply(FINGERPRINTED.getBytes(UTF_8)));
    }

    /** The columns of a mask as they are written, and then under their other names. */
    private List<String> masked(TableName table, List<String> written) {
        return Stream.concat(
                        written.stream(),
                        written.stream()
                                .flatMap(name -> selection.hiding().aliases(table, name).stream())
                                .filter(name -> !written.contains(name)))
                .toList();
    }

    /** Whether the log must give a table's rows as they were, since its filter looks at more than the key. */
    public boolean needsOldRows(TableName table, List<String> key) {
        return where(selection.siftings(table))
                .names()
                .anyMatch(name -> key.stream().noneMatch(name::means));
    }

    /** The rules that do not fit their tables. */
    public List<Finding> inspect(Source source, List<TableName> tables) {
        List<TableName> sifted = tables.stream()
                .filter(table -> !selection.siftings(table).isEmpty())
                .toList();
        List<Finding> findings = new ArrayList<>();
        sifted.stream()
                .filter(table -> selection
                                .shardColumn(table)
                                .filter(String::isEmpty)
                                .isPresent()
                        && where(selection.siftings(table)).names().findAny().isPresent())
                .limit(1)
                .forEach(table -> findings.add(Finding.obstacle(
                        "The shard " + table
                                + " has a `where` and no `shard_column`, so rows that are left out would count as clashes of keys.",
                        "Give the merged table a `shard_column`.")));
        if (!sifted.isEmpty()) {
            try (Contents contents = source.contents();
                    View view = contents.view(1)) {
                for (TableName table : sifted) {
                    try {
                        var unused = view.describe(table).flatMap(schema -> Sieve.of(selection, schema));
                    } catch (Failure failure) {
                        findings.add(failure.asObstacle());
                    }
                }
            }
        }
        return findings;
    }

    public TableReader.Chunk sift(TableReader.Chunk chunk) {
        return Sieve.of(selection, chunk.schema())
                .map(sieve -> {
                    Rows kept = new Rows(1024);
                    for (int row = 0; row < chunk.rows().size(); row++) {
                        var unused = sieve.add(chunk.rows(), row, kept);
                    }
                    return chunk.keeping(kept);
                })
                .orElse(chunk);
    }

    /**
     * Each change keeps its place, so that no stamp depends on a rule (P4). Where the log is from before a table had the rule's
     * columns, or logged its old rows, the table is copied again. So it is where the source has left out all columns, since it could
     * not tell which are hidden.
     */
    public LogBatch sift(LogBatch log) {
        Rows rows = log.rows();
        Map<Schema, Optional<Sieve>> sieves = new HashMap<>();
        for (int row = 0; row < rows.size() && !selection.hiding().isEmpty(); row++) {
            Cascade cascade = rows.schema(row).cascade();
            if (cascade != null) {
                refuseReach(cascade);
            } else if (!sieves.containsKey(rows.schema(row))) {
                sieves.put(rows.schema(row), ifItFits(rows.schema(row)));
            }
        }
        sieves.keySet().removeIf(schema -> selection.siftings(schema.name()).isEmpty() && !isWithheld(schema));
        return sieves.isEmpty()
                ? log
                : new LogBatch(
                        sift(rows, sieves),
                        log.transactions(),
                        log.position(),
                        log.barrier(),
                        log.alteration(),
                        log.now());
    }

    private boolean isWithheld(Schema schema) {
        return schema.columns().isEmpty()
                && !selection.excludedColumns(schema.name()).isEmpty();
    }

    private Optional<Sieve> ifItFits(Schema schema) {
        try {
            return schema.columns().isEmpty() ? Optional.empty() : Sieve.of(selection, schema);
        } catch (Failure leftToTheCopy) {
            return Optional.empty();
        }
    }

    private static Rows sift(Rows rows, Map<Schema, Optional<Sieve>> sieves) {
        Rows out = new Rows(rows.data().size(), rows.size());
        Set<Schema> invalid = new HashSet<>();
        for (int row = 0; row < rows.size(); row++) {
            Schema schema = rows.schema(row);
            Optional<Sieve> sieve = sieves.get(schema);
            if (sieve == null || (!rows.isRow(row) && !schema.columns().isEmpty())) {
                out.addCopy(rows, row);
            } else if (sieve.isPresent() && sieve.get().decides(rows, row)) {
                if (!sieve.get().add(rows, row, out)) {
                    out.add(Op.INVALIDATE, Schema.NOWHERE, Rows.NONE, Rows.NONE);
                }
            } else {
                out.add(Op.INVALIDATE, invalid.add(schema) ? schema : Schema.NOWHERE, Rows.NONE, Rows.NONE);
            }
        }
        return out;
    }

    /** A replica performs a cascade on the rows and values that it has, which must be all that the cascade depends on. */
    void refuseReach(Cascade first) {
        for (Cascade step : first.reach()) {
            List<Sifting> rules = selection.siftings(step.rows().name());
            Condition where = where(rules);
            boolean upsets = (where.names().findAny().isPresent()
                            && !step.onward().isEmpty())
                    || step.rows().columns().stream()
                            .map(Column::name)
                            .anyMatch(column -> (step.updates() && where.names().anyMatch(name -> name.means(column)))
                                    || rules.stream()
                                            .anyMatch(rule -> masked(step.rows().name(), rule.hashed())
                                                            .contains(column)
                                                    || masked(step.rows().name(), rule.blanked())
                                                            .contains(column)));
            if (upsets) {
                throw Failure.fatal(
                        "A foreign key cascades into " + step.rows().name()
                                + ", which the log does not show, and the table's filter or masks hide what a replica needs to do the same.",
                        "Do not mask the key's columns. Do not filter a table through which cascades pass, or by a column that one sets.");
            }
        }
    }
}
