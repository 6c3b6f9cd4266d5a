package dev.tidemark.mysql.log;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.github.shyiko.mysql.binlog.GtidSet;
import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.wire.Sql;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The end of a transaction in the log. Its text is {@code gtid:} and all transactions up to there, or else
 * {@code file:offset}, followed by {@code @} and the time at which the file was made once that is known.
 */
public final class Position {
    private static final String GTID = "gtid:";
    private static final Pattern IN_FILE = Pattern.compile("(.*):(\\d+)(?:@(\\d+))?");

    private final @Nullable GtidSet executed;
    /** MariaDB's last transaction in each domain. */
    private final @Nullable Map<Long, MariaGtid> domains;

    private Spot spot;

    /** A place in a file, which was made at some second, or at 0 if that is not known. */
    public record Spot(String file, long created, long offset) {
        /** A number that grows along the log. */
        public long place() {
            long number = Long.parseLong(file, file.lastIndexOf('.') + 1, file.length(), 10);
            return ((number << 40) & Long.MAX_VALUE) | offset;
        }

        /** Where the log ends now. Its last transactions may not be visible yet. */
        public static Spot end(Sql sql) {
            List<String> status = status(sql);
            return new Spot(status.get(0), 0, Long.parseLong(status.get(1)));
        }

        /** The file and offset of the log's end, then the databases that it is limited to and those that it leaves out. */
        public static List<String> status(Sql sql) {
            boolean renamed = !sql.server().maria() && sql.server().version() >= 80200;
            return sql.query(renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS").stream()
                    .findFirst()
                    .orElseThrow(
                            () -> Failure.fatal("The source keeps no binlog.", "Start the server with --log-bin."));
        }

        @Override
        public String toString() {
            return file + ":" + offset;
        }
    }

    record MariaGtid(long domain, long server, long number) {
        @Override
        public String toString() {
            return domain + "-" + server + "-" + Long.toUnsignedString(number);
        }
    }

    public Position(String text, boolean maria) {

        String set = text.startsWith(GTID) ? text.substring(GTID.length()) : null;
        executed = set == null || maria ? null : new GtidSet(set);
        domains = set == null || !maria ? null : new TreeMap<>();
        Matcher inFile = IN_FILE.matcher(text);
        spot = set == null && inFile.matches()
                ? new Spot(
                        inFile.group(1),
                        Long.parseLong(Objects.toString(inFile.group(3), "0")),
                        Long.parseLong(inFile.group(2)))
                : new Spot("", 0, 0);
        if (set != null && maria) {
            Pattern.compile("(\\d+)-(\\d+)-(\\d+)")
                    .matcher(set)
                    .results()
                    .forEach(gtid -> add(new MariaGtid(
                            Long.parseLong(gtid.group(1)),
                            Long.parseLong(gtid.group(2)),
                            Long.parseUnsignedLong(gtid.group(3)))));
        }
    }

    /** The position after the server's last transaction, by GTID where it has them. */
    public static String current(Sql sql) {
        if (sql.server().maria()) {
            return GTID + sql.value("SELECT @@global.gtid_binlog_pos");
        }
        return sql.holds("@@gtid_mode = 'ON'")
                ? GTID + sql.value("SELECT @@global.gtid_executed").replace("\n", "")
                : Spot.end(sql).toString();
    }

    public boolean byGtid() {
        return executed != null || domains != null;
    }

    /** The transactions so far, as the server spells them. */
    public String gtids() {
        return domains != null
                ? domains.values().stream().map(MariaGtid::toString).collect(joining(","))
                : String.valueOf(executed);
    }

    GtidSet executed() {
        return requireNonNull(executed);
    }

    Spot spot() {
        return spot;
    }

    void moveTo(Spot other) {
        spot = other;
    }

    /** Takes in a transaction's id, of either kind. */
    void add(@Nullable Object gtid) {
        if (domains != null && gtid instanceof MariaGtid last) {
            domains.put(last.domain(), last);
        } else if (executed != null && gtid != null) {
            executed.addGtid(gtid);
        }
    }

    @Override
    public String toString() {
        return byGtid() ? GTID + gtids() : spot + (spot.created() == 0 ? "" : "@" + spot.created());
    }
}
