package dev.tidemark.lane;

import static java.util.Objects.requireNonNull;

import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.merge.Gate;
import dev.tidemark.message.ToLane;
import dev.tidemark.sift.NameTracker;
import dev.tidemark.sift.SiftedSession;
import dev.tidemark.sink.Replica;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.source.Recording;
import dev.tidemark.source.Session;
import dev.tidemark.source.Source;
import dev.tidemark.source.Witnesses;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.TableState;
import dev.tidemark.task.Tasks;

/**
 * All that a lane's epoch needs from the outside world. Opening blocks; the lane that follows never does.
 *
 * @param start the state at the place where the session begins
 */
public record Opening(
        Kind kind, LaneState start, Requests requests, Session session, Writer writer, int node, Setup setup) {
    /** What a lane joins. */
    public enum Kind {
        LOG_TO_FEED,
        LOG_TO_REPLICA,
        /** The replica keeps all partitions of a table as one. */
        LOG_TO_FLAT_REPLICA,
        FEED_TO_REPLICA
    }

    /** Fences the lane's earlier epochs, attaches to the source if need be, and starts reading its log. */
    public static Opening of(String name, ToLane.Assigned assigned, Setup setup, Tasks tasks) {
        LaneState saved = assigned.state();
        Source source = requireNonNull(setup.sources().get(name));
        NameTracker names = new NameTracker(setup.pipeline().of(name).selection());
        setup.pipeline().selection().hiding().keepIn(setup.state());
        Writer writer = setup.sink()
                .writer(assigned.node(), saved.epoch(), saved.checkpoint().floor(), tasks);
        writer.consult(new Witnesses(setup.sources()));
        try {
            Start start = start(writer.resume(saved), assigned.requests().of(name), source, writer, names);
            writer.readsFrom(start.session().server());
            return new Opening(
                    kind(source, setup.sink()),
                    start.state(),
                    assigned.requests(),
                    SiftedSession.of(start.session(), setup.pipeline().selection()),
                    writer,
                    assigned.node(),
                    setup);
        } catch (Failure failure) {
            writer.abandon();
            throw failure;
        }
    }

    /** Where the gate of the lane with this name stands. */
    Gate.Site site(String name) {
        boolean toFeed = kind == Kind.LOG_TO_FEED;
        boolean exact = !toFeed && start.reach() <= start.checkpoint().clock();
        return new Gate.Site(name, node, start.epoch(), toFeed, exact, setup.state(), new Witnesses(setup.sources()));
    }

    private static Kind kind(Source source, Sink sink) {
        if (source instanceof Recording) {
            return Kind.FEED_TO_REPLICA;
        } else if (sink instanceof Replica replica) {
            return replica.keepsPartitions() ? Kind.LOG_TO_REPLICA : Kind.LOG_TO_FLAT_REPLICA;
        }
        return Kind.LOG_TO_FEED;
    }

    private record Start(LaneState state, Session session) {
        static Start of(LaneState state, Source source) {
            Session session = source.open(
                    state.bookmark(),
                    state.tables().stream().map(TableState::source).toList());
            return new Start(session.anchor().map(state::anchoredAt).orElse(state), session);
        }
    }

    private static Start start(LaneState saved, Requests requests, Source source, Writer writer, NameTracker names) {
        long reach = Math.max(saved.reach(), writer.reach());
        boolean attached = saved.checkpoint().position() != null;
        if (attached) {
            try {
                return Start.of(saved.at(saved.bookmark(), saved.checkpoint().clock(), reach), source);
            } catch (Failure failure) {
                if (failure.kind() != Failure.Kind.GAP || !requests.coverAll(saved)) {
                    throw failure;
                }
            }
        }
        if (attached && requests.restart(saved).isEmpty()) {
            names.forgetIds();
        }
        long floor = Math.max(saved.checkpoint().clock(), reach) + 1;
        Source.Origin origin = source.notBefore(
                requests.restart(saved).orElseGet(() -> source.attach(saved.anchor(), attached)), floor);
        long clock = Math.max(floor, origin.nanos());
        return Start.of(saved.at(origin.bookmark(), clock, reach), source);
    }
}
