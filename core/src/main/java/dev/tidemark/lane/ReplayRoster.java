package dev.tidemark.lane;

import dev.tidemark.copy.Copier;
import dev.tidemark.merge.Gate;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Op;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Table;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Version;
import dev.tidemark.source.Shape;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.TableState;
import dev.tidemark.structure.Alteration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The roster of a lane that reads a feed. Nothing can be copied, and a table is carried from its first record on. */
final class ReplayRoster extends Roster {
    ReplayRoster(LaneState saved, Pipeline pipeline, Copier copier, Outbox outbox, Gate gate) {
        super(saved, pipeline, copier, outbox, gate);
    }

    @Override
    TableName route(Schema schema, long clock) {
        if (find(schema.name()) == null) {
            SourceTable table = new SourceTable(
                    schema.name(), schema.id(), "", Shape.UNCHANGING, schema.keyed(), Map.of(), Set.of(), 0);
            order(TableState.unseen(table).carried(true), false, false, 0);
        }
        return schema.name();
    }

    /** A record says what its row became, and not whether it was there before. */
    @Override
    Table table(TableName name, Op op, Schema schema, Stamp stamp) {
        return new Table(pipeline.selection().into(name), new Version(1, stamp, "", List.of()), schema, true);
    }

    @Override
    void surveyed(Survey survey, Requests requests, long clock, Runnable applied) {
        applied.run();
    }

    @Override
    void alter(Alteration alteration, long transaction, Stamp stamp) {
        throw new IllegalStateException("a feed has schema versions, not alterations");
    }

    @Override
    void order(TableState table, boolean clears, boolean reads, long request) {
        TableState ordered = table.ordered(false, false, request);
        put(ordered);
        copier.resume(ordered, null);
    }
}
