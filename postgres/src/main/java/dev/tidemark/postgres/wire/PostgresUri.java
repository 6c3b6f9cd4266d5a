package dev.tidemark.postgres.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.ServerUri;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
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
    private final String host;
    private final int port;
    private final String user;
    private final String database;

    public PostgresUri(String uri, Map<String, String> environment) {
        values.putAll(ServerUri.parts(
                uri.substring(uri.indexOf("://") + 3),
                "PostgreSQL",
                FORM,
                Stream.of(DRIVER_NAMES.keySet(), OWN, IGNORED)
                        .flatMap(Collection::stream)
                        .toList()));
        for (String name :
                Stream.concat(DRIVER_NAMES.keySet().stream(), OWN.stream()).toList()) {
            String variable = ODD_VARIABLES.getOrDefault(
                    name, "PG" + name.replace("_", "").toUpperCase(Locale.ROOT));
            String value = environment.get(variable);
            if (value != null && !value.isEmpty()) {
                values.putIfAbsent(name, value);
            }
        }
        String portText = values.getOrDefault("port", "5432");
        port = portText.matches("\\d{1,5}") ? Integer.parseInt(portText) : 0;
        if (port < 1 || port > 65_535) {
            throw Failure.input("The PostgreSQL URI's port is not a number from 1 to 65535.", FORM);
        }
        host = values.getOrDefault("host", values.getOrDefault("hostaddr", defaultHost(port)));
        user = values.computeIfAbsent("user", name -> System.getProperty("user.name"));
        database = values.getOrDefault("dbname", user);
        if (!host.startsWith("/") && !host.matches("[\\w.:%\\[\\]-]+")) {
            throw Failure.input("The PostgreSQL URI does not name one host.", FORM);
        }
    }

    private static String defaultHost(int port) {
        return Stream.of("/var/run/postgresql", "/tmp")
                .filter(folder -> Files.exists(Path.of(folder, ".s.PGSQL." + port)))
                .findFirst()
                .orElse("localhost");
    }

    boolean usesUnixSocket() {
        return host.startsWith("/");
    }

    String jdbcUrl() {
        String name =
                usesUnixSocket() ? "localhost" : host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
        return "jdbc:postgresql://" + name + ":" + port + "/" + URLEncoder.encode(database, UTF_8);
    }

    Properties properties() {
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
        if (usesUnixSocket()) {
            properties.setProperty("socketFactory", "org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg");
            properties.setProperty("socketFactoryArg", host + "/.s.PGSQL." + port);
            properties.setProperty("sslmode", "disable");
        }
        if (!values.containsKey("password")) {
            storedPassword().ifPresent(password -> properties.setProperty("password", password));
        }
        return properties;
    }

    /** The driver takes the password file's name from a system property. */
    private Optional<String> storedPassword() {
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        synchronized (PostgresUri.class) {
            System.setProperty("org.postgresql.pgpassfile", values.getOrDefault("passfile", home + "/.pgpass"));
            String name = usesUnixSocket() ? "localhost" : host;
            return Optional.ofNullable(PgPassParser.getPassword(name, Integer.toString(port), database, user));
        }
    }

    public String database() {
        return database;
    }

    /** Without the password and the parameters. */
    @Override
    public String toString() {
        return "postgres://" + user + "@" + host.replace("/", "%2F") + ":" + port + "/" + database;
    }
}
