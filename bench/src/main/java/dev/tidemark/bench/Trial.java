package dev.tidemark.bench;

import dev.tidemark.sandbox.Folders;
import dev.tidemark.sandbox.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** One workload in a database of its own, and rounds in which each program gets its turn at it. */
final class Trial {
    static final String PEERS_PUBLICATION = "peers";
    static final String TIDEMARK = "Tidemark";
    private static final String DEBEZIUM = "Debezium";
    private static final String RECVLOGICAL = "pg_recvlogical";

    private final PostgresServer server;
    private final String launcher;
    private final Workload workload;
    private final int records;
    private final Path folder;
    private final String database;

    Trial(PostgresServer server, String launcher, Workload workload, int records, Path folder) {
        this.server = server;
        this.launcher = launcher;
        this.workload = workload;
        this.records = records;
        this.folder = folder;
        this.database = workload.name().toLowerCase(Locale.ROOT);
    }

    /** Each program's measurements, round by round. */
    Map<String, List<Measurement>> run(int rounds) throws SQLException, IOException, InterruptedException {
        String end = prepare(rounds);
        Expected expected;
        try (Connection connection = server.connect(database)) {
            expected = new Expected(connection, workload, records);
        }
        Map<String, List<Measurement>> results = new LinkedHashMap<>();
        BiConsumer<String, Measurement> note = (program, measurement) -> {
            results.computeIfAbsent(program, name -> new ArrayList<>()).add(measurement);
            System.err.printf(Locale.ROOT, "%s: %s took %.2f s%n", workload.label(), program, measurement.seconds());
        };
        for (int round = 0; round < rounds; round++) {
            note.accept(TIDEMARK, tidemark(round));
            expected.checkFeed(feed(round));
            Folders.delete(feed(round));
            Path output = folder.resolve("debezium.ndjson");
            note.accept(DEBEZIUM, debezium(round, output));
            expected.checkDebezium(output);
            Files.delete(output);
            if (!workload.isCopy()) {
                note.accept(RECVLOGICAL, recvlogical(round, end));
            }
        }
        server.execute("postgres", "DROP DATABASE " + database + " WITH (FORCE)");
        return results;
    }

    /** Every run gets a slot from before the one backlog. Returns the end of the log. */
    private String prepare(int rounds) throws SQLException, IOException, InterruptedException {
        server.execute("postgres", "CREATE DATABASE " + database);
        server.execute(database, workload.table(records));
        server.execute(database, "CREATE PUBLICATION " + PEERS_PUBLICATION + " FOR TABLE t", "CHECKPOINT");
        if (!workload.isCopy()) {
            for (int round = 0; round < rounds; round++) {
                var unused = tidemark(round);
                for (String peer : List.of(DEBEZIUM, RECVLOGICAL)) {
                    server.execute(
                            database,
                            "SELECT pg_create_logical_replication_slot('" + slot(peer, round) + "', 'pgoutput')");
                }
            }
            server.execute(database, workload.backlog(records), "VACUUM ANALYZE t", "CHECKPOINT");
        }
        try (Connection connection = server.connect(database);
                Statement statement = connection.createStatement();
                ResultSet end = statement.executeQuery("SELECT pg_current_wal_flush_lsn()")) {
            end.next();
            return end.getString(1);
        }
    }

    private Path feed(int round) {
        return folder.resolve(database + round);
    }

    private String slot(String peer, int round) {
        return database + "_" + peer.toLowerCase(Locale.ROOT) + round;
    }

    private Measurement tidemark(int round) throws IOException, InterruptedException {
        return measure(
                launcher,
                "run",
                "--from",
                server.uri(database),
                "--to",
                feed(round),
                "--until",
                "now",
                "--initial-scan",
                workload.isCopy() ? "yes" : "no");
    }

    private Measurement debezium(int round, Path output) throws IOException, InterruptedException {
        return measure(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-Xmx2g",
                "-cp",
                System.getProperty("java.class.path"),
                DebeziumPeer.class.getName(),
                server.port(),
                database,
                slot(DEBEZIUM, round),
                workload.isCopy() ? "initial" : "no_data",
                records,
                output);
    }

    /** It stops by itself at the end position, and its output is discarded. */
    private Measurement recvlogical(int round, String end) throws IOException, InterruptedException {
        return measure(
                RECVLOGICAL,
                "--dbname=" + server.uri(database),
                "--slot=" + slot(RECVLOGICAL, round),
                "--start",
                "--no-loop",
                "--endpos=" + end,
                "--fsync-interval=0",
                "--file=/dev/null",
                "--option=proto_version=1",
                "--option=publication_names=" + PEERS_PUBLICATION);
    }

    private Measurement measure(Object... command) throws IOException, InterruptedException {
        return Measurement.of(Stream.of(command).map(Object::toString).toList(), folder.resolve("log"));
    }
}
