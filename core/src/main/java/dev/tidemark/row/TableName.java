package dev.tidemark.row;

import java.io.Serializable;

/** A table's name, exactly as its source spells it. */
public record TableName(String schema, String table) implements Comparable<TableName>, Serializable {
    @Override
    public int compareTo(TableName other) {
        int bySchema = schema.compareTo(other.schema);
        return bySchema != 0 ? bySchema : table.compareTo(other.table);
    }

    @Override
    public String toString() {
        return schema + "." + table;
    }
}
