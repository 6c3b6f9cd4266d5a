package dev.tidemark.format;

import dev.tidemark.spi.row.ByteBuilder;

/** Turns what a {@link ChangeEncoder} has written into what is stored. One thread uses it at a time. */
public interface DataFileWriter {
    /** Takes whole changes. It may overwrite the piece, and keeps no part of it. */
    void add(ByteBuilder piece);

    default void finish() {}

    /** How many bytes it has yet to write. */
    default long held() {
        return 0;
    }
}
