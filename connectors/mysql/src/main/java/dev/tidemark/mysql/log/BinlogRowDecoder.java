package dev.tidemark.mysql.log;

import dev.tidemark.mysql.value.JsonTree;
import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.value.MysqlColumnType;
import dev.tidemark.mysql.value.PartialJsonUpdate;
import dev.tidemark.mysql.value.UnreadableChangeException;
import dev.tidemark.mysql.wire.PacketCursor;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.TableSchema;
import java.util.List;
import java.util.stream.Stream;

/** Decodes some of a table's columns from rows events, straight into packed rows. */
final class BinlogRowDecoder {
    private final TableSchema schema;
    private final BinlogValueDecoder[] decoders;
    /** Where in the schema each of the log's columns is, or -1. */
    private final int[] places;

    private final int jsonColumns;
    private final int rowEnd;
    private final Tuple before = new Tuple();
    /** Whether the last image was one of a system-versioned table's history. */
    private boolean past;

    /** The schema's columns are among the log's, and in their order. {@code defined} has the type of each. See {@link TableMapEvent#rowEnd}. */
    BinlogRowDecoder(
            TableMapEvent map, int rowEnd, TableSchema schema, List<MysqlColumnType> defined, MysqlCharsets charsets) {
        List<String> names = schema.columns().stream().map(Column::name).toList();
        this.schema = schema;
        this.rowEnd = rowEnd;
        this.places = map.columns().stream()
                .mapToInt(column -> names.indexOf(column.name()))
                .toArray();
        this.decoders = new BinlogValueDecoder[places.length];
        for (int column = 0; column < places.length; column++) {
            TableMapEvent.Logged logged = map.columns().get(column);
            decoders[column] = new BinlogValueDecoder(
                    logged, places[column] < 0 ? logged.type() : defined.get(places[column]), charsets);
        }
        this.jsonColumns =
                (int) Stream.of(decoders).filter(BinlogValueDecoder::isJson).count();
    }

    void decode(RowsEvent event, RowBatch out) {
        var unused = UnreadableChangeException.guard(() -> read(event, out));
    }

    private RowBatch read(RowsEvent event, RowBatch out) {
        for (PacketCursor in = event.images(); in.hasMore(); ) {
            int first = image(in, -1, out.data());
            boolean wasPast = past;
            int second = RowBatch.NONE;
            if (event.op == Operation.UPDATE) {
                int diffs = event.hasJsonDiffs() && (in.packed() & 1) != 0 ? in.skip((jsonColumns + 7) / 8) : -1;
                if (diffs >= 0) {
                    before.wrap(out.data().array(), first, schema.columns().size());
                }
                second = image(in, diffs, out.data());
            }
            if (wasPast) {
                out.data().truncate(first);
            } else if (event.op == Operation.INSERT) {
                out.add(Operation.INSERT, schema, RowBatch.NONE, first);
            } else if (event.op == Operation.DELETE || past) {
                out.add(Operation.DELETE, schema, first, RowBatch.NONE);
            } else {
                out.addUpdate(schema, first, second);
            }
        }
        return out;
    }

    /** {@code diffs} is where the bits lie that tell which JSON columns hold only their changes, or -1. */
    private int image(PacketCursor in, int diffs, ByteBuilder out) {
        int offset = out.size();
        int nulls = in.skip((decoders.length + 7) / 8);
        for (int column = 0, json = 0; column < decoders.length; column++) {
            BinlogValueDecoder decoder = decoders[column];
            boolean isDiff = diffs >= 0 && decoder.isJson() && isSet(in.data, diffs, json++);
            boolean isNull = isSet(in.data, nulls, column);
            if (column == rowEnd) {
                past = !isEndOfTime(in.data, in.at);
            }
            if (places[column] < 0) {
                if (!isNull) {
                    decoder.take(in);
                }
                continue;
            }
            int start = out.size();
            out.addInt(Tuple.NULL);
            if (isNull) {
                continue;
            } else if (isDiff) {
                JsonTree old =
                        JsonTree.read(before.data(), before.start(places[column]), before.length(places[column]));
                PartialJsonUpdate.apply(old, decoder.take(in)).addTo(out);
            } else {
                decoder.add(in, out);
            }
            out.setInt(start, out.size() - start - Integer.BYTES);
        }
        return offset;
    }

    /** The last microsecond that a timestamp holds. Its seconds have a sign before MariaDB 11.5. */
    private static boolean isEndOfTime(byte[] data, int at) {
        return (ByteBuilder.intAt(data, at) | Integer.MIN_VALUE) == -1
                && (ByteBuilder.intAt(data, at + 3) & 0xffffff) == 999_999;
    }

    private static boolean isSet(byte[] data, int bits, int bit) {
        return (data[bits + (bit >> 3)] >> (bit & 7) & 1) != 0;
    }
}
