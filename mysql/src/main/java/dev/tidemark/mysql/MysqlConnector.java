package dev.tidemark.mysql;

import dev.tidemark.mysql.replica.MysqlReplica;
import dev.tidemark.mysql.view.MysqlContents;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Naming;
import dev.tidemark.sink.Sink;
import dev.tidemark.sink.SinkConnector;
import dev.tidemark.source.Source;
import dev.tidemark.source.SourceConnector;
import dev.tidemark.view.Contents;
import dev.tidemark.view.Period;
import java.util.List;
import java.util.Optional;

/** Sources and sinks for {@code mysql://} and {@code mariadb://}. Either works for either server. */
public final class MysqlConnector implements SourceConnector, SinkConnector {
    @Override
    public List<String> schemes() {
        return List.of("mysql", "mariadb");
    }

    private static MysqlUri parse(String uri) {
        return new MysqlUri(uri, System.getenv());
    }

    @Override
    public Optional<String> home(String uri) {
        return parse(uri).database();
    }

    @Override
    public Source source(String uri, Pipeline pipeline, Use use) {
        return new MysqlSource(parse(uri), pipeline, use);
    }

    /** Without a database in the URI, tables go into databases that are named as their schemas are. */
    @Override
    public Pipeline adapt(Pipeline pipeline) {
        Selection selection = pipeline.selection().with(Naming.MYSQL);
        return pipeline.with(
                parse(pipeline.sink()).database().map(selection::allIn).orElse(selection));
    }

    @Override
    public Sink sink(String uri, Pipeline pipeline) {
        return new MysqlReplica(parse(uri), pipeline);
    }

    @Override
    public Contents contents(String uri, Selection selection, Period period) {
        period.requirePresent("MySQL");
        return MysqlContents.of(parse(uri), selection, MysqlContents.STATELESS);
    }
}
