package dev.tidemark.flink;

import java.nio.ByteBuffer;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** One of a mission's pieces, by its number. */
record Split(int number) implements SourceSplit {

    @Override
    public String splitId() {
        return Integer.toString(number);
    }

    record Serializer() implements SimpleVersionedSerializer<Split> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Split split) {
            return ByteBuffer.allocate(Integer.BYTES).putInt(split.number).array();
        }

        @Override
        public Split deserialize(int version, byte[] bytes) {
            return new Split(ByteBuffer.wrap(bytes).getInt());
        }
    }
}
