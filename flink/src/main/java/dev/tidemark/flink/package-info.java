/**
 * Pipelines, fingerprints and verification as jobs of Apache Flink.
 *
 * <p>Every job is one source. Its graph is empty: the command hands a {@code Mission} to the running job's {@code Desk}, the {@code Dispatcher} leads it on the job manager, and each {@code Worker} does some of its splits. Rows never pass through Flink, and Flink's checkpoints hold nothing.
 */
@NullMarked
package dev.tidemark.flink;

import org.jspecify.annotations.NullMarked;
