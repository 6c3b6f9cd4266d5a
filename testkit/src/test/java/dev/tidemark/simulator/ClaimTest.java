package dev.tidemark.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.coordinator.Claim;
import dev.tidemark.feed.FeedSink;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.state.MemoryStateStore;
import dev.tidemark.state.PipelineState;
import dev.tidemark.state.StateStore;
import dev.tidemark.testkit.SimulatedTasks;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ClaimTest {
    private final SimulatedStore feed = new SimulatedStore(true, lasts -> {}, (name, contents) -> {});
    private final StateStore state = feed.state("");

    private Claim claim() {
        Pipeline pipeline = new Pipeline.Builder()
                .sources(Map.of("eu", "eu"))
                .sink("memory")
                .build();
        return new Claim(
                pipeline,
                Map.of("eu", Map.of()),
                state,
                new FeedSink(feed, pipeline),
                new PipelineState.Run(new PipelineState.Runner("", 0), 0),
                new SimulatedTasks(new Random(0)));
    }

    @Test
    void aClaimIsKnownToBeLostOnlyWhenTheStateShowsALaterOne() {
        Claim first = claim();
        assertThat(first.isLost(state)).isFalse();
        Claim second = claim();
        assertThat(first.isLost(state)).isTrue();
        assertThat(second.isLost(state)).isFalse();
        assertThat(first.isLost(new MemoryStateStore()))
                .as("state that is gone tells nothing")
                .isFalse();
    }
}
