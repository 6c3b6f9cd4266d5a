package dev.tidemark.replica;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Removal;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.MessageText;
import dev.tidemark.spi.state.AllowedChanges;
import dev.tidemark.spi.state.StateStore;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Stops a lane before a change that the pipeline holds back, unless the user has let it through. */
final class RemovalHold {
    private final List<Removal> held;
    private final StateStore state;
    private final Set<String> used = new HashSet<>();

    /** {@code state} belongs to the lane's transaction, so that a permission is used up by the commit of its change. */
    RemovalHold(PipelineConfig pipeline, StateStore state) {
        this.held = pipeline.get(PipelineOption.HOLD);
        this.state = state;
    }

    boolean holds(Removal kind) {
        return held.contains(kind);
    }

    /** {@code path} names a table or a column, and {@code effect} says what would be done to it. */
    void admit(Removal kind, String path, String effect) {
        if (holds(kind)) {
            String name = kind.name().toLowerCase(Locale.ROOT) + ":" + path;

            used.add(AllowedChanges.in(state)
                    .read()
                    .flatMap(allowed -> allowed.covering(name))
                    .orElseThrow(() -> Failure.fatal(
                            "A change is held back that would " + effect + " on the replica.",
                            "Save what you need of it. Then let it through with `tidemark allow PIPELINE "
                                    + MessageText.shellWord(name) + "`, and run again. Nothing is lost.")));
        }
    }

    void beforeCommit() {
        if (!used.isEmpty()) {
            var unused = AllowedChanges.in(state)
                    .update(allowed -> allowed.orElse(AllowedChanges.NONE).minus(used));
            used.clear();
        }
    }
}
