package dev.tidemark.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.spi.row.ByteBuilder;
import org.apache.avro.io.BinaryData;

/** Avro's binary encoding. It goes straight into a buffer, where a value that turns out to have no form can be taken back. */
public final class AvroBinary {
    /** What an optional value begins with. The first also ends an array or a map. */
    public static final byte NULL = 0;

    public static final byte PRESENT = 2;
    private static final int LONGEST_LONG = 10;

    private AvroBinary() {}

    /** Begins an optional value, and returns whether it is to follow. */
    public static boolean addPresence(boolean present, ByteBuilder out) {
        out.add(present ? PRESENT : NULL);
        return present;
    }

    /** It is written as a long is, and throws if it is too large. */
    static void addInt(long value, ByteBuilder out) {
        int fitting = Math.toIntExact(value);
        addLong(fitting, out);
    }

    public static void addLong(long value, ByteBuilder out) {
        out.reserve(LONGEST_LONG);
        out.truncate(out.size() + BinaryData.encodeLong(value, out.array(), out.size()));
    }

    static void addFloat(int bits, ByteBuilder out) {
        out.addInt(Integer.reverseBytes(bits));
    }

    static void addDouble(long bits, ByteBuilder out) {
        out.addLong(Long.reverseBytes(bits));
    }

    /** A string is written in the same way. */
    public static void addBytes(byte[] data, int from, int end, ByteBuilder out) {
        addLong(end - from, out);
        out.add(data, from, end - from);
    }

    public static void addBytes(byte[] data, ByteBuilder out) {
        addBytes(data, 0, data.length, out);
    }

    public static void addString(String text, ByteBuilder out) {
        addBytes(text.getBytes(UTF_8), out);
    }
}
