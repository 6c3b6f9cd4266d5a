package dev.tidemark.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.Tuple;
import dev.tidemark.stamp.Stamp;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * Row changes that are applied together, by a few statements for each relation. If the replica rejects them, each half
 * is tried by itself, in order. A single change is valid as it was at the source, so one that is rejected stops the run.
 */
final class Run {
    private static final int LONGEST_SHOWN = 200;

    private final Target target;
    private final List<Span> spans = new ArrayList<>();

    /** Successive changes of one relation, and the position that the lane had passed before them. */
    record Span(ChangeBatch batch, int from, int to, TargetTable into, boolean fresh, String position) {
        Span part(int start, int end) {
            return new Span(batch, start, end, into, fresh, position);
        }
    }

    Run(Target target) {
        this.target = target;
    }

    void add(Span span) {
        spans.add(span);
    }

    /** Applies all that has been added. */
    void flush() {
        if (!spans.isEmpty()) {
            apply(spans);
            spans.clear();
        }
    }

    private void apply(List<Span> some) {
        String rejection = target.attempt(() -> fold(some)).orElse(null);
        if (rejection == null) {
            return;
        } else if (some.size() > 1) {
            apply(some.subList(0, some.size() / 2));
            apply(some.subList(some.size() / 2, some.size()));
            return;
        }
        Span span = some.get(0);
        if (span.to() - span.from() == 1) {
            throw failure(span, rejection);
        }
        int middle = (span.from() + span.to()) / 2;
        apply(List.of(span.part(span.from(), middle)));
        apply(List.of(span.part(middle, span.to())));
    }

    private static void fold(List<Span> spans) {
        Map<TargetTable, Fold> folds = new LinkedHashMap<>();
        for (Span span : spans) {
            ChangeBatch batch = span.batch();
            Table table = batch.table(span.from());
            Fold fold = folds.computeIfAbsent(
                    span.into(),
                    into -> table.schema().keyed() ? new KeyedFold(into, table) : new KeylessFold(into, table));
            for (int change = span.from(); change < span.to(); change++) {
                fold.add(batch.rows(), batch.row(change), span.fresh());
            }
        }
        folds.values().forEach(Fold::apply);
    }

    private static Failure failure(Span span, String how) {
        ChangeBatch batch = span.batch();
        Rows rows = batch.rows();
        int row = batch.row(span.from());
        Table table = batch.table(span.from());
        String verb = switch (rows.op(row)) {
            case DELETE -> "delete";
            case UPDATE, REKEY -> "update";
            default -> batch.copied() ? "copy" : "insert";
        };
        Tuple tuple = rows.hasBefore(row) ? rows.before(row, new Tuple()) : rows.after(row, new Tuple());
        return Failure.fatal(
                "The %s of %s in %s, after position %s at stamp %s, %s"
                        .formatted(
                                verb,
                                identify(table.schema(), tuple),
                                table.name(),
                                span.position(),
                                new Stamp(batch.nanos(span.from()), batch.count(span.from())),
                                how.endsWith(".") ? how : how + " on the target."),
                "Mend the target's row or table and run again, or `tidemark recopy` the table. Nothing is lost.");
    }

    private static String identify(Schema schema, Tuple tuple) {
        StringJoiner names = new StringJoiner(", ", schema.keyed() ? "key (" : "the row (", ")=");
        StringJoiner values = new StringJoiner(", ", "(", ")");
        for (int column : schema.keyed()
                ? schema.key()
                : IntStream.range(0, schema.columns().size()).boxed().toList()) {
            int length = Math.min(tuple.length(column), LONGEST_SHOWN);
            names.add(schema.columns().get(column).name());
            values.add(length < 0 ? "NULL" : new String(tuple.data(), tuple.start(column), length, UTF_8));
        }
        return names.toString() + values;
    }
}
