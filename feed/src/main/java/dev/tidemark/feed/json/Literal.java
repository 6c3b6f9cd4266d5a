package dev.tidemark.feed.json;

import dev.tidemark.row.Bytes;

/** One element of an array or field of a composite, with its quotes and escapes removed. */
final class Literal {
    private final Bytes text = new Bytes(64);

    /** Reads up to a separator or a closing bracket outside quotes, and returns where that is. */
    int read(byte[] data, int from, int end, char separator, char closing) {
        text.truncate(0);
        boolean quoted = false;
        int at = from;
        for (; at < end && (quoted || (data[at] != separator && data[at] != closing)); at++) {
            if (data[at] == '\\' || (quoted && data[at] == '"' && data[at + 1] == '"')) {
                text.add(data[++at]);
            } else if (data[at] == '"') {
                quoted = !quoted;
            } else {
                text.add(data[at]);
            }
        }
        return at;
    }

    boolean addTo(Bytes out, JsonValue value) {
        return value.add(text.array(), 0, text.size(), out);
    }
}
