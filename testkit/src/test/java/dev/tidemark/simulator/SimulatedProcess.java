package dev.tidemark.simulator;

import dev.tidemark.coordinator.Claim;
import dev.tidemark.coordinator.Coordinator;
import dev.tidemark.coordinator.Goal;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.copy.Copyists;
import dev.tidemark.failure.Failure;
import dev.tidemark.lane.Lane;
import dev.tidemark.lane.Opening;
import dev.tidemark.merge.GateState;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.message.ToLane;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sink.Sink;
import dev.tidemark.source.Source;
import dev.tidemark.stamp.Rulings;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.PipelineState;
import dev.tidemark.testkit.SimulatedTasks;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;

/** A host that runs the real coordinator and lanes one event at a time, in an order that the seed chooses. */
final class SimulatedProcess {
    private final Random random;
    private final Fault fault;
    private final Pipeline pipeline;
    private final Sink sink;
    final Setup setup;
    private final boolean serializes;
    private final SimulatedTasks tasks;
    private final Coordinator coordinator;
    private final Map<String, Slot> lanes = new LinkedHashMap<>();
    private boolean stopping;

    SimulatedProcess(Random random, Fault fault, Pipeline pipeline, Map<String, Source> sources, Sink sink) {
        this.random = random;
        this.fault = fault;
        this.pipeline = pipeline;
        this.sink = new FaultySink(sink, fault);
        this.setup = new Setup(pipeline, sources, this.sink, sink.state().orElseThrow(), null, false);
        this.serializes = random.nextInt(30) == 0;
        this.tasks = new SimulatedTasks(random);
        Map<String, Map<String, String>> anchors = new HashMap<>();
        sources.keySet().forEach(name -> anchors.put(name, Map.of()));
        var run = new PipelineState.Run(new PipelineState.Runner("", 0), 0);
        Claim claim = new Claim(pipeline, anchors, sink.state().orElseThrow(), this.sink, run, tasks);
        coordinator = new Coordinator(
                pipeline,
                claim,
                new Goal.Now(),
                InstantSource.fixed(Instant.EPOCH),
                tasks,
                (lane, message) -> lanes.get(lane).inbox.add(travel(message)));
        sources.keySet().forEach(name -> lanes.put(name, new Slot(name)));
    }

    /** One event. A failure outside a lane, or one that does not pass, is thrown and ends the process. */
    void step(long now) {
        Slot slot = anyLane();
        switch (random.nextInt(10)) {
            case 0, 1 -> tasks.runAny();
            case 2 -> {
                if (!slot.outbox.isEmpty()) {
                    coordinator.receive(slot.outbox.remove());
                }
            }
            case 3 -> slot.anyCopyist().ifPresentOrElse(SimulatedCopyist::step, () -> slot.step(now));
            default -> slot.step(now);
        }
        if (stopping && lanes.values().stream().allMatch(lane -> lane.lane != null && lane.lane.finished())) {
            coordinator.finish(PipelineState.Phase.STOPPED, null);
        }
        coordinator.step(now);
    }

    private Slot anyLane() {
        return List.copyOf(lanes.values()).get(random.nextInt(lanes.size()));
    }

    void loseConnection() {
        Slot slot = anyLane();
        slot.anyCopyist()
                .filter(copyist -> random.nextBoolean())
                .ifPresentOrElse(SimulatedCopyist::lose, slot::restart);
    }

    void stop() {
        stopping = true;
    }

    boolean finished() {
        return coordinator.finished();
    }

    boolean caughtUp() {
        return coordinator.reachedGoal();
    }

    void kill() {
        lanes.values().stream().filter(slot -> slot.lane != null).forEach(slot -> slot.lane.close());
    }

