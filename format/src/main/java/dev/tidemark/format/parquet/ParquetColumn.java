package dev.tidemark.format.parquet;

import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.format.ScalarType;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.ValueEncoding;
import java.time.DateTimeException;
import java.util.List;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Writes and reads one optional column, or a part of one. Its values come and go as canonical text. One thread uses it at a time. */
abstract sealed class ParquetColumn permits ParquetLeafColumn, ParquetListColumn, ParquetStructColumn {
    final String name;

    /** The definition level of a value that is not null. */
    final int definition;

    private final ByteBuilder text = new ByteBuilder(0);

    ParquetColumn(String name, int definition) {
        this.name = name;
        this.definition = definition;
    }

    static ParquetColumn of(String name, ColumnType type, OutputFormatVersion version) {
        return of(name, type, version, 1, 0);
    }

    /** For a part that lies within so many {@code lists}. */
    static ParquetColumn of(String name, ColumnType type, OutputFormatVersion version, int definition, int lists) {
        if (type instanceof ColumnType.Array array) {
            return new ParquetListColumn(name, array, version, definition, lists + 1);
        } else if (type instanceof ColumnType.Composite composite
                && !composite.fields().isEmpty()) {
            return new ParquetStructColumn(name, composite, version, definition, lists);
        }
        // Spark refuses a whole file for a column of the type UUID or TIME.
        boolean plain = type.encoding() == ValueEncoding.TEXT && version != OutputFormatVersion.V1;
        return new ParquetLeafColumn(name, plain ? ScalarType.TEXT : ScalarType.of(type), definition);
    }

    abstract Type type();

    /** The parts that hold its values, in the order of the file. */
    abstract List<ParquetLeafColumn> leaves();

    /** Returns whether the value will be read back as the same text. It throws if Parquet has no form for the value, and a dry run does no more. */
    abstract boolean write(byte[] data, int from, int end, int repetition, boolean dryRun);

    /** Reads a value that is not null. */
    abstract void readValue(ByteBuilder out);

    /** Writes a row's value, and returns whether it will be read back as the same text. One that has no form is written as null. */
    final boolean write(byte[] data, int from, int length) {
        try {
            if (length >= 0) {
                // Nothing can be taken back, so all parts are tried first.
                var unused = this instanceof ParquetLeafColumn || write(data, from, from + length, 0, true);
                return write(data, from, from + length, 0, false);
            }
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException noForm) {
            // The caller keeps its text.
        }
        writeNull(0, 0);
        return length < 0;
    }

    /** Says that a value is defined only to some level. */
    void writeNull(int repetition, int level) {
        for (ParquetLeafColumn leaf : leaves()) {
            leaf.writeNull(repetition, level);
        }
    }

    /** Reads the next value, or returns false for a null. */
    final boolean read(ByteBuilder out) {
        if (skipUnless(definition)) {
            return false;
        }
        readValue(out);
        return true;
    }

    final @Nullable String read() {
        text.truncate(0);
        return read(text) ? text.toString() : null;
    }

    /** Passes the next value, and says so, unless it is defined to some level. */
    final boolean skipUnless(int level) {
        boolean undefined = leaves().get(0).reader().getCurrentDefinitionLevel() < level;
        if (undefined) {
            leaves().forEach(leaf -> leaf.reader().consume());
        }
        return undefined;
    }
}
