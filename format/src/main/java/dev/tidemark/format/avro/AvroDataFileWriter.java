package dev.tidemark.format.avro;

import dev.tidemark.format.ChangeEncoder;
import dev.tidemark.format.Compressor;
import dev.tidemark.format.DataFileWriter;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.SchemaFile;
import dev.tidemark.spi.config.PipelineOption.Compression;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.OutputTable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.apache.avro.file.DataFileConstants;

/**
 * Writes one container file of a table's changes, with a block for each piece. Unlike the library's writer it keeps no buffer, since
 * thousands of files may be open.
 */
public final class AvroDataFileWriter implements DataFileWriter {
    /** Where a file's header has its table's schema file. */
    static final String SCHEMA = "tidemark.schema";

    /** Where it says whether its pipeline has {@code diff}. */
    static final String DIFF = "tidemark.diff";

    private final OutputTable table;
    private final boolean diff;
    private final Compressor compressor;
    private final OutputStream out;
    private final ByteBuilder sync = new ByteBuilder(DataFileConstants.SYNC_SIZE);

    public AvroDataFileWriter(OutputTable table, boolean diff, Compressor compressor, OutputStream out) {
        this.table = table;
        this.diff = diff;
        this.compressor = compressor;
        this.out = out;
    }

    /** Makes the pieces. Each record follows its length, so that they can be counted. */
    public static ChangeEncoder encoder(OutputTable table, boolean diff, JsonRecordEncoder.Views views) {
        AvroRecordEncoder records = new AvroRecordEncoder(table, diff, views);
        return (batch, change, piece) -> {
            int start = piece.size();
            piece.addInt(0);
            records.add(batch, change, piece);
            piece.setInt(start, piece.size() - start - Integer.BYTES);
        };
    }

    @Override
    public void add(ByteBuilder piece) {
        byte[] data = piece.array();
        int count = 0;
        int size = 0;
        for (int at = 0; at < piece.size(); count++) {
            int length = ByteBuilder.intAt(data, at);
            System.arraycopy(data, at + Integer.BYTES, data, size, length);
            size += length;
            at += Integer.BYTES + length;
        }
        piece.truncate(size);
        try {
            ByteBuilder block = compressor.kind() == Compression.NONE ? piece : compress(piece);
            ByteBuilder head = sync.size() == 0 ? header() : new ByteBuilder(16);
            AvroBinary.addLong(count, head);
            AvroBinary.addLong(block.size(), head);
            for (ByteBuilder part : List.of(head, block, sync)) {
                out.write(part.array(), 0, part.size());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Avro's deflate is gzip's, without its frame. */
    private ByteBuilder compress(ByteBuilder records) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        if (compressor.kind() == Compression.ZSTD) {
            compressor.compress(records.array(), records.size(), packed);
        } else {
            Deflater deflater = new Deflater(Deflater.DEFAULT_COMPRESSION, true);
            try (OutputStream deflated = new DeflaterOutputStream(packed, deflater, 8192)) {
                deflated.write(records.array(), 0, records.size());
            } finally {
                deflater.end();
            }
        }
        return ByteBuilder.of(packed.toByteArray());
    }

    private ByteBuilder header() {
        String codec = switch (compressor.kind()) {
            case NONE -> DataFileConstants.NULL_CODEC;
            case GZIP -> DataFileConstants.DEFLATE_CODEC;
            case ZSTD -> DataFileConstants.ZSTANDARD_CODEC;
        };
        Map<String, String> notes = new TreeMap<>(Map.of(
                DataFileConstants.SCHEMA,
                new AvroLayout(table.shown()).record.toString(),
                DataFileConstants.CODEC,
                codec,
                SCHEMA,
                SchemaFile.of(table),
                DIFF,
                Boolean.toString(diff)));
        ByteBuilder header = ByteBuilder.of(DataFileConstants.MAGIC.clone());
        AvroBinary.addLong(notes.size(), header);
        notes.forEach((name, value) -> Stream.of(name, value).forEach(text -> AvroBinary.addString(text, header)));
        header.add(AvroBinary.NULL);
        ThreadLocalRandom.current()
                .longs(DataFileConstants.SYNC_SIZE / Long.BYTES)
                .forEach(sync::addLong);
        header.add(sync.toArray());
        return header;
    }
}
