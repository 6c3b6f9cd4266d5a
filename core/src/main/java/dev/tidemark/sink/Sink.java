package dev.tidemark.sink;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import dev.tidemark.view.Contents;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Where a pipeline's output goes. Every method may block, and fails with a {@link Failure}. */
public interface Sink {
    /** The same for every spelling of this sink's URI, and free of secrets. */
    String address();

    /** Lists all that stands in the way of a run, and changes nothing. */
    List<Finding> inspect();

    default Forms forms() {
        return Forms.PLAIN;
    }

    /** Why it has taken nothing of late, if a new epoch would not find that out at once. This does not block. */
    default Optional<Finding> trouble() {
        return Optional.empty();
    }

    /** Whether it has {@link #contents}. */
    default boolean isReadable() {
        return this instanceof Replica;
    }

    /** Ends the output of a pipeline that only copies, once that is resolved. It may be repeated. */
    default void conclude() {}

    /** The state that lives with the output, if this sink can hold any. */
    Optional<StateStore> state();

    /**
     * Fences off the lane's earlier epochs (P7) and opens a writer.
     *
     * @param node the lane's number in its pipeline
     * @param clock the floor of the lane's saved checkpoint
     */
    Writer writer(int node, long epoch, long clock, Tasks tasks);

    /** Whether it has an {@link #annex}. */
    default boolean takesCopyists() {
        return this instanceof Replica;
    }

    /** Opens the way for one copyist of a lane, or fails if that epoch of the lane has been replaced. */
    default Annex annex(int node, long epoch, int copyist) {
        throw new UnsupportedOperationException();
    }

    /**
     * The rows that it holds, under their names in the output.
     *
     * @param clocks each lane's saved clock, by its node. A sink that keeps history is read as it stood there.
     */
    default Contents contents(Map<Integer, Long> clocks) {
        throw new UnsupportedOperationException();
    }

    /** Fences off the coordinator's earlier epochs (P7) and returns what publishes a resolved stamp. */
    Consumer<Stamp> resolver(long epoch);

    /** Ends the connections that it keeps between calls. */
    default void close() {}
}
