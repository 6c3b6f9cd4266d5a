package dev.tidemark.feed;

import dev.tidemark.feed.replay.FeedSnapshotOpener;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.sink.ReadableSink;
import dev.tidemark.spi.view.SnapshotOpener;
import java.util.Map;

/** A feed of JSON, Parquet or Avro files, which can be read back. */
public final class FeedSink extends ObjectStoreSink implements ReadableSink {
    public FeedSink(ObjectStore root, PipelineConfig pipeline) {
        super(root, root, pipeline);
    }

    /** A source that has left the pipeline has all its rows there. */
    @Override
    public SnapshotOpener contents(Map<Integer, Long> clocks) {
        return FeedSnapshotOpener.at(store, TableSelection.EVERYTHING, clocks);
    }
}
