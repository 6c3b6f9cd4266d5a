package dev.tidemark.feed.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.spi.schema.ShortHash;
import dev.tidemark.spi.schema.TableName;
import java.net.URLDecoder;
import java.util.HexFormat;
import java.util.Optional;

/** A table's name in a feed. */
public final class FeedTopicName {
    private static final int LONGEST = 150;
    private static final char SHORTENED = '~';

    private FeedTopicName() {}

    /** As a file name holds it. No two tables share one. */
    public static String of(TableName table) {
        return shortened((table.schema().equals("public") ? "" : escape(table.schema()) + ".") + escape(table.table()));
    }

    /** One part of a name, as a folder holds it. */
    public static String of(String name) {
        return shortened(escape(name));
    }

    private static String shortened(String topic) {
        return topic.length() <= LONGEST
                ? topic
                : topic.substring(0, LONGEST - 17) + SHORTENED + ShortHash.of(topic, 16);
    }

    /** The readable name, unless the topic had to be shortened. */
    public static Optional<String> unescape(String topic) {
        if (topic.indexOf(SHORTENED) >= 0) {
            return Optional.empty();
        }
        int dot = topic.indexOf('.');
        String table = URLDecoder.decode(topic.substring(dot + 1), UTF_8);
        String schema = dot < 0 ? "public" : URLDecoder.decode(topic.substring(0, dot), UTF_8);
        return Optional.of(JsonRecordEncoder.nameOf(new TableName(schema, table)));
    }

    private static String escape(String name) {
        StringBuilder escaped = new StringBuilder();
        for (byte b : name.getBytes(UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || b == '_' || b == '-')) {
                escaped.append((char) b);
            } else {
                escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits(b));
            }
        }
        return escaped.toString();
    }
}
