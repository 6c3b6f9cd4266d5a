package dev.tidemark.bench;

import dev.tidemark.sandbox.Folders;
import dev.tidemark.sandbox.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/** One workload into a feed, and rounds in which each program gets its turn at it. */
final class FeedTrial {

    private static final String DEBEZIUM = "Debezium";
    private static final String RECVLOGICAL = "pg_recvlogical";

    private final PostgresServer server;
    private final Rig rig;
    private final Workload workload;
    private final int records;
    private final Path folder;
    private final String database;

    FeedTrial(Rig rig, Workload workload, int records) {
        this.server = rig.source();
        this.rig = rig;
        this.workload = workload;
        this.records = records;
        this.folder = rig.folder();
        this.database = workload.name().toLowerCase(Locale.ROOT);
    }

    Results run(int rounds) throws SQLException, IOException, InterruptedException {
        String end = prepare(rounds);
        Expected expected;
        try (Connection connection = server.connect(database)) {
            var unused = Rig.value(connection, "SELECT set_config('TimeZone', 'UTC', false)");
            expected = new Expected(connection, workload.rowsAsJson(), records);
        }
        Results results = new Results(workload.label());
        for (int round = 0; round < rounds; round++) {
            results.add(Rig.TIDEMARK, tidemark(round));
            expected.checkFeed(feed(round));
            Folders.delete(feed(round));
            Path output = rig.debeziumOutput();
            results.add(DEBEZIUM, debezium(round));
            expected.checkDebezium(output);
            Files.delete(output);
            if (!workload.isCopy()) {
                results.add(RECVLOGICAL, recvlogical(round, end));
            }
        }
        server.execute("postgres", "DROP DATABASE " + database + " WITH (FORCE)");
        return results;
    }

    /** Every run gets a slot from before the one backlog. Returns the end of the log. */
    private String prepare(int rounds) throws SQLException, IOException, InterruptedException {
        server.execute("postgres", "CREATE DATABASE " + database);
        server.execute(database, workload.table(records));
        server.execute(database, "CREATE PUBLICATION " + Rig.PEERS_PUBLICATION + " FOR TABLE t", "CHECKPOINT");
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
        return Rig.value(server, database, "SELECT pg_current_wal_flush_lsn()");
    }

    private Path feed(int round) {
        return folder.resolve(database + round);
    }

    private String slot(String peer, int round) {
        return database + "_" + peer.toLowerCase(Locale.ROOT) + round;
    }

    private Measurement tidemark(int round) throws IOException, InterruptedException {
        return rig.measure(
                rig.launcher(),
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

    private Measurement debezium(int round) throws IOException, InterruptedException {
        return rig.debezium(
                records,
                "connector.class=io.debezium.connector.postgresql.PostgresConnector",
                "offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
                "database.port=" + server.port(),
                "database.user=postgres",
                "database.dbname=" + database,
                "plugin.name=pgoutput",
                "slot.name=" + slot(DEBEZIUM, round),
                "publication.name=" + Rig.PEERS_PUBLICATION,
                "publication.autocreate.mode=disabled",
                "snapshot.mode=" + (workload.isCopy() ? "initial" : "no_data"),
                "message.prefix.exclude.list=tidemark");
    }

    /** It stops by itself at the end position, and its output is discarded. */
    private Measurement recvlogical(int round, String end) throws IOException, InterruptedException {
        return rig.measure(
                RECVLOGICAL,
                "--dbname=" + server.uri(database),
                "--slot=" + slot(RECVLOGICAL, round),
                "--start",
                "--no-loop",
                "--endpos=" + end,
                "--fsync-interval=0",
                "--file=/dev/null",
                "--option=proto_version=1",
                "--option=publication_names=" + Rig.PEERS_PUBLICATION);
    }
}
