/** Sinks that take HTTP requests. */
@NullMarked
package dev.tidemark.feed.http;

import org.jspecify.annotations.NullMarked;
