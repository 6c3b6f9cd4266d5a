package dev.tidemark.spi.sink;

import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.view.SnapshotOpener;
import java.util.List;
import java.util.function.Consumer;

/** The ability of a sink of commits to be read back, which {@code verify} needs. Its commits trail its lanes' checkpoints, so a reader adds what lies between. */
public interface ReadableCommitSink extends FileCommitSink {
    /** The rows that it holds, under their names in the output. */
    Contents contents();

    /** Makes a source's row what the sink would hold of it, where rules replace values. {@code copy} has the same columns. */
    default Consumer<Tuple> applyingRules(TableSchema copy) {
        return row -> {};
    }

    /** The tables as they will be once some changes are committed. */
    interface Contents extends SnapshotOpener {
        /**
         * Includes all of one lane's changes up to its checkpoint, before the first view.
         *
         * @param prepared those that lie after the stamp that is {@code committed}
         * @return false if a later commit has removed some of them
         */
        boolean include(int node, Stamp committed, List<String> prepared);
    }
}
