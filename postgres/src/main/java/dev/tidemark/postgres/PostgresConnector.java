package dev.tidemark.postgres;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import java.util.List;

/** Sources for {@code postgres://} and {@code postgresql://}. */
public final class PostgresConnector implements SourceConnector {
    @Override
    public List<String> schemes() {
        return List.of("postgres", "postgresql");
    }

    @Override
    public Source source(String uri, Pipeline pipeline, String owner, boolean temporary) {
        PostgresUri parsed = new PostgresUri(uri, System.getenv());
        return new PostgresSource(parsed, pipeline, Names.of(pipeline, parsed.database(), owner, temporary));
    }
}
