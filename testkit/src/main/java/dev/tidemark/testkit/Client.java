package dev.tidemark.testkit;

import dev.tidemark.sandbox.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One connection to a test server. A statement that fails throws {@link IllegalStateException}. */
public final class Client implements AutoCloseable {
    private final Connection connection;

    Client(PostgresServer server, String database) {
        try {
            connection = server.connect(database);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public void execute(String... statements) {
        for (String sql : statements) {
            var unused = values(sql);
        }
    }

    /** The first column of each row, if the statement gives any. */
    public List<String> values(String sql) {
        List<String> values = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            if (statement.execute(sql)) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    values.add(rows.getString(1));
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e.getMessage() + "\n" + sql, e);
        }
        return values;
    }

    @Override
    public void close() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
