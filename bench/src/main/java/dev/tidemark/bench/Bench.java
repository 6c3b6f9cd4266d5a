package dev.tidemark.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tidemark.sandbox.Folders;
import dev.tidemark.sandbox.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Takes the launcher's path, then perhaps {@code --rounds=N}, {@code --records=N} and the workloads to run. */
public final class Bench {
    private Bench() {}

    public static void main(String[] arguments) throws IOException, SQLException, InterruptedException {
        int rounds = 3;
        int records = 2_000_000;
        List<Workload> workloads = new ArrayList<>();
        for (String argument : List.of(arguments).subList(1, arguments.length)) {
            if (argument.matches("--rounds=[1-9]")) {
                rounds = Integer.parseInt(argument.substring("--rounds=".length()));
            } else if (argument.matches("--records=[1-9]\\d{0,4}0000")) {
                records = Integer.parseInt(argument.substring("--records=".length()));
            } else {
                workloads.add(Stream.of(Workload.values())
                        .filter(workload -> workload.label().equals(argument))
                        .findFirst()
                        .orElseGet(Bench::usage));
            }
        }
        Path folder = Files.createTempDirectory("tidemark-bench");
        try (PostgresServer server =
                new PostgresServer(Map.of("fsync", "on", "shared_buffers", "1GB", "max_wal_size", "8GB"))) {
            System.out.println("| Workload | Program | 1,000 rows/s | CPU s | Peak MB | Tidemark is faster by |");
            System.out.println("|---|---|--:|--:|--:|--:|");
            for (Workload workload : workloads.isEmpty() ? List.of(Workload.values()) : workloads) {
                print(workload, records, new Trial(server, arguments[0], workload, records, folder).run(rounds));
            }
        } finally {
            Folders.delete(folder);
        }
    }

    private static Workload usage() {
        System.err.println("usage: bench/run [--rounds=1..9] [--records=a multiple of 10000] [WORKLOAD...]");
        System.err.println("workloads: "
                + Stream.of(Workload.values()).map(Workload::label).collect(joining(" ")));
        System.exit(2);
        throw new AssertionError();
    }

    /** A ratio is the median over the rounds of each round's own ratio. */
    private static void print(Workload workload, int records, Map<String, List<Measurement>> results) {
        List<Measurement> ours = requireNonNull(results.get(Trial.TIDEMARK));
        results.forEach((program, runs) -> {
            double ratio = median(
                    IntStream.range(0, runs.size()).boxed().toList(),
                    round -> runs.get(round).seconds() / ours.get(round).seconds());
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %s | %.0f | %.1f | %.0f | %s |%n",
                    workload.label(),
                    program,
                    records / median(runs, Measurement::seconds) / 1000,
                    median(runs, Measurement::cpuSeconds),
                    runs.stream().mapToDouble(Measurement::megabytes).max().orElseThrow(),
                    program.equals(Trial.TIDEMARK) ? "" : String.format(Locale.ROOT, "%.1f×", ratio));
        });
    }

    private static <T> double median(List<T> items, ToDoubleFunction<T> value) {
        double[] sorted = items.stream().mapToDouble(value).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
