package dev.tidemark.format.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.format.Compressor;
import dev.tidemark.format.json.JsonRowWriter;
import dev.tidemark.format.parquet.ParquetFeedLayout.Metadata;
import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import java.io.OutputStream;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a change into the columns of a feed's file. They tell what its record in JSON does. */
final class ParquetChangeWriter {
    final ParquetFileBuilder file;
    private final List<ParquetColumn> values;
    private final Metadata[] kinds;
    private final ParquetColumn[] metadata;
    private final boolean keepsBefore;
    private final boolean namesShard;
    private final int shardColumn;
    private final JsonRowWriter json;

    /** Each column's name as an element of an array. */
    private final List<byte[]> names;

    /** What a delete has: its key, or its whole row if there is none. */
    private final BitSet identity = new BitSet();

    private final BitSet inexact = new BitSet();
    private final BitSet inexactBefore = new BitSet();
    private final ByteBuilder text = new ByteBuilder(64);
    private long lastNanos = -1;
    private byte[] lastClock = {};

    ParquetChangeWriter(OutputTable table, ParquetFeedLayout layout, Compressor compressor, OutputStream out) {
        TableSchema schema = table.shown();
        this.file = ParquetFileBuilder.of(layout.all(), compressor, out);
        this.values = layout.values();
        this.kinds = layout.metadata().keySet().toArray(Metadata[]::new);
        this.metadata = layout.metadata().values().toArray(ParquetColumn[]::new);
        this.keepsBefore = layout.metadata().containsKey(Metadata.BEFORE);
        this.namesShard = table.sharding() == OutputShardRole.HIDDEN;
        this.shardColumn = table.schema().columns().size() - 1;
        this.json = new JsonRowWriter(schema);
        this.names = schema.columns().stream()
                .map(column -> ArrayElementParser.element(column.name(), ',').getBytes(UTF_8))
                .toList();
        identity.set(0, schema.keyed() ? 0 : values.size());
        schema.key().forEach(identity::set);
    }

    void add(Operation op, @Nullable Tuple before, @Nullable Tuple after, long nanos, int count) {
        Tuple any = after != null ? after : before;
        Tuple row = op == Operation.EVICT ? null : any;
        Tuple was = keepsBefore && row != null && op != Operation.REKEY ? before : null;
        boolean partial = after != null && after.partial();
        boolean updates = was != null || (partial && op != Operation.REKEY);
        file.beginRow();
        for (int column = 0; column < values.size(); column++) {
            if (row == null || (after == null && !identity.get(column))) {
                values.get(column).writeNull(0, 0);
            } else if (!values.get(column).write(row.data(), row.start(column), row.length(column))) {
                inexact.set(column);
            }
        }
        for (int place = 0; place < kinds.length; place++) {
            text.truncate(0);
            switch (kinds[place]) {
                case EVENT -> text.add(row == null ? 't' : after == null ? 'd' : updates ? 'u' : 'c');
                case UPDATED -> {
                    text.add(clock(nanos));
                    text.addDigits(count, 10);
                }
                case BEFORE -> {
                    if (was != null) {
                        json.addRow(was, inexactBefore, text);
                    }
                }
                case UNCHANGED -> {
                    if (partial) {
                        addAbsent(requireNonNull(after));
                    }
                }
                case OLD_KEY -> {
                    if (partial && op == Operation.REKEY) {
                        json.addKey(requireNonNull(before), text);
                    }
                }
                case EXACT -> addTexts(row, inexact);
                case EXACT_BEFORE -> addTexts(was, inexactBefore);
                case SHARD -> {
                    if (any != null && (namesShard || op == Operation.EVICT)) {
                        text.add(any.data(), any.start(shardColumn), any.length(shardColumn));
                    }
                }
            }
            var unused = metadata[place].write(text.array(), 0, text.size() == 0 ? Tuple.NULL : text.size());
        }
        file.endRow(size(before) + size(after));
    }

    private byte[] clock(long nanos) {
        if (nanos != lastNanos) {
            lastNanos = nanos;
            lastClock = (nanos + ".").getBytes(UTF_8);
        }
        return lastClock;
    }

    private static int size(@Nullable Tuple row) {
        return row == null ? 0 : row.end() - row.offset();
    }

    private void addTexts(@Nullable Tuple row, BitSet columns) {
        if (row != null && !columns.isEmpty()) {
            json.addTexts(row, columns, text);
            columns.clear();
        }
    }

    private void addAbsent(Tuple row) {
        for (int column = 0; column < names.size(); column++) {
            if (row.length(column) == Tuple.ABSENT) {
                text.add(text.size() == 0 ? '{' : ',');
                text.add(names.get(column));
            }
        }
        text.add('}');
    }
}
