package dev.tidemark.feed.seal;

import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.feed.store.Staging;
import dev.tidemark.pipeline.Option;
import dev.tidemark.row.Bytes;
import dev.tidemark.stamp.Stamp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Publishes resolved markers, each after the seal that it makes of the lanes' slips. One thread uses it at a time. */
public final class Sealer implements Consumer<Stamp> {
    private final ObjectStore store;
    private final Staging staging;
    private final Option.PartitionFormat format;
    private final Function<Stamp, Bytes> marker;
    private Stamp sealed;
    private boolean unsure;

    public Sealer(ObjectStore store, Staging staging, Option.PartitionFormat format, Function<Stamp, Bytes> marker) {
        this.marker = marker;
        this.store = store;
        this.staging = staging;
        this.format = format;
        this.sealed = Seal.last(store).orElse(Stamp.ZERO);
    }

    /** After a crash, the last seal may lack its marker, or be later than this one. It holds all the same. */
    @Override
    public void accept(Stamp resolved) {
        List<Slips.Slip> slips = Slips.listed(store).stream()
                .filter(slip -> !slip.floor().isAfter(resolved))
                .toList();
        List<Staging.Draft> files = new ArrayList<>();
        // An attempt that failed may have published its seal.
        sealed = unsure ? Seal.last(store).orElse(Stamp.ZERO) : sealed;
        unsure = true;
        if (resolved.isAfter(sealed)) {
            Map<String, Seal.Entry> entries = new TreeMap<>();
            slips.stream()
                    .filter(slip -> slip.floor().isAfter(sealed))
                    .flatMap(slip -> Seal.read(store, slip.path()).files().stream())
                    .forEach(entry -> entries.putIfAbsent(entry.file().name(), entry));
            Stamp since = sealed.equals(Stamp.ZERO) ? adopt(resolved, entries) : sealed;
            files.add(staging.finished(
                    Seal.path(resolved), new Seal(since, resolved, List.copyOf(entries.values())).encode()));
        }
        files.add(staging.finished(FeedNames.marker(format, resolved), marker.apply(resolved)));
        staging.publish(files);
        sealed = resolved.isAfter(sealed) ? resolved : sealed;
        unsure = false;
        slips.forEach(slip -> store.delete(slip.path()));
    }

    /** The first seal also takes the files of a feed that has lost its seals. If that starts with a marker, so does the seal. */
    private Stamp adopt(Stamp resolved, Map<String, Seal.Entry> entries) {
        List<FeedFile> files = new Listing(store)
                .after(Stamp.ZERO)
                .takeWhile(file -> resolved.isAfter(file.stamp()))
                .toList();
        files.forEach(file -> {
            if (file instanceof FeedFile.Data data) {
                entries.computeIfAbsent(data.name(), name -> Seal.Entry.of(store, data));
            }
        });
        return !files.isEmpty() && files.get(0) instanceof FeedFile.Marker first ? first.stamp() : Stamp.ZERO;
    }
}
