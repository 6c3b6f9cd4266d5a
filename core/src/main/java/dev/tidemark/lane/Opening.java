package dev.tidemark.lane;

import dev.tidemark.failure.Failure;
import dev.tidemark.message.ToLane;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceTable;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.TableState;
import dev.tidemark.task.Tasks;
import java.util.List;

/** All that a lane's epoch needs from the outside world. Opening blocks; the lane that follows never does. */
public record Opening(
        ToLane.Assigned assigned, Source.Bookmark start, long clock, long reach, Session session, Writer writer) {

    /** Fences the lane's earlier epochs, attaches to the source if need be, and starts reading its log. */
    public static Opening of(ToLane.Assigned assigned, Source source, Sink sink, Tasks tasks) {
        LaneState saved = assigned.state();
        Writer writer =
                sink.writer(assigned.node(), saved.epoch(), saved.checkpoint().clock(), tasks);
        long reach = Math.max(saved.reach(), writer.reach());
        List<SourceTable> known =
                saved.tables().stream().map(TableState::source).toList();
        boolean attached = saved.checkpoint().position() != null;
        if (attached) {
            try {
                Session session = source.open(saved.bookmark(), known);
                return new Opening(
                        assigned, saved.bookmark(), saved.checkpoint().clock(), reach, session, writer);
            } catch (Failure failure) {
                if (failure.kind() != Failure.Kind.GAP || !assigned.requests().coverAll(saved)) {
                    throw failure;
                }
            }
        }
        Source.Origin origin = source.attach(saved.anchor(), attached);
        long clock = Math.max(Math.max(saved.checkpoint().clock(), reach) + 1, origin.nanos());
        return new Opening(assigned, origin.bookmark(), clock, reach, source.open(origin.bookmark(), known), writer);
    }
}
