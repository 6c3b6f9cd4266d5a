/** A feed's rows at one stamp, as files: compactions and exports. */
@NullMarked
package dev.tidemark.feed.lake;

import org.jspecify.annotations.NullMarked;
