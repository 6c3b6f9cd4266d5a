package dev.tidemark.iceberg;

import static java.util.Objects.requireNonNull;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.failure.SecretRedactor;
import dev.tidemark.spi.schema.TableName;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SessionCatalog;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.apache.iceberg.rest.RESTUtil;
import org.jspecify.annotations.Nullable;

/** A REST or JDBC catalog, through the library's clients. The tables' files stay in the warehouse, and are reached with its credentials. */
final class ServerCatalog implements LakeCatalog {
    private static final SessionCatalog.SessionContext SESSION = SessionCatalog.SessionContext.createEmpty();
    private static final Map<String, String> TIMEOUTS = Map.of(
            "rest.client.connection-timeout-ms",
            "15000",
            "rest.client.socket-timeout-ms",
            "60000",
            "rest.client.max-retries",
            "2");

    private final String address;
    private final Map<String, String> properties;
    private final Warehouse warehouse;
    private @Nullable Client client;

    /** {@code transaction} throws an {@link UnsupportedOperationException} if there are none. */
    private record Client(
            Catalog tables,
            Consumer<Namespace> provide,
            Consumer<List<TableCommit>> transaction,
            Closeable connections) {}

    ServerCatalog(String address, Map<String, String> properties, Warehouse warehouse) {
        this.address = address;
        this.properties = properties;
        this.warehouse = warehouse;
    }

    private synchronized Client client() {
        if (client == null) {
            Map<String, String> all = new HashMap<>(
                    address.startsWith("jdbc:") ? Map.of("warehouse", warehouse.store.address()) : TIMEOUTS);
            all.putAll(properties);
            all.put("uri", address);
            String name = all.getOrDefault("name", "tidemark");
            client = address.startsWith("jdbc:") ? jdbc(name, all) : rest(name, all);
        }
        return client;
    }

    /** Its namespaces exist by their tables. */
    private Client jdbc(String name, Map<String, String> all) {
        JdbcCatalog catalog = new JdbcCatalog(given -> warehouse, null, true);
        catalog.initialize(name, all);
        return new Client(
                catalog,
                namespace -> {},
                commits -> {
                    throw new UnsupportedOperationException();
                },
                catalog);
    }

    private Client rest(String name, Map<String, String> all) {
        RESTSessionCatalog catalog = new RESTSessionCatalog(
                given -> HTTPClient.builder(given)
                        .uri(given.get("uri"))
                        .withHeaders(RESTUtil.configHeaders(given))
                        .build(),
                (session, given) -> warehouse);
        catalog.initialize(name, all);
        Consumer<Namespace> provide = namespace -> {
            synchronized (catalog) {
                if (!catalog.namespaceExists(SESSION, namespace)) {
                    catalog.createNamespace(SESSION, namespace);
                }
            }
        };
        return new Client(
                catalog.asCatalog(SESSION), provide, commits -> catalog.commitTransaction(SESSION, commits), catalog);
    }

    private static TableIdentifier identifier(TableName name) {
        return TableIdentifier.of(Namespace.of(name.schema()), name.table());
    }

    @Override
    public LakeTableOperations table(TableName name) {
        return new Operations(name);
    }

    @Override
    public boolean commitTogether(Map<TableName, UncommittedOperations> changes) {
        try {
            client().transaction
                    .accept(changes.entrySet().stream()
                            .map(change -> TableCommit.create(
                                    identifier(change.getKey()),
                                    requireNonNull(change.getValue().base),
                                    change.getValue().current()))
                            .toList());
            return true;
        } catch (UnsupportedOperationException | NoSuchTableException hasNone) {
            // A server that lists no endpoints may answer that it does not find this one.
            return false;
        }
    }

    @Override
    public void probe() {
        var unused = table(new TableName("public", "tidemark_probe")).refresh();
    }

    @Override
    public Failure explain(RuntimeException thrown) {
        Throwable cause = Failure.root(thrown, SQLException.class);
        String said = SecretRedactor.hideForeign(Failure.firstLine(cause));
        String state = cause instanceof SQLException sql ? String.valueOf(sql.getSQLState()) : "";
        if (thrown instanceof NotAuthorizedException
                || thrown instanceof ForbiddenException
                || state.matches("28.*|42501")) {
            return Failure.input(
                    "The catalog " + address + " refuses access.",
                    "Check catalog.token, catalog.credential, or catalog.jdbc.user and catalog.jdbc.password, and their rights to create and change tables.");
        } else if (thrown instanceof BadRequestException || (!state.isEmpty() && !state.matches("(08|53|57).*"))) {
            return Failure.input(
                    "The catalog " + address + " refuses a request: " + said,
                    "Check the URI's catalog parameters. Nothing is lost.");
        }
        return thrown instanceof RESTException || thrown instanceof CommitStateUnknownException || !state.isEmpty()
                ? Failure.passing(
                        "Cannot use the catalog " + address + ": " + said,
                        "Check that it is running. Nothing is lost while it is away.")
                : LakeCatalog.super.explain(thrown);
    }

    @Override
    public synchronized void close() {
        try {
            if (client != null) {
                client.connections.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Operations implements LakeTableOperations {
        private final TableName name;
        private @Nullable TableOperations loaded;
        private String location;
        private boolean exists;

        Operations(TableName name) {
            this.name = name;
            this.location = warehouse.location(name);
        }

        @Override
        public @Nullable TableMetadata current() {
            return exists ? requireNonNull(loaded).current() : null;
        }

        @Override
        public @Nullable TableMetadata refresh() {
            try {
                // A name that is no table's may be taken for one of another's metadata tables.
                loaded = client().tables.loadTable(identifier(name)) instanceof BaseTable table
                        ? table.operations()
                        : null;
            } catch (NoSuchTableException | NoSuchNamespaceException e) {
                loaded = null;
            }
            exists = loaded != null;
            return exists ? placed(requireNonNull(current())) : null;
        }

        @Override
        public TableMetadata create(Schema schema, Map<String, String> settings) {
            client().provide.accept(identifier(name).namespace());
            BaseTransaction creation = (BaseTransaction) client().tables
                    .buildTable(identifier(name), schema)
                    .withLocation(warehouse.location(name))
                    .withProperties(settings)
                    .createTransaction();
            loaded = creation.underlyingOps();
            return placed(creation.currentMetadata());
        }

        private TableMetadata placed(TableMetadata table) {
            location = table.location().replaceFirst("/$", "");
            if (!warehouse.holds(location)) {
                throw Failure.input(
                        "The catalog keeps the table " + name + " in " + location + ", which is not in the warehouse "
                                + warehouse.store.address() + ".",
                        "Start the pipeline anew with a warehouse that includes that place.");
            }
            return table;
        }

        @Override
        public void commit(@Nullable TableMetadata base, TableMetadata metadata) {
            requireNonNull(loaded).commit(base, metadata);
            exists = true;
        }

        @Override
        public FileIO io() {
            return warehouse;
        }

        @Override
        public String metadataFileLocation(String file) {
            return location + "/metadata/" + file;
        }

        @Override
        public LocationProvider locationProvider() {
            return LocationProviders.locationsFor(location, Map.of());
        }
    }
}
