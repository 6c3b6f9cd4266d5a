package dev.tidemark.feed.json;

import dev.tidemark.feed.name.Topic;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Op;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import java.util.HashMap;
import java.util.Map;

/** The encoders of a sink that has all tables in one stream. One thread uses it at a time. */
public final class Encoders {
    private final RecordEncoder.Views views = new RecordEncoder.Views();
    private final Map<TableName, RecordEncoder> encoders = new HashMap<>();
    private final boolean diff;
    private final String field;

    /** Each record starts with its table's name in the given field, unless that is empty. */
    public Encoders(Pipeline pipeline, String field) {
        this.diff = pipeline.get(Option.DIFF);
        this.field = field;
    }

    /** False for a change that only tells of its table. */
    public static boolean isRecord(ChangeBatch batch, int change) {
        Op op = batch.rows().op(batch.row(change));
        return op != Op.REDEFINE && op != Op.COPIED;
    }

    public RecordEncoder of(Table table) {
        RecordEncoder encoder = encoders.get(table.name());
        if (encoder == null || !encoder.fits(table)) {
            encoder = new RecordEncoder(
                    table,
                    diff,
                    field.isEmpty() ? "{" : RecordEncoder.opening(field, Topic.readable(table.name())),
                    views);
            encoders.put(table.name(), encoder);
        }
        return encoder;
    }
}
