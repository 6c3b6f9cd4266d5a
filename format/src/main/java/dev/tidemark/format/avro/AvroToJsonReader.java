package dev.tidemark.format.avro;

import dev.tidemark.format.RandomAccessBytes;
import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.format.json.SchemaFile;
import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableInput;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;

/** Reads one of Tidemark's Avro files as the lines that a feed in JSON has for the same changes. */
public final class AvroToJsonReader {
    private AvroToJsonReader() {}

    public static void read(RandomAccessBytes file, OutputStream out) throws IOException {
        try (DataFileReader<Object> blocks =
                new DataFileReader<>(new Input(file.stream(), file.size()), new GenericDatumReader<>())) {
            OutputTable table = Optional.ofNullable(blocks.getMeta(AvroDataFileWriter.SCHEMA))
                    .flatMap(stored -> SchemaFile.read(stored, "0-"))
                    .orElseThrow(() -> new IOException("Tidemark has not written it"))
                    .table();
            AvroRecordDecoder records = new AvroRecordDecoder(table);
            if (!records.layout.record.equals(blocks.getSchema())) {
                throw new IOException("it does not have the columns of its schema");
            }
            // The library does not notice a block that is cut short. Each ends as the header does.
            long header = blocks.previousSync();
            if (header == file.size() || !Arrays.equals(syncBefore(header, file), syncBefore(file.size(), file))) {
                throw new IOException("it is not whole Avro");
            }
            boolean diff = Boolean.parseBoolean(blocks.getMetaString(AvroDataFileWriter.DIFF));
            JsonRecordEncoder json = new JsonRecordEncoder(table, diff, "{", new JsonRecordEncoder.Views());
            ByteBuilder lines = new ByteBuilder(256);
            while (blocks.hasNext()) {
                long count = blocks.getBlockCount();
                ByteBuffer block = blocks.nextBlock();
                Decoder in = DecoderFactory.get()
                        .binaryDecoder(block.array(), block.arrayOffset() + block.position(), block.remaining(), null);
                ChangeBatch batch = new ChangeBatch(new RowBatch(block.remaining()), false);
                lines.truncate(0);
                for (int change = 0; change < count; change++) {
                    records.read(in, batch);
                    json.add(batch, change, lines);
                }
                out.write(lines.array(), 0, lines.size());
            }

        } catch (Failure failure) {
            throw failure;
        } catch (EOFException | RuntimeException e) {
            throw new IOException("it is not whole Avro", e);
        }
    }

    private static byte[] syncBefore(long end, RandomAccessBytes file) {
        return file.read(end - DataFileConstants.SYNC_SIZE, DataFileConstants.SYNC_SIZE);
    }

    private record Input(RandomAccessBytes.Reading in, long length) implements SeekableInput {
        @Override
        public void seek(long position) {
            in.seek(position);
        }

        @Override
        public long tell() {
            return in.position();
        }

        @Override
        public int read(byte[] into, int from, int most) {
            return in.read(into, from, most);
        }

        @Override
        public void close() {}
    }
}
