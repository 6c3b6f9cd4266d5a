package dev.tidemark.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.failure.Finding;
import dev.tidemark.feed.http.Endpoint;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.store.Payload;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.PlainUri;
import dev.tidemark.pipeline.Units;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.Writer;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.StateStore;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Posts records and resolved stamps as CockroachDB does. It holds no state. */
final class WebhookSink implements Sink {
    private static final String JSON = "application/json";
    private static final String HEADER = "webhook_auth_header";
    private static final String TIMEOUT = "webhook_client_timeout";
    private static final String BATCH_SIZE = "batch_size";
    private static final String IN_FLIGHT = "in_flight";

    private final Endpoint endpoint;
    private final Pipeline pipeline;
    private final int batchSize;
    private final int inFlight;

    WebhookSink(PlainUri uri, Pipeline pipeline) {
        this.endpoint = new Endpoint(
                uri,
                List.of(HEADER, TIMEOUT, BATCH_SIZE, IN_FLIGHT),
                uri.get(HEADER),
                uri.get(TIMEOUT, Units::duration).orElse(Duration.ofSeconds(10)));
        this.pipeline = pipeline;
        this.batchSize =
                uri.get(BATCH_SIZE, text -> Option.count(text, 100_000)).orElse(500);
        this.inFlight = uri.get(IN_FLIGHT, text -> Option.count(text, 256)).orElse(8);
    }

    @Override
    public String address() {
        return endpoint.address();
    }

    @Override
    public List<Finding> inspect() {
        return endpoint.probe("POST", "", JSON, new Request().body()).stream().toList();
    }

    @Override
    public Optional<StateStore> state() {
        return Optional.empty();
    }

    @Override
    public Optional<Finding> trouble() {
        return endpoint.trouble();
    }

    private void post(Payload body, boolean patient) {
        endpoint.send("POST", "", JSON, body, patient);
    }

    @Override
    public Writer writer(int node, long epoch, long clock, Tasks tasks) {
        return new WebhookWriter(pipeline, batchSize, inFlight, body -> post(body, true), tasks);
    }

    @Override
    public Consumer<Stamp> resolver(long epoch) {
        return stamp -> post(Payload.of(RecordEncoder.resolved(stamp).getBytes(UTF_8)), false);
    }
}
