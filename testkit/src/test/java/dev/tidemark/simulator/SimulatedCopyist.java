package dev.tidemark.simulator;

import dev.tidemark.copy.Copyist;
import dev.tidemark.copy.Errata;
import dev.tidemark.message.FromCopyist;
import dev.tidemark.message.ToCopyist;
import dev.tidemark.message.ToLane;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.sift.Siftings;
import dev.tidemark.sink.Sink;
import dev.tidemark.source.Source;
import dev.tidemark.testkit.SimulatedTasks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;

/** A real copyist on a worker that may be lost. A lost one is not heard any more, but may still finish what it had begun. */
final class SimulatedCopyist {
    private final int number;
    private final Source source;
    private final Sink sink;
    private final Random random;
    private final Fault fault;
    private final Consumer<ToLane> lane;
    private final Deque<ToCopyist> inbox = new ArrayDeque<>();
    private final List<SimulatedTasks> lost = new ArrayList<>();
    private SimulatedTasks tasks;
    private Copyist copyist;

    SimulatedCopyist(int number, Source source, Sink sink, Random random, Fault fault, Consumer<ToLane> lane) {
        this.number = number;
        this.source = source;
        this.sink = sink;
        this.random = random;
        this.fault = fault;
        this.lane = lane;
    }

    void deliver(ToCopyist message) {
        if (copyist != null) {
            inbox.add(plant(message));
        }
    }

    void step() {
        if (!lost.isEmpty() && random.nextInt(30) == 0) {
            lost.get(random.nextInt(lost.size())).runAny();
        } else if (copyist == null) {
            SimulatedTasks own = new SimulatedTasks(random);
            tasks = own;
            copyist = new Copyist(number, source, () -> new Siftings(Selection.EVERYTHING), sink, own, message -> {
                if (!lost.contains(own)) {
                    lane.accept(message);
                }
            });
        } else if (!inbox.isEmpty() && random.nextBoolean()) {
            copyist.receive(inbox.remove());
        } else {
            tasks.runAny();
        }
    }

    void lose() {
        if (copyist != null) {
            lost.add(tasks);
            inbox.clear();
            copyist = null;
            lane.accept(new ToLane.Replied(number, ToLane.Replied.ANY_EPOCH, new FromCopyist.Lost()));
        }
    }

    private ToCopyist plant(ToCopyist message) {
        if (fault != Fault.ERRATA_FORGOTTEN || !(message.errand() instanceof ToCopyist.Write write)) {
            return message;
        }
        List<ToCopyist.Piece> pieces = write.pieces().stream()
                .map(piece -> new ToCopyist.Piece(piece.chunk(), new Errata(Set.of(), List.of()), piece.count()))
                .toList();
        return new ToCopyist(
                number,
                message.node(),
                message.epoch(),
                new ToCopyist.Write(write.table(), write.berth(), write.nanos(), pieces));
    }
}
