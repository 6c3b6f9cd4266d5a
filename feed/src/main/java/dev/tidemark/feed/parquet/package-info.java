/** Records as rows of Parquet, through Apache's library and without Hadoop. */
@NullMarked
package dev.tidemark.feed.parquet;

import org.jspecify.annotations.NullMarked;
