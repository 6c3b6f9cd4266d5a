package dev.tidemark.iceberg;

import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/** Gathers changes of a table in memory, so that they commit as one, and only if nothing else has been committed meanwhile. */
final class UncommittedOperations implements TableOperations {
    /** Null for a new table. */
    final @Nullable TableMetadata base;

    private final TableOperations table;

    private TableMetadata current;

    UncommittedOperations(TableOperations table, TableMetadata start) {
        this.table = table;
        this.base = table.current();
        this.current = start;
    }

    Table table() {
        return new BaseTable(this, current.location());
    }

    void update(UnaryOperator<TableMetadata.Builder> change) {
        current = change.apply(TableMetadata.buildFrom(current)).build();
    }

    void publish() {
        table.commit(base, current);
    }

    @Override
    public TableMetadata current() {
        return current;
    }

    @Override
    public TableMetadata refresh() {
        return current;
    }

    @Override
    public void commit(TableMetadata before, TableMetadata after) {
        current = after;
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public String metadataFileLocation(String name) {
        return table.metadataFileLocation(name);
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }
}
