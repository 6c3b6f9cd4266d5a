package dev.tidemark.postgres;

import dev.tidemark.postgres.replica.PostgresReplica;
import dev.tidemark.postgres.view.PostgresSnapshotOpener;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.spi.config.Locations;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.sink.Sink;
import dev.tidemark.spi.sink.SinkConnector;
import dev.tidemark.spi.source.Source;
import dev.tidemark.spi.view.ReadableConnector;
import dev.tidemark.spi.view.SnapshotOpener;
import dev.tidemark.spi.view.StampRange;
import java.util.List;

/** Sources and sinks for {@code postgres://} and {@code postgresql://}. */
public final class PostgresConnector implements ReadableConnector, SinkConnector {
    private static final List<String> SCHEMES = List.of("postgres", "postgresql");

    static boolean serves(String uri) {
        return Locations.scheme(uri).filter(SCHEMES::contains).isPresent();
    }

    @Override
    public List<String> schemes() {
        return SCHEMES;
    }

    @Override
    public Source source(String uri, PipelineConfig pipeline, Use use) {
        return new PostgresSource(new PostgresUri(uri, System.getenv()), pipeline, use);
    }

    /** A name that comes unchanged from PostgreSQL fits, also where its encoding takes fewer bytes than UTF-8. */
    @Override
    public PipelineConfig adapt(PipelineConfig pipeline) {
        TableSelection selection = pipeline.selection().homesInPublic();
        boolean fits = selection.renamings().isEmpty()
                && pipeline.sources().values().stream().allMatch(PostgresConnector::serves);
        if (!fits) {
            return pipeline.with(selection.with(IdentifierRules.POSTGRES));
        }
        return pipeline.with(
                pipeline.get(PipelineOption.KEYLESS) == PipelineOption.Keyless.STOP
                        ? selection.splittingPartitions()
                        : selection);
    }

    @Override
    public Sink sink(String uri, PipelineConfig pipeline) {
        PostgresUri given = new PostgresUri(uri, System.getenv());
        return new PostgresReplica(given.primary().orElse(given), pipeline);
    }

    @Override
    public SnapshotOpener contents(String uri, TableSelection selection, StampRange period) {
        period.requirePresent("PostgreSQL");
        return PostgresSnapshotOpener.ofSource(
                new PostgresUri(uri, System.getenv()), selection, Publication::canPublishGenerated);
    }
}
