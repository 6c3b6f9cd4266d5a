package dev.tidemark.feed.name;

import dev.tidemark.stamp.Stamp;
import java.util.Comparator;

/** A data file or a marker, by what its name says. */
public sealed interface FeedFile {
    /** Files sort by name, whichever folders they are in. */
    Comparator<FeedFile> ORDER = Comparator.comparing(FeedFile::name);

    /** From the feed's root. */
    String path();

    Stamp stamp();

    default String name() {
        return path().substring(path().lastIndexOf('/') + 1);
    }

    /** Changes of one table at one schema version, in stamp order, none below the file's stamp. */
    record Data(String path, Stamp stamp, int node, String topic, int version) implements FeedFile {}

    /** Says that all changes up to its stamp are in the files that sort before it. */
    record Marker(String path, Stamp stamp) implements FeedFile {}
}
