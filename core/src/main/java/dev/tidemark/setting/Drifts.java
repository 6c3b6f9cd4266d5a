package dev.tidemark.setting;

import static java.util.Objects.requireNonNull;

import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.sink.Replica;
import java.util.ArrayList;
import java.util.List;

/** Compares a replica's settings with those that its sources have now. */
public final class Drifts {
    private Drifts() {}

    public static List<Drift> of(Setup setup) {
        if (!(setup.sink() instanceof Replica replica)) {
            return List.of();
        }
        SavedState saved = SavedState.read(setup.state()).orElseThrow();
        List<Drift> found = new ArrayList<>();
        setup.sources()
                .forEach((name, source) -> source.definitions(
                                requireNonNull(saved.lanes().get(name)).bookmark())
                        .ifPresent(definitions -> found.addAll(replica.drift(saved.node(name), definitions))));
        return found;
    }
}
