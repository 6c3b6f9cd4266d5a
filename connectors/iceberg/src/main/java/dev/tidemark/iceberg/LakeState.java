package dev.tidemark.iceberg;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.state.StateDocument;
import dev.tidemark.spi.state.StateStore;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a pipeline keeps of its lake.
 *
 * @param owner tells its tables from those of an earlier pipeline in the same place
 * @param tables all that it has begun to write
 * @param created those that it has committed
 * @param committed the clock value of the last commit with changes that all of them have. Its staged files may be gone.
 * @param tagged the clock value of the last tag that all of them have, or 0
 */
record LakeState(
        @JsonProperty("owner") String owner,
        @JsonProperty("tables") List<TableName> tables,
        @JsonProperty("created") List<TableName> created,
        @JsonProperty("committed") long committed,
        @JsonProperty("tagged") long tagged) {
    static StateDocument<LakeState> in(StateStore store) {
        return StateDocument.of(store, "lake", LakeState.class);
    }

    LakeState with(Collection<TableName> more) {
        return new LakeState(owner, union(tables, more), created, committed, tagged);
    }

    private static List<TableName> union(List<TableName> some, Collection<TableName> more) {
        return Stream.concat(some.stream(), more.stream()).distinct().sorted().toList();
    }

    LakeState committedAt(Stamp stamp, Collection<TableName> existing) {
        return new LakeState(owner, tables, union(created, existing), Math.max(committed, stamp.nanos()), tagged);
    }

    LakeState taggedAt(Stamp stamp) {
        return new LakeState(owner, tables, created, committed, Math.max(tagged, stamp.nanos()));
    }
}
