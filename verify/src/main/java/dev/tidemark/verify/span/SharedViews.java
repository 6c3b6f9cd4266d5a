package dev.tidemark.verify.span;

import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.ShardName;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.view.SnapshotView;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A view of a source and one of the output, which one thread uses for several tables. Each is opened when it is first needed. */
public final class SharedViews implements AutoCloseable {
    /** A snapshot holds up a server's clean-up, so it is not kept for further tables after so long. */
    private static final Duration LIFE = Duration.ofSeconds(5);

    private final VerifyAttempt attempt;
    private final String lane;
    private final List<TableName> tables;
    private @Nullable SnapshotView source;
    private @Nullable SnapshotView output;
    private long began = System.nanoTime();

    /** For some tables of one source. */
    public SharedViews(VerifyAttempt attempt, List<ShardName> tables) {
        this.attempt = attempt;
        this.lane = tables.get(0).source();
        this.tables = tables.stream().map(ShardName::table).toList();
    }

    public SnapshotView source() {
        if (source == null) {
            source = attempt.source(lane);
            source.expect(tables);
        }
        return source;
    }

    public SnapshotView output() {
        if (output == null) {
            output = attempt.output.view();
            output.expect(tables.stream()
                    .map(attempt.setup.pipeline().selection()::into)
                    .flatMap(table -> IdentifierRules.candidates(table, attempt.output.isReplica()))
                    .toList());
        }
        return output;
    }

    /** Between two tables. */
    public void renewIfOld() {
        if (System.nanoTime() - began > LIFE.toNanos()) {
            close();
        }
    }

    /** Ends both views. The next use opens others. */
    @Override
    public void close() {
        Stream.of(source, output).filter(Objects::nonNull).forEach(SnapshotView::close);
        source = null;
        output = null;
        began = System.nanoTime();
    }
}
