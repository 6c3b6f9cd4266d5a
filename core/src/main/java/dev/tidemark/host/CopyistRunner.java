package dev.tidemark.host;

import static java.util.Objects.requireNonNull;

import dev.tidemark.coordinator.Setup;
import dev.tidemark.copy.Copyist;
import dev.tidemark.failure.Failure;
import dev.tidemark.message.FromCopyist;
import dev.tidemark.message.ToCopyist;
import dev.tidemark.message.ToLane;
import dev.tidemark.sift.Siftings;
import java.util.function.Consumer;

/** Runs one copyist of a lane, on a thread of this process. */
public final class CopyistRunner implements AutoCloseable {
    private final Loop loop;
    private final Copyist copyist;
    private final Thread thread;

    public CopyistRunner(Setup setup, String source, int number, Consumer<ToLane> lane) {
        loop = new Loop("copyist " + source);
        copyist = new Copyist(
                number,
                requireNonNull(setup.sources().get(source)),
                () -> {
                    setup.pipeline().selection().hiding().load(setup.state());
                    return new Siftings(setup.pipeline().selection());
                },
                setup.sink(),
                loop,
                lane);
        thread = new Thread(
                () -> run(failure -> lane.accept(
                        new ToLane.Replied(number, ToLane.Replied.ANY_EPOCH, new FromCopyist.Failed(failure)))),
                "copyist " + source);
        thread.setDaemon(true);
        thread.start();
    }

    private void run(Consumer<Failure> failed) {
        while (true) {
            try {
                loop.turn(false);
            } catch (InterruptedException closed) {
                return;
            } catch (RuntimeException | Error thrown) {
                failed.accept(Failure.of(thrown));
            }
        }
    }

    public void deliver(ToCopyist message) {
        loop.post(() -> copyist.receive(message));
    }

    @Override
    public void close() throws InterruptedException {
        thread.interrupt();
        thread.join();
        copyist.close();
        loop.close();
    }
}
