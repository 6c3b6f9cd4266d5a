package dev.tidemark.flink;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** All that a job's graph knows. It emits no records, and has nothing to restore: Tidemark's own state is the truth. */
record SplitSource(String token, Boundedness getBoundedness) implements Source<Void, Split, Split> {

    @Override
    public SourceReader<Void, Split> createReader(SourceReaderContext context) {
        return new Worker(context);
    }

    @Override
    public SplitEnumerator<Split, Split> createEnumerator(SplitEnumeratorContext<Split> context) {
        return new Dispatcher(context, Desk.of(token));
    }

    @Override
    public SplitEnumerator<Split, Split> restoreEnumerator(SplitEnumeratorContext<Split> context, Split nothing) {
        return createEnumerator(context);
    }

    @Override
    public SimpleVersionedSerializer<Split> getSplitSerializer() {
        return new Split.Serializer();
    }

    @Override
    public SimpleVersionedSerializer<Split> getEnumeratorCheckpointSerializer() {
        return new Split.Serializer();
    }
}
