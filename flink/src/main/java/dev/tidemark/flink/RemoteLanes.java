package dev.tidemark.flink;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.host.Lanes;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.message.ToLane;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A pipeline's lanes on the task managers. One whose worker is lost starts again from its checkpoint, in its next epoch. */
final class RemoteLanes implements Lanes {
    private static final Finding LOST = Finding.obstacle(
            "A Flink worker has been lost, and its sources wait for a free slot.",
            "Start another task manager if the cluster has none. Nothing is lost.");

    private final List<String> names;
    private final Map<String, Integer> splits;
    private final Mission.Floor floor;

    RemoteLanes(List<String> names, Mission.Floor floor) {
        this.names = names;
        this.splits = IntStream.range(0, names.size()).boxed().collect(toMap(names::get, split -> split));
        this.floor = floor;
    }

    @Override
    public void start(Listener listener) {
        floor.open(new Mission.Listener() {
            @Override
            public void heard(int split, Serializable message) {
                listener.receive((ToCoordinator) message);
            }

            @Override
            public void lost(int split, boolean forGood) {
                if (forGood) {
                    listener.ended(names.get(split), null);
                } else {
                    listener.receive(new ToCoordinator.Trouble(names.get(split), LOST));
                }
            }

            @Override
            public void done(int split, Serializable result) {
                listener.ended(names.get(split), result instanceof Failure failure ? failure : null);
            }
        });
    }

    @Override
    public void deliver(String lane, ToLane message) {
        floor.send(requireNonNull(splits.get(lane)), message);
    }

    @Override
    public void stop() {
        floor.stop();
    }

    /** They end with the job. */
    @Override
    public void close() {}
}
