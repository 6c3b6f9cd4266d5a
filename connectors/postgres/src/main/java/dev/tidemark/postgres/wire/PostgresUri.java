package dev.tidemark.postgres.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.spi.config.DatabaseUri;
import dev.tidemark.spi.config.FailoverHosts;
import dev.tidemark.spi.failure.Failure;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.postgresql.jdbcurlresolver.PgPassParser;

/** A connection URI as libpq reads it, completed from the {@code PG*} variables. No error quotes any of it. */
public final class PostgresUri {
    private static final String FORM = "Write postgres://user:password@host:5432/database.";

    /** Parameters that the driver takes over, by the name that it gives them. */
    private static final Map<String, String> DRIVER_NAMES = Map.ofEntries(
            Map.entry("user", "user"),
            Map.entry("password", "password"),
            Map.entry("application_name", "ApplicationName"),
            Map.entry("connect_timeout", "connectTimeout"),
            Map.entry("options", "options"),
            Map.entry("sslmode", "sslmode"),
            Map.entry("sslrootcert", "sslrootcert"),
            Map.entry("sslcert", "sslcert"),
            Map.entry("sslkey", "sslkey"),
            Map.entry("sslpassword", "sslpassword"),
            Map.entry("sslnegotiation", "sslNegotiation"),
            Map.entry("channel_binding", "channelBinding"),
            Map.entry("require_auth", "requireAuth"),
            Map.entry("krbsrvname", "kerberosServerName"));

    private static final List<String> OWN = List.of("host", "hostaddr", "port", "dbname", "passfile", "ssl");

    /** Parameters about matters that Tidemark settles itself. */
    private static final List<String> IGNORED = List.of(
            "client_encoding",
            "fallback_application_name",
            "gssencmode",
            "keepalives",
            "keepalives_count",
            "keepalives_idle",
            "keepalives_interval",
            "replication",
            "sslcompression",
            "sslsni",
            "target_session_attrs",
            "tcp_user_timeout");

    private static final Map<String, String> ODD_VARIABLES =
            Map.of("dbname", "PGDATABASE", "application_name", "PGAPPNAME");

    private final Map<String, String> values = new HashMap<>();
    private final FailoverHosts hosts;
    private final String user;
    private final String database;

    public PostgresUri(String uri, Map<String, String> environment) {
        this(parts(uri, environment));
    }

    private static Map<String, String> parts(String uri, Map<String, String> environment) {
        List<String> used =
                Stream.concat(DRIVER_NAMES.keySet().stream(), OWN.stream()).toList();
        List<String> known = Stream.of(used, IGNORED, List.of(DatabaseUri.PRIMARY))
                .flatMap(List::stream)
                .toList();
        Map<String, String> parts =
                new HashMap<>(DatabaseUri.parts(uri.substring(uri.indexOf("://") + 3), "PostgreSQL", FORM, known));
        for (String name : used) {
            String usual = "PG" + name.replace("_", "").toUpperCase(Locale.ROOT);
            String value = environment.get(ODD_VARIABLES.getOrDefault(name, usual));
            if (value != null && !value.isEmpty()) {
                parts.putIfAbsent(name, value);
            }
        }
        return parts;
    }

    private PostgresUri(Map<String, String> parts) {
        values.putAll(parts);
        String ports = values.getOrDefault("port", "5432");
        String names = values.getOrDefault("host", values.getOrDefault("hostaddr", defaultHost(ports)));
        hosts = FailoverHosts.of(names, ports, 5432, "PostgreSQL", FORM);
        user = values.computeIfAbsent("user", name -> System.getProperty("user.name"));
        database = values.getOrDefault("dbname", user);
        if (!hosts.all().stream()
                .allMatch(host -> isUnixSocket(host) || host.name().matches("[\\w.:%\\[\\]-]+"))) {
            throw Failure.input("The PostgreSQL URI's host cannot be read.", FORM);
        }
    }

    private static String defaultHost(String port) {
        return Stream.of("/var/run/postgresql", "/tmp")
                .filter(folder -> port.matches("\\d+") && Files.exists(Path.of(folder, ".s.PGSQL." + port)))
                .findFirst()
                .orElse("localhost");
    }

    /** The same database on the server that this one is a standby of, if the URI names that. */
    public Optional<PostgresUri> primary() {
        return DatabaseUri.atPrimary(values, "PostgreSQL", FORM).map(PostgresUri::new);
    }

    public FailoverHosts hosts() {
        return hosts;
    }

    private static boolean isUnixSocket(FailoverHosts.Host host) {
        return host.name().startsWith("/");
    }

    private static String machine(FailoverHosts.Host host) {
        return isUnixSocket(host) ? "localhost" : host.name();
    }

    String jdbcUrl(FailoverHosts.Host host) {
        String name = machine(host);
        return "jdbc:postgresql://" + (name.contains(":") && !name.startsWith("[") ? "[" + name + "]" : name) + ":"
                + host.port() + "/" + URLEncoder.encode(database, UTF_8);
    }

    Properties properties(FailoverHosts.Host host) {
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", "tidemark");
        if ("true".equals(values.get("ssl"))) {
            properties.setProperty("sslmode", "require");
        }
        DRIVER_NAMES.forEach((name, driverName) -> {
            if (values.containsKey(name)) {
                properties.setProperty(driverName, values.get(name));
            }
        });
        if ("system".equals(values.get("sslrootcert"))) {
            properties.setProperty("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
            properties.putIfAbsent("sslmode", "verify-full");
        }
        if (isUnixSocket(host)) {
            properties.setProperty("socketFactory", "org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg");
            properties.setProperty("socketFactoryArg", host.name() + "/.s.PGSQL." + host.port());
            properties.setProperty("sslmode", "disable");
        }
        if (!values.containsKey("password")) {
            storedPassword(host).ifPresent(password -> properties.setProperty("password", password));
        }
        return properties;
    }

    /** The driver takes the password file's name from a system property. */
    private Optional<String> storedPassword(FailoverHosts.Host host) {
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        synchronized (PostgresUri.class) {
            System.setProperty("org.postgresql.pgpassfile", values.getOrDefault("passfile", home + "/.pgpass"));
            return Optional.ofNullable(
                    PgPassParser.getPassword(machine(host), Integer.toString(host.port()), database, user));
        }
    }

    public String database() {
        return database;
    }

    /** Without the password and the parameters. */
    @Override
    public String toString() {
        return "postgres://" + user + "@" + hosts + "/" + database;
    }
}
