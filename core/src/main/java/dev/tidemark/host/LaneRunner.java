package dev.tidemark.host;

import dev.tidemark.coordinator.Setup;
import dev.tidemark.copy.Copyists;
import dev.tidemark.failure.Failure;
import dev.tidemark.lane.Lane;
import dev.tidemark.lane.Opening;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.message.ToLane;
import dev.tidemark.source.Session;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one lane on the calling thread, epoch after epoch: a passing failure ends one, and the next reads again. */
final class LaneRunner {
    /** In batches, over all lanes. */
    private static final int READ_AHEAD = 4;

    private final String name;
    private final Setup setup;
    private final Copyists copyists;

    private final CountDownLatch stop = new CountDownLatch(1);
    private final BlockingQueue<ToLane> inbox = new LinkedBlockingQueue<>();
    private volatile @Nullable Loop current;

    LaneRunner(String name, Setup setup, Copyists copyists) {
        this.copyists = copyists;
        this.name = name;
        this.setup = setup;
    }

    void deliver(ToLane message) {
        inbox.add(message);
        Loop loop = current;
        if (loop != null) {
            loop.post(() -> {});
        }
    }

    void stop() {
        stop.countDown();
    }

    private boolean stopping() {
        return stop.getCount() == 0;
    }

    void run(Consumer<ToCoordinator> coordinator) throws InterruptedException {
        Backoff backoff = new Backoff();
        while (!stopping()) {
            long began = Loop.now();
            try {
                runEpoch(coordinator);
            } catch (Failure failure) {
                if (failure.kind() != Failure.Kind.PASSING) {
                    throw failure;
                }
                coordinator.accept(new ToCoordinator.Trouble(name, failure.asObstacle()));
                Duration pause = backoff.after(Duration.ofNanos(Loop.now() - began));
                var unused = stop.await(pause.toMillis(), TimeUnit.MILLISECONDS);
            }
        }
    }

    private void runEpoch(Consumer<ToCoordinator> coordinator) throws InterruptedException {
        ToLane.Assigned assigned = nextEpoch(coordinator);

        AtomicReference<@Nullable Opening> opened = new AtomicReference<>();
        try (Loop loop = new Loop("lane " + name)) {
            current = loop;
            // Attaching waits for the source's open transactions, which must not keep a stop waiting.
            loop.call(() -> Opening.of(name, assigned, setup, loop), opened::set);
            while (opened.get() == null && !stopping()) {
                loop.turn(false);
            }
            Opening opening = opened.get();
            if (opening != null) {
                try (Session session = opening.session()) {
                    drive(new Lane(name, setup.pipeline(), opening, loop, coordinator, copyists), session, loop);
                } finally {
                    opening.writer().interrupt();
                }
            }
        } finally {
            Opening opening = opened.get();
            if (opening != null) {
                opening.writer().abandon();
            }
        }
    }

    private ToLane.Assigned nextEpoch(Consumer<ToCoordinator> coordinator) throws InterruptedException {
        long ticket = ThreadLocalRandom.current().nextLong();
        coordinator.accept(new ToCoordinator.Start(name, ticket));
        while (true) {
            if (inbox.take() instanceof ToLane.Assigned assigned && assigned.ticket() == ticket) {
                return assigned;
            }
        }
    }

    private void drive(Lane lane, Session session, Loop loop) throws InterruptedException {
        ReadAhead log = new ReadAhead(Math.max(1, READ_AHEAD / setup.sources().size()));
        loop.call(
                () -> {
                    while (true) {
                        log.read(session::next, () -> loop.post(() -> {}));
                    }
                },
                never -> {});
        try {
            lane.step(Loop.now());
            while (!lane.finished()) {
                loop.turn(lane.wantsLog() && !log.isEmpty());
                for (ToLane message = inbox.poll(); message != null; message = inbox.poll()) {
                    lane.receive(message);
                }
                if (stopping()) {
                    lane.stop();
                }
                if (lane.wantsLog() && !log.isEmpty()) {
                    lane.accept(log.take());
                }
                lane.step(Loop.now());
            }
        } finally {
            lane.close();
        }
    }
}
