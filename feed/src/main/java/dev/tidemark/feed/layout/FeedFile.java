package dev.tidemark.feed.layout;

import dev.tidemark.spi.row.Stamp;
import java.util.Comparator;
import java.util.stream.Stream;

/** A data file or a marker, by what its name says. */
public sealed interface FeedFile {
    String PARQUET = ".parquet";
    String AVRO = ".avro";

    /** Files sort by name, whichever folders they are in. */
    Comparator<FeedFile> ORDER = Comparator.comparing(FeedFile::name);

    /** Whether a file has no lines, so that its seal has the hash of its bytes. */
    static boolean isBinary(String path) {
        return path.endsWith(PARQUET) || path.endsWith(AVRO);
    }

    /** From the feed's root. */
    String path();

    Stamp stamp();

    default String name() {
        return path().substring(path().lastIndexOf('/') + 1);
    }

    /** Changes of one table at one schema version, in stamp order, none below the file's stamp. */
    record Data(String path, Stamp stamp, long epoch, int node, String topic, int version) implements FeedFile {
        /** See {@link FeedFileNames#tableId}. */
        public String tableId() {
            return FeedFileNames.tableId(node, topic);
        }

        public boolean isBinary() {
            return FeedFile.isBinary(path);
        }

        public boolean isCsv() {
            return Stream.of(".csv", ".csv.gz", ".csv.zst").anyMatch(path::endsWith);
        }

        public boolean isCompacted() {
            return path.startsWith(FeedFileNames.COMPACTED_FOLDER);
        }
    }

    /** Says that all changes up to its stamp are in the files that sort before it. */
    record Marker(String path, Stamp stamp) implements FeedFile {}
}
