package dev.tidemark.row;

import java.io.Serializable;

/**
 * A table as a sink sees it: its name in the output, at one schema version.
 *
 * @param loose whether the sink may lack a row that is changed, or have one that is inserted, as during a copy
 */
public record Table(TableName name, Version version, Schema schema, boolean loose, Sharding sharding)
        implements Serializable {
    public Table(TableName name, Version version, Schema schema, boolean loose) {
        this(name, version, schema, loose, Sharding.NONE);
    }

    /** Its columns and key as readers see them. */
    public Schema shown() {
        return sharding == Sharding.HIDDEN ? schema.withoutLast() : schema;
    }
}
