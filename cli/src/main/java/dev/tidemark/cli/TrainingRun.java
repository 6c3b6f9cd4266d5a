package dev.tidemark.cli;

import dev.tidemark.sandbox.Folders;
import dev.tidemark.sandbox.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Does the usual jobs once, on a server of its own. The launcher has the JVM record which classes that takes, so that
 * later runs find them loaded and linked.
 */
public final class TrainingRun {
    private static final String ROWS = """
            INSERT INTO item SELECT n, n %% 100, n / 7.0, now() + n * interval '1 s', 'note "' || md5(n::text), n %% 2 = 0,
              jsonb_build_object('n', n), md5(n::text)::uuid FROM generate_series(%s, %s) n""";

    private TrainingRun() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createTempDirectory("tidemark-training");
        try (PostgresServer server = new PostgresServer(Map.of())) {
            DemoDatabase source = DemoDatabase.create(server, "source");
            String replica = DemoDatabase.create(server, "replica").uri();
            source.execute("""
                    CREATE TABLE kind (id serial PRIMARY KEY, name varchar(20) NOT NULL UNIQUE DEFAULT 'new');
                    INSERT INTO kind SELECT n, n FROM generate_series(0, 99) n;
                    CREATE TABLE item (id bigint PRIMARY KEY, kind int REFERENCES kind, price numeric(12, 2), at timestamptz,
                      note text, open boolean, doc jsonb, ref uuid);
                    CREATE INDEX ON item (kind);""" + ROWS.formatted(1, 60_000));
            List<List<String>> sinks = List.of(
                    List.of("--to", replica),
                    List.of("--to", folder.resolve("json").toString()),
                    List.of("--to", folder.resolve("parquet").toString(), "--format", "parquet"),
                    List.of("--to", folder.resolve("avro").toString(), "--format", "avro"),
                    List.of("--to", "iceberg:" + folder.resolve("lake")));
            sinks.forEach(sink -> execute(source, sink, "run", "--until", "now"));
            source.execute(ROWS.formatted(60_001, 70_000)
                    + "; UPDATE item SET price = 1 WHERE id <= 10000; DELETE FROM item WHERE id > 65000");
            sinks.forEach(sink -> execute(source, sink, "run", "--until", "now"));
            execute(source, sinks.get(0), "verify");
            execute(source, sinks.get(0), "status");
        } finally {
            Folders.delete(folder);
        }
        ShutdownSignal.exit(Main.DONE);
    }

    private static void execute(DemoDatabase source, List<String> sink, String... command) {
        Stream<String> words = Stream.of(List.of(command), List.of("--from", source.uri()), sink)
                .flatMap(List::stream);
        var unused = Main.execute(words.toArray(String[]::new));
    }
}
