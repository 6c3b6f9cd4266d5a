package dev.tidemark.iceberg;

import static java.util.Objects.requireNonNull;

import dev.tidemark.spi.row.Tuple;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/**
 * The files that hold a table's rows, and the index of their keys. A row's location is its file's number and its position, so a later
 * row has a greater one. A file is indexed when a key is first looked for, which is also how a new process rebuilds the index.
 */
final class TableRows implements AutoCloseable {
    private final Map<Integer, RowFile> files = new LinkedHashMap<>();
    private final KeyIndex index = new KeyIndex(this::isLive);
    private int numbers;

    private RowFile file(long location) {
        return requireNonNull(files.get((int) (location >>> Integer.SIZE)));
    }

    private boolean isLive(long location) {
        RowFile file = files.get((int) (location >>> Integer.SIZE));
        return file != null && !file.deleted().get((int) location);
    }

    <T extends RowFile> List<T> files(Class<T> kind) {
        return files.values().stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    void add(RowFile file) {
        files.put(numbers++, file);
    }

    void removeAll(Collection<? extends RowFile> gone) {
        gone.forEach(RowFile::release);
        files.values().removeIf(Set.copyOf(gone)::contains);
    }

    /** For rows that have other keys from now on. */
    void forgetKeys() {
        index.close();
        files.values().forEach(file -> file.indexed = false);
    }

    private KeyIndex index(RowCodec codec) {
        files.forEach((number, file) -> {
            if (!file.indexed) {
                file.readKeys(codec, (key, position) -> index.add(key, (long) number << Integer.SIZE | position));
                file.indexed = true;
            }
        });
        return index;
    }

    void find(RowCodec codec, Collection<KeyHash> keys, ObjLongConsumer<KeyHash> found) {
        if (!keys.isEmpty()) {
            index(codec).find(keys, found);
        }
    }

    void delete(long location) {
        file(location).delete((int) location);
    }

    /** Leaves the latest row of each key. */
    void deleteSuperseded(RowCodec codec) {
        if (files.size() > 1) {
            index(codec).findSuperseded(this::delete);
        }
    }

    void deleteWhere(RowCodec codec, int column, String value) {
        for (RowFile file : files.values()) {
            file.read(codec, List.of(column), file.live(), (row, position) -> {
                if (row.length(0) >= 0 && row.text(0).equals(value)) {
                    file.delete(position);
                }
            });
        }
    }

    /** Hands on some columns of the rows at some locations, also of deleted ones. It reads each file once. */
    void read(RowCodec codec, List<Integer> columns, Collection<Long> locations, ObjLongConsumer<Tuple> each) {
        Map<Long, BitSet> wanted = new TreeMap<>();
        locations.forEach(location -> wanted.computeIfAbsent(location & -1L << Integer.SIZE, first -> new BitSet())
                .set(location.intValue()));
        wanted.forEach((first, positions) ->
                file(first).read(codec, columns, positions, (row, position) -> each.accept(row, first | position)));
    }

    /** Hands on some columns of every row. */
    void read(RowCodec codec, List<Integer> columns, Consumer<Tuple> each) {
        files.values().forEach(file -> file.read(codec, columns, file.live(), (row, position) -> each.accept(row)));
    }

    @Override
    public void close() {
        files.values().forEach(RowFile::release);
        files.clear();
        index.close();
    }
}
