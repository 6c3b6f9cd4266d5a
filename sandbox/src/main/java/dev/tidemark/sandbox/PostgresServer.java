package dev.tidemark.sandbox;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A real PostgreSQL server on loopback, ready for logical decoding, whose data is deleted when it closes. */
public final class PostgresServer implements Closeable {
    private final Path folder;
    private final Map<String, String> settings = new HashMap<>(Map.of(
            "listen_addresses", "127.0.0.1",
            "wal_level", "logical",
            "synchronous_commit", "on",
            "max_replication_slots", "64",
            "max_wal_senders", "64"));
    private EmbeddedPostgres server;

    /** Starts a server with the given settings on top of the defaults. */
    public PostgresServer(Map<String, String> overrides) {
        this(overrides, data -> {});
    }

    private PostgresServer(Map<String, String> overrides, Seeding seeding) {
        try {
            folder = Files.createTempDirectory("tidemark-pg");
            settings.put("unix_socket_directories", folder.toString());
            settings.putAll(overrides);
            seeding.fill(dataFolder());
            server = start(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private interface Seeding {
        void fill(Path data) throws IOException;
    }

    /** Starts a standby that follows this server through a slot, and keeps its failover slots. This one is stopped for the copy. */
    public PostgresServer standby(String slot) throws IOException, SQLException {
        execute("postgres", "SELECT pg_create_physical_replication_slot('" + slot + "', true)");
        int port = port();
        return new PostgresServer(Map.of(), data -> {
            server.close();
            try (Stream<Path> files = Files.walk(dataFolder())) {
                for (Path file : files.toList()) {
                    if (!dataFolder().relativize(file).toString().startsWith("pg_replslot/")) {
                        Files.copy(
                                file, data.resolve(dataFolder().relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
                    }
                }
            }
            server = start(port);
            Files.createFile(data.resolve("standby.signal"));
            Files.writeString(data.resolve("postgresql.auto.conf"), """
                    primary_conninfo = 'host=127.0.0.1 port=%s user=postgres dbname=postgres'
                    primary_slot_name = '%s'
                    hot_standby_feedback = on
                    sync_replication_slots = on
                    """.formatted(port, slot));
        });
    }

    private EmbeddedPostgres start(int port) throws IOException {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setPort(port)
                .setDataDirectory(dataFolder())
                .setCleanDataDirectory(false)
                .setRegisterShutdownHook(false)
                .setOverrideWorkingDirectory(binariesFolder().toFile())
                .setLocaleConfig("locale", "C")
                .setPGStartupWait(Duration.ofMinutes(1));
        settings.forEach(builder::setServerConfig);
        return builder.start();
    }

    /** Binaries are unpacked once per user: another user's copy would not be writable. */
    private static Path binariesFolder() {
        return Path.of(System.getProperty("java.io.tmpdir"), "tidemark-binaries-" + System.getProperty("user.name"));
    }

    public int port() {
        return server.getPort();
    }

    public Path dataFolder() {
        return folder.resolve("data");
    }

    public Path socketFolder() {
        return folder;
    }

    /** The URI of a database, for the superuser. */
    public String uri(String database) {
        return "postgres://postgres@127.0.0.1:" + port() + "/" + database;
    }

    public Connection connect(String database) throws SQLException {
        return DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + port() + "/" + database, "postgres", "");
    }

    /** Runs each statement in a transaction of its own, as the superuser. */
    public void execute(String database, String... statements) throws SQLException {
        try (Connection connection = connect(database);
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** Stops the server and starts it again on the same port, with the same data. */
    public void restart() throws IOException {
        int port = port();
        server.close();
        server = start(port);
    }

    /** Kills one of the server's processes, so that all are ended and it recovers from its log, and waits for that. */
    public void crash() throws IOException {
        try (Connection victim = connect("postgres");
                Statement statement = victim.createStatement();
                ResultSet process = statement.executeQuery(
                        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")) {
            process.next();
            ProcessHandle.of(process.getLong(1)).ifPresent(ProcessHandle::destroyForcibly);
            while (victim.isValid(0)) {
                LockSupport.parkNanos(1_000_000);
            }
        } catch (SQLException e) {
            throw new IOException(e);
        }
        while (!admits()) {
            LockSupport.parkNanos(20_000_000);
        }
    }

    private boolean admits() {
        try (Connection connection = connect("postgres")) {
            return connection.isValid(0);
        } catch (SQLException recovering) {
            return false;
        }
    }

    /** Stops it, and keeps its data until it is closed. */
    public void stop() throws IOException {
        server.close();
    }

    @Override
    public void close() throws IOException {
        server.close();
        Folders.delete(folder);
    }
}
