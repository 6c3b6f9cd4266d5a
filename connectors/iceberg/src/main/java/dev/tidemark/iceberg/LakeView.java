package dev.tidemark.iceberg;

import dev.tidemark.feed.read.RecordProjector;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.source.RowRange;
import dev.tidemark.spi.view.ShardRowFilter;
import dev.tidemark.spi.view.SnapshotView;
import dev.tidemark.spi.view.UnorderedSnapshotView;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lake's rows in the columns and types of their sources. */
record LakeView(LakeContents contents, PipelineConfig pipeline, TableSelection selection, Stamp time)
        implements UnorderedSnapshotView {
    @Override
    public List<TableSchema> tables() {
        return contents.names().stream()
                .filter(selection::matches)
                .flatMap(name -> describe(name).stream())
                .toList();
    }

    @Override
    public Optional<TableSchema> describe(TableName name) {
        return contents.table(name)
                .map(table -> RecordProjector.selected(table.schema().rows(), selection));
    }

    @Override
    public long estimate(TableSchema table) {
        return contents.table(table.name()).stream()
                .flatMap(found -> found.rows().files(RowFile.class).stream())
                .mapToLong(file -> file.count() - file.deleted().cardinality())
                .sum();
    }

    @Override
    public void scan(TableSchema table, RowRange range, @Nullable ShardRowFilter share, Consumer<Tuple> each) {
        LakeContents.ReadTable found =
                contents.table(table.name()).orElseThrow(() -> SnapshotView.changed(table.name()));
        List<String> names = found.schema().rows().columnNames();
        List<Integer> wanted = table.columnNames().stream().map(names::indexOf).toList();
        int shard = names.size() - 1;
        List<Integer> read = share == null || wanted.contains(shard)
                ? wanted
                : Stream.concat(wanted.stream(), Stream.of(shard)).toList();
        int place = read.indexOf(shard);
        found.rows().read(new RowCodec(found.schema(), pipeline), read, row -> {
            if (share == null
                    || share.shards().contains(row.text(place)) != (share.whose() == ShardRowFilter.Whose.NOBODYS)) {
                each.accept(row.wrap(row.data(), row.offset(), wanted.size()));
            }
        });
    }
}
