package dev.tidemark.spi.view;

import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.source.RowRange;
import java.util.ArrayList;
import java.util.List;

/** A view whose rows lie in no order, so that each table is read whole. */
public interface UnorderedSnapshotView extends SnapshotView {
    /** Every so many rows are a fair sample. */
    @Override
    default List<String> bounds(TableSchema table, long each) {
        List<String> sample = new ArrayList<>();
        long[] seen = {0};
        scan(table, RowRange.WHOLE, null, row -> {
            if (++seen[0] % each == 0 && row.length(table.key().get(0)) >= 0) {
                sample.addAll(row.text(table.key().subList(0, 1)));
            }
        });
        return sample;
    }

    @Override
    default List<RowRange> pieces(TableSchema table, long each) {
        return RowRange.between(List.of());
    }

    @Override
    default boolean seeks() {
        return false;
    }

    /** It serves many reads, and ends with its contents. */
    @Override
    default void close() {}
}
