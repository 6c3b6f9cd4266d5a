package dev.tidemark.source;

import dev.tidemark.failure.Finding;
import dev.tidemark.row.TableName;
import java.util.List;
import java.util.Map;

/**
 * The selected tables as the source's catalog shows them now.
 *
 * @param tables those that the log carries
 * @param waiting those that cannot be carried until someone acts, and why
 * @param settled false if some table could not be put into the log just now, and will be tried again
 * @param retainedLog how many bytes of log the source keeps for this lane
 * @param edition changes whenever the source's {@linkplain Session#outline outline} does
 */
public record Survey(
        List<SourceTable> tables, Map<TableName, Finding> waiting, boolean settled, long retainedLog, String edition) {}
