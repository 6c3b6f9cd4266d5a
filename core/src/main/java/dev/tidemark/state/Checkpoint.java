package dev.tidemark.state;

import dev.tidemark.row.TableName;
import dev.tidemark.source.Source;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A transaction's end in a log, with all that a lane needs to go on from there.
 *
 * @param position in the source's own form; null until the lane has attached
 * @param clock the lane's clock after that transaction
 * @param catalog see {@link Source.Bookmark}
 */
public record Checkpoint(
        @Nullable String position,
        long clock,
        List<CopyProgress> copies,
        @Nullable String catalog) implements Serializable {
    public Checkpoint(@Nullable String position, long clock, List<CopyProgress> copies) {
        this(position, clock, copies, null);
    }

    public Map<TableName, CopyProgress> copiesByTable() {
        return copies.stream().collect(Collectors.toMap(CopyProgress::table, copy -> copy));
    }
}
