package dev.tidemark.feed;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.feed.json.Encoders;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.sink.DirectWriter;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Writes records, each with its table's name, and resolved stamps to one stream. It holds no state. */
final class StreamSink implements Sink {
    private static final int LARGEST_WRITE = 64 << 10;

    private final OutputStream stream;
    private final Pipeline pipeline;

    StreamSink(OutputStream stream, Pipeline pipeline) {
        this.stream = stream;
        this.pipeline = pipeline;
    }

    @Override
    public String address() {
        return "-";
    }

    @Override
    public List<Finding> inspect() {
        return List.of();
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.empty();
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        return new StreamWriter(tasks.limitedTo(1));
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        return stamp -> print(Bytes.of(RecordEncoder.resolved(stamp) + "\n"));
    }

    private synchronized void print(Bytes lines) {
        try {
            for (int at = 0; at < lines.size(); at += LARGEST_WRITE) {
                stream.write(lines.array(), at, Math.min(LARGEST_WRITE, lines.size() - at));
            }
        } catch (IOException e) {
            throw new Failure(
                    Failure.Kind.FATAL,
                    "Cannot write to standard output: " + e.getMessage() + ".",
                    "Keep its reader running. With --state, the next run goes on from the last checkpoint.",
                    e);
        }
    }

    private final class StreamWriter implements DirectWriter {
        private final Tasks inOrder;
        private final Encoders encoders = new Encoders(pipeline, "table");
        private final long budget = pipeline.laneMemory() / 4;
        private long writing;

        StreamWriter(Tasks inOrder) {
            this.inOrder = inOrder;
        }

        @Override
        public void write(ChangeBatch batch, Runnable durable) {
            Bytes lines = new Bytes(256);
            for (int change = 0; change < batch.size(); change++) {
                if (Encoders.isRecord(batch, change)) {
                    encoders.of(batch.table(change)).add(batch, change, lines);
                }
            }
            writing += lines.size();
            inOrder.run(() -> print(lines), () -> {
                writing -= lines.size();
                durable.run();
            });
        }

        @Override
        public boolean hasRoom() {
            return writing <= budget;
        }
    }
}
