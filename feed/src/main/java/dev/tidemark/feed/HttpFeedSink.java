package dev.tidemark.feed;

import dev.tidemark.feed.datafile.DataFileFormat;
import dev.tidemark.feed.layout.FeedFileNames;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.StagingArea;
import dev.tidemark.format.OutputFormatVersion;
import dev.tidemark.http.HttpEndpoint;
import dev.tidemark.http.UploadBody;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Format;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.sink.LaneContext;
import dev.tidemark.spi.sink.OutputFormats;
import dev.tidemark.spi.sink.RecordSink;
import dev.tidemark.spi.sink.RecordWriter;
import dev.tidemark.spi.state.StateStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A feed that is sent with one PUT for each file. It cannot be read back, so it has no state and no seals. */
final class HttpFeedSink implements RecordSink, StagingArea {
    private static final String TYPE = "application/octet-stream";

    private final HttpEndpoint endpoint;
    private final PipelineConfig pipeline;

    HttpFeedSink(ServiceUri uri, PipelineConfig pipeline) {
        this.endpoint = new HttpEndpoint(uri, ObjectStores.OPTION_KEYS, Optional.empty(), Duration.ofMinutes(1));
        this.pipeline = pipeline;
    }

    @Override
    public String address() {
        return endpoint.address();
    }

    @Override
    public OutputFormats formats() {
        return new OutputFormats(
                Set.of(Format.JSON, Format.PARQUET, Format.AVRO), Set.of(PipelineOption.Envelope.WRAPPED), true);
    }

    @Override
    public List<PreflightFinding> inspect() {
        return endpoint.probe("PUT", FeedFileNames.OWN_FOLDER + "probe", TYPE, new UploadBody()).stream()
                .toList();
    }

    @Override
    public Optional<PreflightFinding> lastError() {
        return endpoint.lastError();
    }

    /** It is kept with the pipeline's state. Without any, each run is a new pipeline. */
    private OutputFormatVersion version() {
        if (pipeline.get(PipelineOption.STATE).isEmpty()) {
            return OutputFormatVersion.LATEST;
        }
        ObjectStore keeper = ObjectStores.of(pipeline.get(PipelineOption.STATE));
        try {
            StateStore state = keeper.state(FeedFileNames.STATE_FOLDER);
            OutputFormatVersion.settle(state);
            return OutputFormatVersion.of(state);
        } finally {
            keeper.close();
        }
    }

    @Override
    public RecordWriter writer(LaneContext lane) {
        DataFileFormat format = DataFileFormat.of(pipeline, this::version);
        FeedFileNames.Author author = new FeedFileNames.Author(lane.epoch(), lane.node());
        return new FeedWriter(pipeline, format, this, (files, entries) -> publish(files), author, 0, lane.tasks());
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        DataFileFormat format = DataFileFormat.of(pipeline, this::version);
        PipelineOption.PartitionFormat partitions = pipeline.get(PipelineOption.PARTITION_FORMAT);
        return stamp -> publish(FeedFileNames.marker(partitions, stamp), format.marker(stamp));
    }

    @Override
    public Draft draft(String name) {
        UploadBody body = new UploadBody();
        return new Draft() {
            @Override
            public String name() {
                return name;
            }

            @Override
            public void append(byte[] data, int from, int length) {
                body.add(data, from, length);
            }

            @Override
            public void finish() {}

            @Override
            public long held() {
                return body.size();
            }

            @Override
            public void reveal() {
                endpoint.send("PUT", name, TYPE, body, !name.endsWith(".RESOLVED"));
            }
        };
    }

    @Override
    public boolean holds() {
        return true;
    }

    @Override
    public void discard() {}
}
