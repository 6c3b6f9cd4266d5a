package dev.tidemark.postgres;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Places;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.replica.PostgresReplica;
import dev.tidemark.postgres.view.PostgresContents;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.row.Naming;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.view.Contents;
import dev.tidemark.view.Period;
import java.util.List;

/** Sources and sinks for {@code postgres://} and {@code postgresql://}. */
public final class PostgresConnector implements SourceConnector, SinkConnector {
    @Override
    public List<String> schemes() {
        return List.of("postgres", "postgresql");
    }

    @Override
    public Source source(String uri, Pipeline pipeline, Use use) {
        return new PostgresSource(new PostgresUri(uri, System.getenv()), pipeline, use);
    }

    /** A name that comes unchanged from PostgreSQL fits, also where its encoding takes fewer bytes than UTF-8. */
    @Override
    public Pipeline adapt(Pipeline pipeline) {
        Selection selection = pipeline.selection().homesInPublic();
        boolean fits = selection.renamings().isEmpty()
                && pipeline.sources().values().stream()
                        .allMatch(uri ->
                                Places.scheme(uri).filter(schemes()::contains).isPresent());
        return pipeline.with(fits ? selection : selection.with(Naming.POSTGRES));
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        return new PostgresReplica(new PostgresUri(uri, System.getenv()), pipeline);
    }

    @Override
    public Contents contents(String uri, Selection selection, Period period) {
        period.requirePresent("PostgreSQL");
        return PostgresContents.ofSource(
                new PostgresUri(uri, System.getenv()), selection, Publication::canPublishGenerated);
    }
}
