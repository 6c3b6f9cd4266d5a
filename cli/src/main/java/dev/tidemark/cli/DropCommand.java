package dev.tidemark.cli;

import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.state.LaneState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "drop", description = "Removes all that Tidemark created on the source, and keeps the output.")
final class DropCommand extends PipelineCommand {
    @Override
    int call(Setup setup) {
        Map<String, LaneState> lanes = lanes(setup);
        List<String> removed = new ArrayList<>();
        setup.sources().forEach((name, source) -> {
            LaneState lane = lanes.get(name);
            for (String thing : source.drop(lane == null ? null : lane.anchor())) {
                Terminal.result("Removed the " + thing + " from " + source.address() + ".");
                removed.add(thing);
            }
        });
        if (removed.isEmpty()) {
            Terminal.result("There was nothing to remove.");
        }
        return Main.DONE;
    }

    /** Without readable state, each source goes by the names that the pipeline would give its objects. */
    private static Map<String, LaneState> lanes(Setup setup) {
        try {
            return savedState(setup).map(SavedState::lanes).orElse(Map.of());
        } catch (Failure failure) {
            if (failure.kind() == Failure.Kind.INPUT) {
                throw failure;
            }
            Terminal.finding(Finding.warning(failure.getMessage(), "Going on without it."));
            return Map.of();
        }
    }
}
