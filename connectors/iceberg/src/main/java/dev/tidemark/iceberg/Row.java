package dev.tidemark.iceberg;

import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** The values of a row or a struct, as Iceberg's internal readers and writers have them. */
final class Row implements StructLike {
    private final @Nullable Object[] values;

    Row(int size) {
        this.values = new Object[size];
    }

    @Override
    public int size() {
        return values.length;
    }

    /** Strings are kept as their bytes, which only a file's writer takes as they are. */
    @Override
    public <T> @Nullable T get(int place, Class<T> type) {
        Object value = values[place];
        return type.cast(type == String.class && value != null ? value.toString() : value);
    }

    @Override
    public <T> void set(int place, @Nullable T value) {
        values[place] = value;
    }
}
