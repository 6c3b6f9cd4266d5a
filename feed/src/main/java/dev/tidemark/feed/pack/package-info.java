/** The stored forms of data files. All are made from lines of JSON, and read back as those. */
@NullMarked
package dev.tidemark.feed.pack;

import org.jspecify.annotations.NullMarked;