    /** As between machines. */
    @SuppressWarnings("unchecked")
    private <T extends Serializable> T travel(T message) {
        if (!serializes) {
            return message;
        }
        try {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(message);
            }
            return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        } catch (IOException | ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    /** A lane through its epochs. */
    private final class Slot {
        final String name;

        final Deque<ToLane> inbox = new ArrayDeque<>();
        final Deque<ToCoordinator> outbox = new ArrayDeque<>();
        final List<SimulatedCopyist> copyists;
        SimulatedTasks laneTasks;
        SimulatedSession session;
        Lane lane;

        Slot(String name) {
            this.name = name;
            this.copyists = IntStream.range(
                            0, pipeline.selection().merges() || random.nextBoolean() ? 0 : 2 + random.nextInt(2))
                    .mapToObj(number -> new SimulatedCopyist(
                            number, setup.sources().get(name), sink, random, fault, reply -> inbox.add(travel(reply))))
                    .toList();
            outbox.add(new ToCoordinator.Start(name, 0));
        }

        Optional<SimulatedCopyist> anyCopyist() {
            return copyists.isEmpty() ? Optional.empty() : Optional.of(copyists.get(random.nextInt(copyists.size())));
        }

        void step(long now) {
            try {
                if (lane != null) {
                    advance(now);
                } else if (inbox.poll() instanceof ToLane.Assigned assigned) {
                    laneTasks = new SimulatedTasks(random);
                    Opening opening = Opening.of(name, plant(assigned), setup, laneTasks);
                    session = (SimulatedSession) opening.session();
                    lane = new Lane(
                            name,
                            pipeline,
                            opening,
                            laneTasks,
                            message -> outbox.add(travel(plant(message))),
                            new Copyists(
                                    copyists.size(),
                                    errand -> copyists.get(errand.copyist()).deliver(travel(errand))));
                }
            } catch (Failure failure) {
                if (failure.kind() != Failure.Kind.PASSING) {
                    throw failure;
                }
                restart();
            }
        }

        private void advance(long now) {
            int choice = random.nextInt(7);
            if (choice == 0 && !inbox.isEmpty()) {
                lane.receive(inbox.remove());
            } else if (choice == 1 && lane.wantsLog() && session.hasNext()) {
                lane.accept(session.next());
            } else {
                laneTasks.runAny();
            }
            if (stopping) {
                lane.stop();
            }
            lane.step(now);
        }

        void restart() {
            if (lane != null) {
                lane.close();
                lane = null;
                outbox.add(new ToCoordinator.Start(name, 0));
            }
        }
    }

    private ToLane.Assigned plant(ToLane.Assigned assigned) {
        LaneState was = assigned.state();
        Rulings rulings = new Rulings(
                fault == Fault.CEILINGS_FORGOTTEN ? Map.of() : was.rulings().ceilings(),
                fault == Fault.JUMPS_FORGOTTEN ? Map.of() : was.rulings().jumps());
        boolean floorless =
                fault == Fault.LATE_SOURCE_WITHOUT_A_FLOOR && was.checkpoint().position() == null;
        Checkpoint checkpoint = floorless ? new Checkpoint(null, 0, List.of()) : plant(was.checkpoint());
        LaneState state = new LaneState(
                was.epoch(), was.anchor(), checkpoint, was.reach(), rulings, was.selection(), was.tables());
        return new ToLane.Assigned(assigned.ticket(), assigned.node(), state, assigned.requests());
    }

    private Checkpoint plant(Checkpoint was) {
        GateState gate = was.gate();
        GateState planted = new GateState(
                gate.turn(),
                gate.selection(),
                gate.shards(),
                gate.tables(),
                gate.firstPage(),
                fault == Fault.LAST_WAITING_PAGE_FORGOTTEN
                        ? Math.max(gate.firstPage(), gate.endPage() - 1)
                        : gate.endPage(),
                gate.cursor(),
                fault == Fault.FLOOR_OF_WAITING_ROWS_FORGOTTEN ? -1 : gate.floor());
        return new Checkpoint(was.position(), was.place(), was.clock(), was.copies(), was.catalog(), planted);
    }

    private ToCoordinator plant(ToCoordinator message) {
        return fault == Fault.MARKER_INSIDE_ANOTHER_LANES_COPY && message instanceof ToCoordinator.Report report
                ? new ToCoordinator.Report(
                        report.lane(),
                        report.state(),
                        report.revision(),
                        new ToCoordinator.Complete(0, report.complete().to()),
                        report.caughtUp(),
                        report.drain())
                : message;
    }
}
