package dev.tidemark.feed.layout;

import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Stamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes and reads the names in a feed. */
public final class FeedFileNames {
    public static final String OWN_FOLDER = "_tidemark/";
    public static final String STATE_FOLDER = OWN_FOLDER + "state";
    public static final String SCHEMA_FOLDER = OWN_FOLDER + "schemas/";
    public static final String COMPACTED_FOLDER = OWN_FOLDER + "compacted/";

    /** Who writes compactions and exports. Its epoch is the time. */
    public static final String COMPACTOR = "compactor";

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuuMMddHHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final Pattern NAME = Pattern.compile(
            "(\\d{14})(\\d{9})(\\d{10})(?:\\.RESOLVED"
                    + "|-([0-9a-f]{16})-(\\d{1,9})-\\d+-[0-9a-f]{8,}-(.+)-([0-9a-f]{1,7})\\.(?:ndjson|csv|parquet|avro)(?:\\.gz|\\.zst)?)");
    private static final HexFormat HEX = HexFormat.of();

    private FeedFileNames() {}

    /**
     * Who writes a file.
     *
     * @param writer 1 for a lane. Its copy workers have two digits each, so that their names sort by number
     */
    public record Author(long epoch, int node, int writer) {
        public Author(long epoch, int node) {
            this(epoch, node, 1);
        }

        public static Author copyWorker(long epoch, int node, int number) {
            return new Author(epoch, node, 10 + number);
        }

        /** Its part of a name. */
        public String fields() {
            return HEX.toHexDigits(epoch) + "-" + node + "-" + writer;
        }
    }

    /** Without its extension. */
    public static String data(
            PipelineOption.PartitionFormat format, Stamp floor, Author author, int number, OutputTable table) {
        return prefix(format, floor) + "-" + author.fields() + "-" + HEX.toHexDigits(number) + "-"
                + FeedTopicName.of(table.name()) + "-"
                + Integer.toHexString(table.version().number());
    }

    public static String marker(PipelineOption.PartitionFormat format, Stamp resolved) {
        return prefix(format, resolved) + ".RESOLVED";
    }

    public static String schema(int node, String topic, int version) {
        return SCHEMA_FOLDER + tableId(node, topic) + "-" + Integer.toHexString(version) + ".json";
    }

    public static String schema(int node, OutputTable table) {
        return schema(node, FeedTopicName.of(table.name()), table.version().number());
    }

    public static String tableId(int node, String topic) {
        return node + "-" + topic;
    }

    /** The folder of a stamp's day. */
    public static String day(Stamp stamp) {
        return LocalDate.ofInstant(stamp.time(), ZoneOffset.UTC) + "/";
    }

    /** How names begin. */
    public static String digits(Stamp stamp) {
        return TIME.format(stamp.time())
                + String.format(Locale.ROOT, "%09d%010d", stamp.nanos() % 1_000_000_000, stamp.count());
    }

    private static String prefix(PipelineOption.PartitionFormat format, Stamp stamp) {
        String digits = digits(stamp);
        return switch (format) {
            case DAILY -> day(stamp) + digits;
            case HOURLY -> day(stamp) + digits.substring(8, 10) + "/" + digits;
            case FLAT -> digits;
        };
    }

    /** Whose staging area a lane's files go through. */
    public static String owner(int node) {
        return "lane-" + node;
    }

    public static String owner(FeedFile.Data file) {
        return file.isCompacted() || file.isCsv() ? COMPACTOR : owner(file.node());
    }

    /** Empty unless the path is a data file's. */
    public static Optional<FeedFile.Data> data(String path) {
        int name = path.lastIndexOf('/') + 1;
        return parse(path.substring(0, name), path.substring(name))
                .filter(FeedFile.Data.class::isInstance)
                .map(FeedFile.Data.class::cast);
    }

    /** Empty for a file that is no part of a feed. */
    public static Optional<FeedFile> parse(String folder, String name) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            Instant time = TIME.parse(parts.group(1), Instant::from).plusNanos(Integer.parseInt(parts.group(2)));
            Stamp stamp = new Stamp(Stamp.nanosOf(time), Integer.parseInt(parts.group(3)));
            if (parts.group(4) == null) {
                return Optional.of(new FeedFile.Marker(folder + name, stamp));
            }
            long epoch = HexFormat.fromHexDigitsToLong(parts.group(4));
            int node = Integer.parseInt(parts.group(5));
            int version = Integer.parseInt(parts.group(7), 16);
            return Optional.of(new FeedFile.Data(folder + name, stamp, epoch, node, parts.group(6), version));
        } catch (DateTimeParseException | IllegalArgumentException | ArithmeticException e) {
            return Optional.empty();
        }
    }
}
