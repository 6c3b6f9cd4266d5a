package dev.tidemark.postgres;

import dev.tidemark.failure.Failure;
import dev.tidemark.postgres.wire.Lsn;
import dev.tidemark.postgres.wire.ServerError;
import dev.tidemark.postgres.wire.Sql;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Whose log a server has.
 *
 * @param system the identifier that a cluster shares with its standbys
 * @param forks where it, or a server before it, was promoted or restored. From there on its log is not its old primary's
 */
record Lineage(String system, List<String> forks) {
    private static final String NO_FILE = "58P01";

    static Lineage of(Sql log) {
        Map.Entry<String, String> identity = log.query(
                        "IDENTIFY_SYSTEM", row -> Map.entry(row.getString(1), row.getString(2)))
                .get(0);
        String history = identity.getValue().equals("1") ? "" : history(log, identity.getValue());
        return new Lineage(
                identity.getKey(),
                history.lines()
                        .filter(line -> line.matches("\\d+\\s+\\p{XDigit}+/\\p{XDigit}+.*"))
                        .map(line -> line.split("\\s+", 3)[1])
                        .toList());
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

    /**
     * The fork that a lane has passed in another server's log. One that passes it in this log soon confirms that to its slot, and a
     * slot that was synchronized from the old primary never lies beyond it.
     */
    Optional<String> forkBetween(String confirmed, String position) {
        return forks.stream()
                .filter(fork -> Lsn.parse(confirmed) <= Lsn.parse(fork) && Lsn.parse(fork) < Lsn.parse(position))
                .findFirst();
    }
}
