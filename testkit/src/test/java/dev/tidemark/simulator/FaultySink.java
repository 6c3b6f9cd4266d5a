package dev.tidemark.simulator;

import dev.tidemark.failure.Finding;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.sink.Annex;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import dev.tidemark.testkit.SimulatedTasks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The real sink, with its acknowledgements shuffled, and perhaps with a planted fault. */
record FaultySink(Sink sink, Fault fault) implements Sink {
    @Override
    public String address() {
        return sink.address();
    }

    @Override
    public List<Finding> inspect() {
        return sink.inspect();
    }

    @Override
    public Optional<StateStore> state() {
        return sink.state();
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        Consumer<Stamp> resolver = sink.resolver(epoch);
        long ahead = fault == Fault.MARKER_AHEAD_OF_THE_FILES ? 1 : 0;
        return stamp -> resolver.accept(Stamp.resolved(stamp.nanos() + ahead));
    }

    @Override
    public Annex annex(int node, long epoch, int copyist) {
        return sink.annex(node, epoch, copyist);
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        Writer writer = sink.writer(node, epoch, clock, tasks);
        List<Runnable> acknowledgements = new ArrayList<>();
        return new Writer() {
            @Override
            public void write(ChangeBatch batch, Runnable durable) {
                acknowledgements.add(durable);
                int place = acknowledgements.size();
                Runnable acknowledge = fault == Fault.EACH_BATCH_SAVES_ITS_OWN_POSITION
                        ? () -> acknowledgements.subList(0, place).forEach(Runnable::run)
                        : durable;
                writer.write(batch, () -> ((SimulatedTasks) tasks).later(acknowledge));
            }

            @Override
            public void cut(LaneState state, Runnable done) {
                writer.cut(state, done);
                if (fault == Fault.NAMES_FROM_AN_UNSAVED_CHECKPOINT) {
                    writer.saved(state.checkpoint().floor());
                }
            }

            @Override
            public void saved(long at) {
                if (fault != Fault.NAMES_FROM_AN_UNSAVED_CHECKPOINT) {
                    writer.saved(at);
                }
            }

            @Override
            public long reach() {
                return fault == Fault.REACH_FORGOTTEN ? 0 : writer.reach();
            }

            @Override
            public boolean hasRoom() {
                return writer.hasRoom();
            }

            @Override
            public void flush() {
                writer.flush();
            }

            @Override
            public void abandon() {
                writer.abandon();
            }
        };
    }
}
