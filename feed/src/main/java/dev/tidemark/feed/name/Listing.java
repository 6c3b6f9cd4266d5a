package dev.tidemark.feed.name;

import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.stamp.Stamp;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lists a feed's files in name order, a day's folder at a time. */
public final class Listing {
    private static final Pattern DAY = Pattern.compile("\\d{4}-\\d\\d-\\d\\d/");
    private static final Pattern HOUR = Pattern.compile("\\d\\d/");

    private final ObjectStore store;
    /** The files of the root by their day, and the days that have a folder. */
    private final TreeMap<String, List<FeedFile>> days = new TreeMap<>();

    public Listing(ObjectStore store) {
        this.store = store;
        for (String name : store.list("")) {
            if (DAY.matcher(name).matches()) {
                days.computeIfAbsent(name, day -> new ArrayList<>());
            }
            FeedNames.parse("", name)
                    .ifPresent(file -> days.computeIfAbsent(FeedNames.day(file.stamp()), day -> new ArrayList<>())
                            .add(file));
        }
    }

    /** The files whose names lie above a stamp. */
    public Stream<FeedFile> after(Stamp stamp) {
        return days.tailMap(FeedNames.day(stamp)).keySet().stream()
                .flatMap(day -> filesOf(day).stream())
                .filter(file -> file.stamp().isAfter(stamp));
    }

    /** The first marker that is not below a stamp. */
    public Optional<Stamp> nextMarker(Stamp least) {
        return after(Stamp.resolved(Math.max(0, least.nanos() - 1)))
                .filter(FeedFile.Marker.class::isInstance)
                .map(FeedFile::stamp)
                .filter(stamp -> !least.isAfter(stamp))
                .findFirst();
    }

    public Optional<Stamp> lastResolved() {
        return days.descendingKeySet().stream()
                .map(day -> filesOf(day).stream()
                        .filter(FeedFile.Marker.class::isInstance)
                        .map(FeedFile::stamp)
                        .max(Comparator.naturalOrder()))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private List<FeedFile> filesOf(String day) {
        List<FeedFile> files = new ArrayList<>(days.getOrDefault(day, List.of()));
        collect(day, files);
        files.sort(FeedFile.ORDER);
        return files;
    }

    private void collect(String folder, List<FeedFile> files) {
        for (String name : store.list(folder)) {
            if (HOUR.matcher(name).matches()) {
                collect(folder + name, files);
            }
            FeedNames.parse(folder, name).ifPresent(files::add);
        }
    }
}
