package dev.tidemark.iceberg;

import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.spill.SpillBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.StructLike;

/** Rows that wait in a temporary file until their commit has all its changes. */
final class PendingRowFile extends RowFile {
    private static final int MEMORY = 256 << 10;

    private final SpillBuffer<Boolean> rows = new SpillBuffer<>(MEMORY);
    private final BitSet deleted = new BitSet();
    private int count;

    void add(byte[] row, int from, int end) {
        rows.add(true, row, from, end - from);
        count++;
    }

    @Override
    int count() {
        return count;
    }

    @Override
    BitSet deleted() {
        return deleted;
    }

    /** With all their columns, as the source has sent them. */
    private void readWhole(int columns, BitSet wanted, ObjIntConsumer<Tuple> each) {
        Tuple row = new Tuple();
        int[] position = {0};
        rows.read(true, (data, from, end) -> {
            if (wanted.get(position[0]++)) {
                each.accept(row.wrap(data, from, columns), position[0] - 1);
            }
        });
    }

    @Override
    void read(RowCodec codec, List<Integer> columns, BitSet wanted, ObjIntConsumer<Tuple> each) {
        ByteBuilder packed = new ByteBuilder(256);
        Tuple chosen = new Tuple();
        readWhole(codec.columns(), wanted, (row, position) -> {
            packed.truncate(0);
            columns.forEach(column -> codec.addStored(row, column, packed));
            each.accept(chosen.wrap(packed.array(), 0, columns.size()), position);
        });
    }

    @Override
    void readValues(RowCodec codec, ObjIntConsumer<StructLike> each) {
        readWhole(codec.columns(), live(), (row, position) -> each.accept(codec.parse(row), row.end() - row.offset()));
    }

    @Override
    void readKeys(RowCodec codec, ObjIntConsumer<KeyHash> each) {
        readWhole(codec.columns(), live(), (row, position) -> each.accept(codec.key(row), position));
    }

    @Override
    void release() {
        rows.close();
    }
}
