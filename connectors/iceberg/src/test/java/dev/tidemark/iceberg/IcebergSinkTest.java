package dev.tidemark.iceberg;

import dev.tidemark.contracts.FileCommitSinkContract;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.FileCommitSink;
import dev.tidemark.testkit.IcebergReader;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

class IcebergSinkTest extends FileCommitSinkContract {
    @TempDir
    Path folder;

    @Override
    protected FileCommitSink sink() {
        String uri = "iceberg:" + folder;
        return new IcebergSink(
                IcebergOptions.of(uri),
                new PipelineConfig.Builder().source("postgres://").sink(uri).build());
    }

    @Override
    protected List<List<String>> rows(TableName table) {
        return IcebergReader.table(folder.resolve(table.schema()).resolve(table.table()))
                .map(IcebergReader::rows)
                .orElse(List.of());
    }
}
