package dev.tidemark.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.spi.row.Operation;
import dev.tidemark.testkit.IcebergReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

class LakeUpkeepTest extends LakeFixture {
    private List<String> dataFolder() throws IOException {
        try (Stream<Path> files = Files.list(folder.resolve("public/t/data"))) {
            return files.map(Path::toString).toList();
        }
    }

    @Test
    void filesStayFewAndThoseOfOldSnapshotsAndFailedEpochsGo() throws IOException {
        String parameters = "retention=1ms&tag_every=1s";
        start(parameters);
        define(true, "1 id integer", "2 v text");
        copy(IntStream.range(0, 700)
                .mapToObj(id -> List.of("" + id, "x".repeat(100)))
                .toList());
        prepare();
        List<String> abandoned = dataFolder();
        prepared.clear();
        start(parameters);
        for (int round = 0; round < 25; round++) {
            clock += Duration.ofMillis(400).toNanos();
            insert("" + round, "a");
            insert("" + round / 2, "b");
            commit();
        }
        assertThat(rows()).hasSize(25);
        assertThat(abandoned).hasSize(1);
        assertThat(dataFolder()).doesNotContainAnyElementsOf(abandoned).hasSizeLessThan(16);
        Table lake = lake();
        assertThat(lake.snapshots()).hasSizeLessThan(8);
        assertThat(lake.refs()).hasSize(3).containsKey(Files.readString(folder.resolve("_tidemark/latest-tag")));
        lake.snapshots()
                .forEach(snapshot -> assertThat(IcebergReader.rows(lake, snapshot.snapshotId()))
                        .isNotEmpty());
    }

    @Test
    void changesFindTheirRowsAfterAnotherProgramHasRewrittenTheFiles() {
        start("");
        define(true, "1 id integer", "2 v text");
        IntStream.range(0, 30).forEach(id -> insert("" + id, "a"));
        commit();
        write(Operation.DELETE, List.of("0", "a"), null);
        commit();
        Warehouse other =
                Warehouse.of(IcebergOptions.of("iceberg:" + folder), 0).writtenBy(9, 1);
        WarehouseTableOperations operations = new WarehouseTableOperations(other, NAME);
        TableMetadata base = operations.refresh();
        ParquetRowWriter file = new ParquetRowWriter(other, base.location() + "/data/other.parquet", base.schema());
        for (int id = 29; id > 0; id--) {
            Row row = new Row(2);
            row.set(0, id);
            row.set(1, "a");
            file.add(row, 8);
        }
        RewriteFiles rewrite = new BaseTable(operations, "")
                .newRewrite()
                .validateFromSnapshot(base.currentSnapshot().snapshotId());
        LakeTable.files(other, operations, base.currentSnapshot()).forEach(each -> rewrite.deleteFile(each.file));
        rewrite.addFile(file.finish(base.spec()).build()).commit();

        write(Operation.UPDATE, null, List.of("1", "b"));
        commit();
        assertThat(rows()).hasSize(29).contains("[1, b]", "[29, a]").doesNotContain("[1, a]");
    }

    @Test
    void aTableOfAnEarlierPipelineIsReplacedOnlyIfThatIsAskedFor() throws IOException {
        start("");
        define(true, "1 id integer");
        insert("1");
        commit();
        Files.delete(folder.resolve("_tidemark/lake/lake"));
        start("");
        insert("2");
        assertThatThrownBy(this::commit).hasMessageContaining("which this pipeline has not written");
        start("", "existing_rows=replace");
        commit();
        assertThat(rows()).containsExactly("[2]");
    }

    @Test
    void aPartitionColumnMayBeDroppedAndAVersionRaised() {
        start("partition.t=day(at)&sort.t=at");
        define(true, "1 id integer", "2 at timestamp with time zone");
        insert("1", "2026-03-14 09:26:53+00");
        insert("2", "2026-03-15 09:26:53+00");
        IntStream.range(10, 40).forEach(id -> insert("" + id, null));
        commit();
        write(Operation.DELETE, List.of("10", ABSENT), null);
        commit();
        assertThat(lake().newScan()
                        .filter(Expressions.greaterThan("at", "2026-03-15T00:00:00+00:00"))
                        .planFiles())
                .hasSize(1);
        start("format_version=3");
        define(true, "1 id integer");
        Stream.of("1", "11").forEach(id -> write(Operation.DELETE, List.of(id), null));
        commit();
        start("");
        write(Operation.DELETE, List.of("12"), null);
        commit();
        assertThat(rows()).hasSize(28).contains("[2]", "[13]");
    }
}
