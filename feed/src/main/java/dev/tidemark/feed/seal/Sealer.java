package dev.tidemark.feed.seal;

import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.name.FeedFile;
import dev.tidemark.feed.name.FeedNames;
import dev.tidemark.feed.name.Listing;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.pipeline.Option;
import dev.tidemark.row.Bytes;
import dev.tidemark.stamp.Stamp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Publishes resolved markers, each after the seal that it makes of the lanes' slips. One thread uses it at a time. */
public final class Sealer implements Consumer<Stamp> {
    private final ObjectStore store;
    private final ObjectStore.Staging staging;
    private final Option.PartitionFormat format;
    private Stamp sealed;

    public Sealer(ObjectStore store, ObjectStore.Staging staging, Option.PartitionFormat format) {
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
        List<ObjectStore.Staged> files = new ArrayList<>();
        if (resolved.isAfter(sealed)) {
            Map<String, Seal.Entry> entries = new TreeMap<>();
            slips.stream()
                    .filter(slip -> slip.floor().isAfter(sealed))
                    .flatMap(slip -> Seal.read(store, slip.path()).files().stream())
                    .forEach(entry -> entries.putIfAbsent(entry.file().name(), entry));
            Stamp since = sealed.equals(Stamp.ZERO) ? adopt(resolved, entries) : sealed;
            files.add(stage(
                    -resolved.nanos(),
                    Seal.path(resolved),
                    new Seal(since, resolved, List.copyOf(entries.values())).encode()));
        }
        files.add(stage(
                resolved.nanos(), FeedNames.marker(format, resolved), Bytes.of(RecordEncoder.resolved(resolved))));
        staging.publish(files);
        sealed = resolved.isAfter(sealed) ? resolved : sealed;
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

    private ObjectStore.Staged stage(long id, String name, Bytes contents) {
        staging.append(id, contents);
        staging.finish(id);
        return new ObjectStore.Staged(id, name);
    }
}
