package dev.tidemark.mysql.value;

import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.row.Bytes;

/** Turns text in one of the server's character sets into UTF-8. */
public interface Transcoder {
    Transcoder NONE = (data, from, length, out) -> out.add(data, from, length);

    /** Fails with {@link Unreadable} at a character that Unicode lacks. */
    void add(byte[] data, int from, int length, Bytes out);

    default String read(Cursor in, long length) {
        Bytes text = new Bytes((int) length);
        add(in.data, in.skip(length), (int) length, text);
        return text.toString();
    }
}
