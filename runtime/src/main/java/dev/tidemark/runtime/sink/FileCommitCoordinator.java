package dev.tidemark.runtime.sink;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.runtime.state.LaneState;
import dev.tidemark.runtime.state.PipelineState;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.sink.Committer;
import dev.tidemark.spi.sink.ReadableCommitSink;
import dev.tidemark.spi.state.PipelineNodeEpochs;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import dev.tidemark.spi.task.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Turns each resolved stamp into a commit of what the lanes' saved checkpoints cover. It stores the stamp first, so that a commit
 * that a failure left in doubt is repeated before any other. It blocks, and one thread uses it at a time.
 */
public final class FileCommitCoordinator implements Consumer<Stamp> {
    private static final RetryPolicy BETWEEN_COMMITS =
            RetryPolicy.backoff(Duration.ofMillis(20), Duration.ofSeconds(1)).withAttempts(12);

    private final Committer committer;
    private final StateStore store;
    private final long epoch;
    private final StateDocument<Progress> document;

    /**
     * @param finished the clock value of the last commit that is known to have ended
     * @param begun that of the last one begun
     * @param next for each node, the number of its first prepare that is not wholly committed
     */
    record Progress(
            @JsonProperty("epoch") long epoch,
            @JsonProperty("finished") long finished,
            @JsonProperty("begun") long begun,
            @JsonProperty("next") Map<Integer, Long> next) {}

    /** Takes over from earlier epochs, whose writes to the progress fail from here on (P7). */
    public FileCommitCoordinator(Committer committer, StateStore store, long epoch) {
        this.committer = committer;
        this.store = store;
        this.epoch = epoch;
        this.document = progressIn(store);
        var unused = document.update(found -> {
            Progress was = unlessReplaced(found.orElse(new Progress(0, 0, 0, Map.of())));
            return new Progress(epoch, was.finished(), was.begun(), was.next());
        });
    }

    /** Makes a reader of the sink see all that a lane's saved checkpoint covers, and returns the lane's state at that checkpoint. */
    public static LaneState include(StateStore store, int node, ReadableCommitSink.Contents contents) {
        return BETWEEN_COMMITS.call(again -> {
            Optional<Progress> progress = progressIn(store).read();
            LaneState lane = LaneState.in(store, node).require();
            long first = progress.map(found -> found.next().get(node)).orElse(0L);
            List<Optional<PreparedChanges>> prepared = LongStream.range(
                            first, lane.checkpoint().prepared())
                    .mapToObj(number -> PreparedChanges.in(store, node, number).read())
                    .toList();
            long finished = progress.map(Progress::finished).orElse(0L);
            List<String> handles = prepared.stream()
                    .flatMap(Optional::stream)
                    .filter(changes -> changes.last() > finished)
                    .map(PreparedChanges::handle)
                    .toList();
            if (prepared.stream().allMatch(Optional::isPresent)
                    && contents.include(node, Stamp.resolved(finished), handles)) {
                return lane;
            }
            throw Failure.passing(
                    "The sink is in the midst of a commit.",
                    "Let the pipeline catch up, as with `tidemark run --until now`, and try again.");
        });
    }

    private static StateDocument<Progress> progressIn(StateStore store) {
        return StateDocument.of(store, "commits", Progress.class);
    }

    private Progress unlessReplaced(Progress progress) {
        if (progress.epoch() > epoch) {
            throw Failure.fenced();
        }
        return progress;
    }

    /** After a crash the coordinator may resolve a stamp that is committed already, or an earlier one. */
    @Override
    public void accept(Stamp resolved) {
        Progress progress = unlessReplaced(document.require());
        if (progress.begun() > progress.finished()) {
            progress = commit(progress, progress.begun());
        }
        if (resolved.nanos() > progress.finished()) {
            var unused = commit(progress, resolved.nanos());
        }
    }

    private Progress commit(Progress before, long clock) {
        document.write(new Progress(epoch, before.finished(), clock, before.next()));
        List<String> handles = new ArrayList<>();
        List<StateDocument<PreparedChanges>> usedUp = new ArrayList<>();
        Map<Integer, Long> next = new TreeMap<>(before.next());
        // A source that has left the pipeline keeps its node, and what it has prepared is committed too.
        int nodes = PipelineState.in(store).require().lanes().size();
        for (int node = 1; node <= nodes; node++) {
            long end = LaneState.in(store, node).require().checkpoint().prepared();
            for (long number = before.next().getOrDefault(node, 0L); number < end; number++) {
                StateDocument<PreparedChanges> stored = PreparedChanges.in(store, node, number);
                PreparedChanges changes = stored.read().orElseGet(() -> missing(stored));
                if (changes.first() <= clock && changes.last() > before.finished()) {
                    handles.add(changes.handle());
                }
                if (changes.last() <= clock && number == next.getOrDefault(node, 0L)) {
                    next.put(node, number + 1);
                    usedUp.add(stored);
                }
            }
        }
        committer.commit(Stamp.resolved(clock), handles);
        Progress after = new Progress(epoch, clock, clock, next);
        document.write(after);
        usedUp.forEach(StateDocument::remove);
        return after;
    }

    /** Unless the state is damaged, a later epoch has committed and removed it. */
    private PreparedChanges missing(StateDocument<PreparedChanges> stored) {
        PipelineNodeEpochs.requireLatest(store, PipelineNodeEpochs.COORDINATOR, epoch);
        return stored.require();
    }
}
