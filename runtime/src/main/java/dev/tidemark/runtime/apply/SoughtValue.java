package dev.tidemark.runtime.apply;

import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;

/** A kind of value in one column that would stop a run. */
interface SoughtValue {
    int column();

    boolean isIn(Tuple row);

    /** It follows "has". */
    String description();

    /** What lets it pass, as the start of a remedy. */
    String remedy(TableSchema table);
}
