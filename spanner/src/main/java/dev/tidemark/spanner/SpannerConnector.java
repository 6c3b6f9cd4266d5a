package dev.tidemark.spanner;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.read.SpannerContents;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.spanner.wire.SpannerUri;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.view.Contents;
import dev.tidemark.view.Period;
import java.time.Instant;
import java.util.List;

/** Sources for {@code spanner://}. */
public final class SpannerConnector implements SourceConnector {
    @Override
    public List<String> schemes() {
        return List.of("spanner");
    }

    @Override
    public Source source(String uri, Pipeline pipeline, Use use) {
        return new SpannerSource(SpannerUri.of(uri), pipeline, use.replica() != null);
    }

    @Override
    public Contents contents(String uri, Selection selection, Period period) {
        Stamp until = period.until();
        if (period.since() != null) {
            throw Failure.input(
                    "Spanner is read as of one time, so --since does not apply to it.",
                    "Leave it out, or take the fingerprint of a feed that follows it.");
        } else if (until != null
                && !until.equals(Period.LATEST)
                && until.time().isAfter(Instant.now().plusSeconds(60))) {
            throw Failure.input("--until is in the future.", "Give an earlier time, or leave it out.");
        }
        return new SpannerContents(
                new Service(SpannerUri.of(uri)),
                selection,
                Catalog::of,
                until == null || until.equals(Period.LATEST) ? Service.STRONG : Math.max(1, until.nanos()));
    }
}
