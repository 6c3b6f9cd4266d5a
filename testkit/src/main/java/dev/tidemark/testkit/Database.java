package dev.tidemark.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.sandbox.PostgresServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A new database on a test server, worked on as the superuser. Closing it drops it, with its replication slots. */
public final class Database implements AutoCloseable {
    private static final AtomicInteger COUNT = new AtomicInteger();

    private final PostgresServer server;
    private final String name = "db" + COUNT.incrementAndGet();
    private final List<Client> clients = new CopyOnWriteArrayList<>();

    public Database(PostgresServer server) {
        this(server, "");
    }

    /** {@code options} follow {@code CREATE DATABASE} and the name. */
    public Database(PostgresServer server, String options) {
        this.server = server;
        try (Client admin = new Client(server, "postgres")) {
            admin.execute("CREATE DATABASE " + name + " " + options);
        }
    }

    public String name() {
        return name;
    }

    public String uri() {
        return server.uri(name);
    }

    /** The URI for another role; {@code userInfo} may hold its password. */
    public String uriAs(String userInfo) {
        return uri().replace("postgres@", userInfo + "@");
    }

    /** A connection of the test's own, which ends with the database at the latest. */
    public Client connect() {
        Client client = new Client(server, name);
        clients.add(client);
        return client;
    }

    /** Runs each statement in a transaction of its own. */
    public void execute(String... statements) {
        try (Client client = new Client(server, name)) {
            client.execute(statements);
        }
    }

    /** The first column of each row. */
    public List<String> values(String query) {
        try (Client client = new Client(server, name)) {
            return client.values(query);
        }
    }

    public String value(String query) {
        return values(query).get(0);
    }

    public boolean holds(String condition) {
        return "t".equals(value("SELECT " + condition));
    }

    public void await(String condition) {
        try (Client client = new Client(server, name)) {
            Await.until(condition, () -> client.values("SELECT " + condition).equals(List.of("t")));
        }
    }

    /** A table's rows as the server writes them in JSON. */
    public List<JsonNode> rows(String table) {
        return values("SELECT to_json(whole) FROM " + table + " whole").stream()
                .map(FeedReplay::json)
                .toList();
    }

    @Override
    public void close() {
        clients.forEach(Client::close);
        try (Client admin = new Client(server, "postgres")) {
            String holders =
                    "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE active AND database = '"
                            + name + "'";
            Await.until(
                    "the slots of " + name + " are free",
                    () -> admin.values(holders).isEmpty());
            admin.execute("DROP DATABASE " + name + " WITH (FORCE)");
        }
    }
}
