/** Google Cloud Storage as a {@link dev.tidemark.feed.bucket.Bucket}. */
@NullMarked
package dev.tidemark.gs;

import org.jspecify.annotations.NullMarked;
