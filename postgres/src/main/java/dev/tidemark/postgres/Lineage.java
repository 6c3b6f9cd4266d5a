package dev.tidemark.postgres;

import dev.tidemark.failure.Failure;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import java.util.Map;

/**
 * Whose log a server has.
 *
 * @param system the identifier that a cluster shares with its standbys
 */
record Lineage(String system, Timelines timelines) {
    private static final String NO_FILE = "58P01";

    static Lineage of(Sql log) {
        Map.Entry<String, String> identity = log.query(
                        "IDENTIFY_SYSTEM", row -> Map.entry(row.getString(1), row.getString(2)))
                .get(0);
        String history = identity.getValue().equals("1") ? "" : history(log, identity.getValue());
        return new Lineage(identity.getKey(), Timelines.of(Long.parseLong(identity.getValue()), history));
    }

    /** Opens another replication connection, which must reach the same log. */
    Sql connect(PostgresUri uri) {
        Sql log = Sql.connectForLog(uri);
        try {
            if (!equals(of(log))) {
                throw Failure.passing("Another server has taken over as " + uri + ".", "Run again.");
            }
            return log;
        } catch (Failure failure) {
            log.abort();
            throw failure;
        }
    }

    /** A restore may have left the file out. */
    private static String history(Sql log, String timeline) {
        try {
            return log.query("TIMELINE_HISTORY " + timeline, row -> row.getString(2))
                    .get(0);
        } catch (Failure failure) {
            if (!ServerError.is(failure, NO_FILE)) {
                throw failure;
            }
            return "";
        }
    }
}
