/** A feed in a bucket, written once for all vendors. Each supplies a {@link dev.tidemark.feed.bucket.Bucket}. */
@NullMarked
package dev.tidemark.feed.bucket;

import org.jspecify.annotations.NullMarked;
