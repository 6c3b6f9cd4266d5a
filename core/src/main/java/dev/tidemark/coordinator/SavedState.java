package dev.tidemark.coordinator;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.state.Document;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.PipelineState;
import dev.tidemark.state.Requests;
import dev.tidemark.state.StateStore;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** All of a pipeline's state as the store has it now, for commands that only look. */
public record SavedState(PipelineState pipeline, Map<String, LaneState> lanes, Requests requests) {

    /** Empty if the pipeline has never run. */
    public static Optional<SavedState> read(StateStore store) {
        return Document.pipeline(store).read().map(pipeline -> {
            Map<String, LaneState> lanes = new LinkedHashMap<>();
            for (String source : pipeline.lanes()) {
                lanes.put(source, Document.lane(store, lanes.size() + 1).require());
            }
            return new SavedState(
                    pipeline, lanes, Document.requests(store).read().orElse(Requests.NONE));
        });
    }

    /** Why this is not the state of the given pipeline, if it is not. */
    public Optional<Finding> foreignTo(Setup setup) {
        String name = setup.pipeline().get(Option.NAME);
        String where = setup.sink().address();
        if (!pipeline.name().equals(name)) {
            return Optional.of(Finding.obstacle(
                    where + " belongs to the pipeline \"" + pipeline.name() + "\", and this one is \"" + name + "\".",
                    "Choose another output, or go on with that pipeline by giving its name."));
        }
        return lanes.keySet().stream()
                .filter(source -> !setup.sources().containsKey(source))
                .findFirst()
                .map(source -> Finding.obstacle(
                        where + " belongs to a pipeline with a source named \"" + source + "\", which this one lacks.",
                        "Choose another output, or list that source under `sources:` by that name."));
    }
}
