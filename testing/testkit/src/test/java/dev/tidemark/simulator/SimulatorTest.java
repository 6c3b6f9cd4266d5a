package dev.tidemark.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code -Dseeds=N} runs more seeds, and {@code -DfirstSeed=N} others. */
class SimulatorTest {
    private static final int FIRST_SEED = Integer.getInteger("firstSeed", 0);
    private static final boolean SLOW = Boolean.getBoolean("slow");
    private static final int SEEDS = Integer.getInteger("seeds", SLOW ? 160 : 50);
    private static final int SEEDS_TO_FIND_A_FAULT = 1000;

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // For long runs by hand.
    void promisesHoldThroughCrashesFailedWritesSchemaChangesCopiesAndRevivedWriters() {
        tell(SEEDS, false);
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void promisesHoldWhileShardsChangeAtTheirOwnPaceErrComeAndGo() {
        tell(SEEDS / 2, true);
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void aReplicaShowsWholeTransactionsOnceThroughCrashesLostAnswersSchemaChangesCopiesAndRevivedWriters() {
        List<SimulatedReplica> replicas = IntStream.range(FIRST_SEED, FIRST_SEED + SEEDS / 2)
                .parallel()
                .mapToObj(seed -> {
                    Simulation simulation = new Simulation(seed, PlantedFault.NONE, false).intoReplica();
                    run("seed " + seed, simulation);
                    return simulation.replica();
                })
                .toList();

        assertThat(replicas).as("runs are applied in parallel").anyMatch(replica -> replica.overlaps > 0);
        assertThat(replicas).as("parallel runs are undone").anyMatch(replica -> replica.clashes > 0);
        assertThat(replicas).as("changes are postponed").anyMatch(replica -> replica.postponed > 0);
    }

    @ParameterizedTest(name = "seed {0}: {2}")
    @CsvSource({
        "4615, true, a run reached its goal before an included shard was copied",
        "31915, true, a stamp was resolved in the life of a shard that no survey saw",
        "32418, false, a stamp was resolved in the life of a table that no survey saw",
        "55596, false, the same, where a run saw the table but died before it saved that",
        "69645, true, a dropped shard that had never joined took its predecessor's rows with it",
        "88015, true, a run reached its goal before the table lost the column of a shard that had left"
    })
    void storiesThatOnceFailed(long seed, boolean merges, String cause) {
        run(cause, new Simulation(seed, PlantedFault.NONE, merges));
    }

    @ParameterizedTest(name = "seed {0}: {1}")
    @CsvSource({
        "82, a row that both a repair and the first copy had read was inserted twice",
        "1134, a repair that came before its copy had begun deleted a row that was not there",
        "65, an empty last chunk ended a copy that had begun with other columns",
        "734, a rename that no trigger logged came between a last read and its barrier",
        "414, a shadow table that a crash had left stayed after its table was dropped"
    })
    void storiesThatOnceFailedOnAReplica(long seed, String cause) {
        run(cause, new Simulation(seed, PlantedFault.NONE, false).intoReplica());
    }

    private static void tell(int seeds, boolean merges) {
        IntStream.range(FIRST_SEED, FIRST_SEED + seeds)
                .parallel()
                .forEach(seed -> run("seed " + seed, new Simulation(seed, PlantedFault.NONE, merges)));
    }

    private static void run(String name, Simulation simulation) {
        try {
            simulation.run();
        } catch (AssertionError | RuntimeException | IOException e) {
            throw new AssertionError(name + ": " + e.getMessage(), e);
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void aMergeSurvivesACrashBeforeAndAfterEveryStepThatLasts() {
        // The first story in which rows wait, in two logs, for a sequence of changes.
        int seed = IntStream.iterate(FIRST_SEED, next -> next + 1)
                .filter(next -> undisturbed(next).isInstructive())
                .findFirst()
                .orElseThrow();
        IntStream.range(0, undisturbed(seed).writes())
                .filter(write -> SLOW || write % 10 == 0)
                .parallel()
                .forEach(write -> run(
                        "seed " + seed + ", write " + write,
                        new Simulation(seed, PlantedFault.NONE, true).dyingAt(write)));
    }

    private static Simulation undisturbed(int seed) {
        Simulation whole = new Simulation(seed, PlantedFault.NONE, true).dyingAt(Integer.MAX_VALUE);
        run("seed " + seed, whole);
        return whole;
    }

    @ParameterizedTest
    @CsvSource({
        "EACH_BATCH_SAVES_ITS_OWN_POSITION, P3",
        "CHECKPOINT_INSIDE_A_TRANSACTION, P3",
        "NAMES_FROM_AN_UNSAVED_CHECKPOINT, name order is writing order",
        "MARKER_AHEAD_OF_THE_FILES, P2",
        "NO_FENCE, P7",
        "SNAPSHOT_AS_A_PREFIX_OF_THE_LOG, P2",
        "CORRECTIONS_FORGOTTEN, had the state",
        "JUMPS_FORGOTTEN, same stamp",
        "CEILINGS_FORGOTTEN, same stamp",
        "REACH_FORGOTTEN, end exactly at each marker",
        "LATE_SOURCE_WITHOUT_A_FLOOR, would go backwards",
        "MARKER_INSIDE_ANOTHER_LANES_COPY, had the state",
        "LAST_WAITING_PAGE_FORGOTTEN, had the state",
        "FLOOR_OF_WAITING_ROWS_FORGOTTEN, holds the earlier stamp",
    })
    void findsAPlantedFault(PlantedFault fault, String complaint) {
        assertThat(IntStream.range(0, SEEDS_TO_FIND_A_FAULT)
                        .anyMatch(seed -> complaintOf(
                                        new Simulation(seed, fault, fault.name().contains("WAITING")))
                                .contains(complaint)))
                .as("some seed complains of %s", complaint)
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "ROWS_COMMITTED_BEFORE_THE_CHECKPOINT, shows whole transactions",
        "FENCE_ROW_IGNORED, a replaced epoch commits nothing",
        "DDL_INTENT_FORGOTTEN, lacks big",
    })
    void findsAFaultPlantedInAReplica(PlantedFault fault, String complaint) {
        assertThat(IntStream.range(0, SEEDS_TO_FIND_A_FAULT)
                        .mapToObj(seed -> new Simulation(seed, fault, false).intoReplica())
                        .anyMatch(simulation -> complaintOf(simulation).contains(complaint)))
                .as("some seed complains of %s", complaint)
                .isTrue();
    }

    private static String complaintOf(Simulation simulation) {
        try {
            simulation.run();
            return "";
        } catch (AssertionError | IllegalStateException | IOException e) {
            return String.valueOf(e.getMessage());
        }
    }
}
