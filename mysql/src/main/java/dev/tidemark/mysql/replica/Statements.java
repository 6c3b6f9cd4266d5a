package dev.tidemark.mysql.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.apply.Rejection;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Bytes;
import java.util.List;

/** Statements that are written straight into a packet. The server runs each while the next is being written. */
final class Statements {
    final Bytes text = new Bytes(1 << 12);
    private final Site site;
    private boolean awaited;
    private int allowedWarnings;
    private long rows;
    private long duplicates;

    Statements(Site site) {
        this.site = site;
        text.add(Sql.QUERY);
    }

    void add(String sql) {
        text.add(sql.getBytes(UTF_8));
    }

    /** Sends what has been written. More warnings than allowed mean that the server has altered a value. */
    void send(int warnings) {
        await();
        if (text.size() > site.largestPacket) {
            throw new Rejection("is larger than the target's max_allowed_packet, which must be raised.");
        }
        site.sql.wire().send(text.array(), text.size());
        text.truncate(1);
        awaited = true;
        allowedWarnings = warnings;
    }

    /** Waits for the statement that was sent last. */
    void await() {
        if (awaited) {
            awaited = false;
            Sql.Outcome outcome = site.sql.outcome();
            rows += outcome.rows();
            duplicates += outcome.duplicates();
            if (outcome.warnings() > allowedWarnings) {
                refuseAlteredValues();
            }
        }
    }

    /** What the server says of its own binlog does not concern the values. */
    private void refuseAlteredValues() {
        List<String> warnings = site.sql.query("SHOW WARNINGS").stream()
                .filter(row -> !row.get(1).equals("1592"))
                .map(row -> row.get(2))
                .toList();
        if (warnings.size() > allowedWarnings) {
            throw new Rejection("would be altered by the target: " + warnings.get(allowedWarnings) + ".");
        }
    }

    /** What all statements have done together. */
    Sql.Outcome total() {
        await();
        return new Sql.Outcome(rows, duplicates, 0);
    }
}
