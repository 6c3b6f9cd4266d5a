package dev.tidemark.view;

import dev.tidemark.row.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a merged table that some shards have, or with {@code others} those that none of them has.
 *
 * @param owners the table that has the column and the merged table's key, if that has not the column itself
 */
public record Share(String column, @Nullable TableName owners, List<String> shards, boolean others) {}
