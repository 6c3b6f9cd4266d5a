package dev.tidemark.spi.cutover;

import dev.tidemark.spi.catalog.LiveCatalog;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Set;

/** The database that an application is about to leave. Each method blocks. */
public interface CutoverSource {
    /** All that holds data, whether a pipeline could carry it or not. Of sequences, only those that no column uses. */
    List<DataHoldingObject> dataObjects();

    LiveCatalog catalog();

    /** The same, whose statements hold the passwords that the server shows. */
    default LiveCatalog catalogWithPasswords() {
        return catalog();
    }

    /** What it can copy to a target besides the log. */
    default List<UnloggedData> unloggedData(CutoverTarget target) {
        return List.of();
    }

    /** The selected tables that hold no rows but those of others, which are carried in their place. */
    default Set<TableName> splitTables() {
        return Set.of();
    }

    /** The counters of some tables, and the sequences that belong to no table and are selected. */
    List<SequenceCounter> counters(Set<TableName> tables);

    /** This pipeline's fence. It still lets the pipeline with the given name write. */
    WriteFence fence(String admitted);
}
