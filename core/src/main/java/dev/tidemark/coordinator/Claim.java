package dev.tidemark.coordinator;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.merge.Mergers;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sink.Sink;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.PipelineState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A pipeline's state, taken over from whoever held it: from here on, their writes fail (P7). Taking it blocks. */
public final class Claim {
    final Document<PipelineState> document;
    final PipelineState state;
    final Map<String, LaneRecord> lanes = new LinkedHashMap<>();
    final Document<Requests> requestsDocument;
    final Requests requests;
    final Consumer<Stamp> resolver;
    final Sink sink;
    final Document<Mergers> mergersDocument;
    final Mergers mergers;

    /**
     * Takes the next epoch.
     *
     * @param anchors for each source, what a lane that has never run starts with
     */
    public Claim(
            Pipeline pipeline,
            Map<String, Map<String, String>> anchors,
            StateStore store,
            Sink sink,
            PipelineState.Run run,
            Tasks tasks) {
        String name = pipeline.get(Option.NAME);
        requestsDocument = Document.requests(store);
        requestsDocument.read().ifPresent(Requests::requireOpen);
        document = Document.pipeline(store);
        PipelineState taken = document.update(saved -> saved.map(
                        was -> new PipelineState(was.name(), was.epoch() + 1, was.lanes(), was.resolved(), run))
                .orElseGet(() -> new PipelineState(name, 1, List.of(), 0, run)));
        resolver = sink.resolver(taken.epoch());
        // Resolved stamps never pass a saved checkpoint. So a new lane that starts above every checkpoint starts above
        // the resolved stamp, and its files sort after all that other lanes wrote about any key it takes over.
        long floor = 0;
        List<String> names = new ArrayList<>();
        for (String source : taken.lanes()) {
            names.add(pipeline.sources().containsKey(source) ? source : "");
            Document<LaneState> lane = Document.lane(store, names.size());
            LaneState saved =
                    lane.update(found -> found.orElseGet(lane::require).nextEpoch());
            floor = Math.max(floor, Math.max(saved.checkpoint().clock(), saved.reach()) + 1);
            if (pipeline.sources().containsKey(source)) {
                lanes.put(source, new LaneRecord(names.size(), lane, saved, tasks));
            }
        }
        for (String source : pipeline.sources().keySet()) {
            if (!lanes.containsKey(source)) {
                names.add(source);
                LaneState fresh = LaneState.fresh(requireNonNull(anchors.get(source)), floor);
                Document<LaneState> lane = Document.lane(store, names.size());
                LaneState saved = lane.update(
                        found -> found.filter(other -> other.epoch() > 0).orElse(fresh));
                lanes.put(source, new LaneRecord(names.size(), lane, saved, tasks));
            }
        }
        this.sink = sink;
        mergersDocument = Mergers.in(store);
        mergers = pipeline.selection().merges() || mergersDocument.read().isPresent()
                ? mergersDocument.update(found -> found.orElse(Mergers.NONE).inEpoch(taken.epoch()))
                : Mergers.NONE;
        state = new PipelineState(taken.name(), taken.epoch(), names, taken.resolved(), run);
        document.write(state);
        requests = requestsDocument.read().orElse(Requests.NONE);
        requests.requireOpen();
    }

    /** Whether a later run is known to have taken over. */
    public boolean isLost(StateStore store) {
        try {
            return Document.isReplaced(store, Document.COORDINATOR, state.epoch());
        } catch (Failure unreadable) {
            return false;
        }
    }
}
