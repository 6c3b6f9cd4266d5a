package dev.tidemark.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code -Dseeds=N} runs more seeds, and {@code -DfirstSeed=N} others. */
class SimulatorTest {
    private static final int FIRST_SEED = Integer.getInteger("firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("seeds", 400);
    private static final int SEEDS_TO_FIND_A_FAULT = 1000;

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // For long runs by hand.
    void promisesHoldThroughCrashesFailedWritesSchemaChangesCopiesAndRevivedWriters() throws IOException {
        for (int seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            try {
                new Simulation(seed, Fault.NONE).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "EACH_BATCH_SAVES_ITS_OWN_POSITION, P3",
        "CHECKPOINT_INSIDE_A_TRANSACTION, P3",
        "NAMES_FROM_AN_UNSAVED_CHECKPOINT, name order is writing order",
        "MARKER_AHEAD_OF_THE_FILES, P2",
        "NO_FENCE, P7",
        "SNAPSHOT_AS_A_PREFIX_OF_THE_LOG, P2",
        "JUMPS_FORGOTTEN, same stamp",
        "CEILINGS_FORGOTTEN, same stamp",
        "REACH_FORGOTTEN, end exactly at each marker",
        "LATE_SOURCE_WITHOUT_A_FLOOR, would go backwards",
        "MARKER_INSIDE_ANOTHER_LANES_COPY, had the state",
    })
    void findsAPlantedFault(Fault fault, String complaint) {
        assertThat(IntStream.range(0, SEEDS_TO_FIND_A_FAULT)
                        .anyMatch(seed -> complaintOf(seed, fault).contains(complaint)))
                .as("some seed complains of %s", complaint)
                .isTrue();
    }

    private static String complaintOf(int seed, Fault fault) {
        try {
            new Simulation(seed, fault).run();
            return "";
        } catch (AssertionError | IllegalStateException | IOException e) {
            return String.valueOf(e.getMessage());
        }
    }
}
