/** Keeps an Apache Iceberg table for each source table, with position deletes and without Hadoop. */
@NullMarked
package dev.tidemark.iceberg;

import org.jspecify.annotations.NullMarked;
