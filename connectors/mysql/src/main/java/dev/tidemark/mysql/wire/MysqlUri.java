package dev.tidemark.mysql.wire;

import dev.tidemark.spi.config.DatabaseUri;
import dev.tidemark.spi.config.FailoverHosts;
import dev.tidemark.spi.failure.Failure;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A {@code mysql://} or {@code mariadb://} URI. */
public final class MysqlUri {
    private static final String FORM =
            "Write mysql://user:password@host:3306/database, or leave the database out for all.";
    private static final List<String> PARAMETERS = List.of(
            "user",
            "password",
            "ssl-mode",
            "sslmode",
            "sslMode",
            "ssl-ca",
            "ssl-cert",
            "ssl-key",
            "connect-timeout",
            DatabaseUri.PRIMARY);

    private final Map<String, String> values;
    final FailoverHosts hosts;
    final int connectMillis;
    final MysqlTlsSettings tls;

    public MysqlUri(String uri, Map<String, String> environment) {
        this(DatabaseUri.parts(uri.substring(uri.indexOf("//") + 2), "MySQL", FORM, PARAMETERS));
        values.putIfAbsent("password", environment.getOrDefault("MYSQL_PWD", ""));
    }

    private MysqlUri(Map<String, String> values) {
        this.values = values;
        hosts = FailoverHosts.of(
                values.getOrDefault("host", "localhost"), values.getOrDefault("port", ""), 3306, "MySQL", FORM);
        String seconds = values.getOrDefault("connect-timeout", "10");
        if (!seconds.matches("[1-9]\\d{0,4}") || Integer.parseInt(seconds) > 65535) {
            throw Failure.input("The MySQL URI's connect-timeout is not a number from 1 to 65535.", FORM);
        }
        connectMillis = 1000 * Integer.parseInt(seconds);
        String mode = Stream.of("ssl-mode", "sslmode", "sslMode")
                .flatMap(name -> Stream.ofNullable(values.get(name)))
                .findFirst()
                .orElse(null);
        tls = new MysqlTlsSettings(mode, values.get("ssl-ca"), values.get("ssl-cert"), values.get("ssl-key"));
    }

    /** The server that takes the writes, if this names a replica of it. */
    public Optional<MysqlUri> primary() {
        return DatabaseUri.atPrimary(values, "MySQL", FORM).map(MysqlUri::new);
    }

    String user() {
        return values.getOrDefault("user", System.getProperty("user.name"));
    }

    String password() {
        return values.getOrDefault("password", "");
    }

    public Optional<String> database() {
        return Optional.ofNullable(values.get("dbname"));
    }

    /** Without the password and the parameters. */
    @Override
    public String toString() {
        return "mysql://" + user() + "@" + hosts
                + database().map(name -> "/" + name).orElse("");
    }
}
