package dev.tidemark.cli;

import dev.tidemark.coordinator.SavedState;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.failure.Failure;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command about one pipeline. */
abstract class PipelineCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The pipeline file. Flags override it, or stand in for it.")
    private @Nullable String file;

    @Mixin
    private PipelineArguments arguments = new PipelineArguments();

    abstract int call(Setup setup) throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        try (Setup setup = arguments.setup(file)) {
            return call(setup);
        }
    }

    /** The pipeline's state, or empty if it has never run. Another pipeline's state is refused. */
    static Optional<SavedState> savedState(Setup setup) {
        Optional<SavedState> saved = SavedState.read(setup.state());
        saved.flatMap(state -> state.foreignTo(setup)).ifPresent(foreign -> {
            throw Failure.input(foreign.cause(), foreign.remedy());
        });
        return saved;
    }
}
