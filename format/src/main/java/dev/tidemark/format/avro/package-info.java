/** Records as Avro: in container files, and in messages whose schemas a registry keeps. */
@NullMarked
package dev.tidemark.format.avro;

import org.jspecify.annotations.NullMarked;
