package dev.tidemark.spanner.read;

import com.google.api.gax.rpc.StatusCode;
import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Dictionary;
import dev.tidemark.spanner.catalog.Look;
import dev.tidemark.spanner.wire.Errors;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.spanner.wire.Times;
import dev.tidemark.view.Shareable;
import dev.tidemark.view.View;
import java.util.function.Function;

/**
 * A database now, or at a time whose versions it still keeps.
 *
 * @param known gives the ids that a lane has for tables and columns
 */
public record SpannerContents(Service service, Selection selection, Function<Look, Catalog> known, long time)
        implements Shareable {
    @Override
    public SpannerView view(int workers) {
        try {
            Look look = new Dictionary(service).look(time);
            return new SpannerView(service, known.apply(look), selection, look.time());
        } catch (Failure failure) {
            throw Errors.code(failure) != StatusCode.Code.FAILED_PRECONDITION || time == Service.STRONG
                    ? failure
                    : Failure.input(
                            "The database no longer has its rows of " + Times.text(time) + ".",
                            "Give a time within its version_retention_period, which is an hour by default.");
        }
    }

    @Override
    public String share(View view) {
        return Long.toString(((SpannerView) view).nanos());
    }

    @Override
    public View join(String shared, int workers) {
        return new SpannerContents(service, selection, known, Long.parseLong(shared)).view(workers);
    }

    @Override
    public void close() {
        service.close();
    }
}
