package dev.tidemark.format.avro;

import static dev.tidemark.format.avro.AvroBinary.addPresence;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.JsonRowWriter;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Writes the changes of one table in the order of their {@link AvroLayout}. One thread uses it at a time. */
final class AvroRecordEncoder implements ChangeEncoder {
    private static final int COUNT_DIGITS = 10;

    final AvroLayout layout;
    private final AvroColumn[] columns;
    private final byte[][] names;
    private final int[] key;
    private final boolean withBefore;
    private final boolean namesShard;
    private final int shardColumn;
    private final JsonRowWriter json;
    private final JsonRecordEncoder.Views views;
    private final BitSet inexact = new BitSet();
    private final BitSet absent = new BitSet();
    private long nanos = -1;
    private byte[] clock = {};

    AvroRecordEncoder(OutputTable table, boolean diff, JsonRecordEncoder.Views views) {
        TableSchema schema = table.shown();
        this.layout = new AvroLayout(schema);
        this.columns = layout.columns.toArray(AvroColumn[]::new);
        this.names = schema.columns().stream()
                .map(column -> AvroSchemas.escape(column.name()).getBytes(UTF_8))
                .toArray(byte[][]::new);
        this.key = schema.key().stream().mapToInt(Integer::intValue).toArray();
        this.withBefore = diff || !schema.keyed();
        this.namesShard = table.sharding() == OutputShardRole.HIDDEN;
        this.shardColumn = table.schema().columns().size() - 1;
        this.json = new JsonRowWriter(schema);
        this.views = views;
    }

    @Override
    public void add(ChangeBatch batch, int change, ByteBuilder out) {
        RowBatch rows = batch.rows();
        int row = batch.row(change);
        Operation op = rows.op(row);
        Tuple before = rows.hasBefore(row) ? rows.before(row, views.before()) : null;
        Tuple after = rows.hasAfter(row) ? rows.after(row, views.after()) : null;
        Tuple latest = after != null ? after : before;
        boolean isRow = rows.isRow(row);
        addImage(after, out);
        addImage(isRow && withBefore && op != Operation.REKEY ? before : null, out);
        addOptionalKey(isRow ? latest : null, out);
        addOptionalKey(op == Operation.REKEY && requireNonNull(after).partial() ? before : null, out);
        if (addPresence(!isRow, out)) {
            out.add((byte) 1);
        }
        if (addPresence(latest != null && (namesShard || op == Operation.EVICT), out)) {
            addText(requireNonNull(latest), shardColumn, out);
        }
        if (batch.nanos(change) != nanos) {
            nanos = batch.nanos(change);
            clock = (nanos + ".").getBytes(UTF_8);
        }
        out.add(AvroBinary.PRESENT);
        AvroBinary.addLong(clock.length + COUNT_DIGITS, out);
        out.add(clock);
        out.addDigits(batch.count(change), COUNT_DIGITS);
        out.add(AvroBinary.NULL);
    }

    /** Three fields: the row, the names of the columns that it lacks, and the text of values that Avro blurs. */
    private void addImage(@Nullable Tuple row, ByteBuilder out) {
        addPresence(row != null, out);
        for (int column = 0; row != null && column < columns.length; column++) {
            if (!columns[column].write(row, column, out)) {
                inexact.set(column);
            } else if (row.length(column) == Tuple.ABSENT) {
                absent.set(column);
            }
        }
        addNames(absent, null, out);
        addNames(inexact, row, out);
    }

    /** An array of some columns' names, or a map from those to their {@code values}. It clears the set. */
    private void addNames(BitSet some, @Nullable Tuple values, ByteBuilder out) {
        if (addPresence(!some.isEmpty(), out)) {
            AvroBinary.addLong(some.cardinality(), out);
            some.stream().forEach(column -> {
                AvroBinary.addBytes(names[column], out);
                if (values != null) {
                    addText(values, column, out);
                }
            });
            out.add(AvroBinary.NULL);
            some.clear();
        }
    }

    private static void addText(Tuple row, int column, ByteBuilder out) {
        AvroBinary.addBytes(row.data(), row.start(column), row.start(column) + row.length(column), out);
    }

    private void addOptionalKey(@Nullable Tuple row, ByteBuilder out) {
        if (addPresence(row != null && key.length > 0, out)) {
            addKey(requireNonNull(row), out);
        }
    }

    void addKey(Tuple row, ByteBuilder out) {
        boolean exact = true;
        for (int place = 0; place < key.length; place++) {
            exact &= layout.keyColumns.get(place).write(row, key[place], out);
        }
        if (addPresence(!exact, out)) {
            ByteBuilder text = new ByteBuilder(32);
            json.addKey(row, text);
            AvroBinary.addBytes(text.toArray(), out);
        }
    }
}
