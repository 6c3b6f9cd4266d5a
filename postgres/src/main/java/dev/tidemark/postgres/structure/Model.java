package dev.tidemark.postgres.structure;

import dev.tidemark.postgres.wire.StateTable;
import dev.tidemark.state.Document;
import dev.tidemark.structure.Definition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a lane's source has, what has been made of that on the target, and how each table stands. */
final class Model {
    final Inventory source = new Inventory();
    /** In the target's names. */
    final Inventory made = new Inventory();

    final Map<String, Standing> standings = new HashMap<>();

    private final StateTable store;
    private final String prefix;
    private final Map<String, Entry> saved = new HashMap<>();

    /** All that is kept about one id. */
    record Entry(
            @Nullable Definition source,
            @Nullable Definition made,
            @Nullable Standing standing) {}

    Model(StateTable store, int node) {
        this.store = store;
        this.prefix = "applied-" + node + "/";
    }

    void load() {
        store.readAll(prefix, (key, stored) -> {
            Entry entry = document(key).decode(stored);
            String id = key.substring(prefix.length());
            saved.put(id, entry);
            Optional.ofNullable(entry.source()).ifPresent(source::put);
            Optional.ofNullable(entry.made()).ifPresent(made::put);
            Optional.ofNullable(entry.standing()).ifPresent(standing -> standings.put(id, standing));
        });
    }

    /** Writes what has changed, in the open transaction. */
    void save() {
        Set<String> gone = new HashSet<>(saved.keySet());
        Map<String, byte[]> changed = new HashMap<>();
        Stream.concat(
                        Stream.concat(source.all().stream(), made.all().stream())
                                .map(Definition::id),
                        standings.keySet().stream())
                .forEach(id -> {
                    Entry entry = new Entry(source.find(id), made.find(id), standings.get(id));
                    gone.remove(id);
                    if (!entry.equals(saved.put(id, entry))) {
                        changed.put(prefix + id, document(prefix + id).encode(entry));
                    }
                });
        saved.keySet().removeAll(gone);
        store.change(changed, gone.stream().map(id -> prefix + id).toList());
    }

    private Document<Entry> document(String key) {
        return Document.of(store, key, Entry.class);
    }

    /** The standing of the carried table that a table belongs to, if there is one. */
    Optional<Standing> standing(Inventory among, @Nullable String table) {
        Definition found = among.find(table);
        if (found == null) {
            return Optional.empty();
        }
        return among.partitioned(found)
                .flatMap(parent -> standing(among, parent.id()))
                .or(() -> Optional.ofNullable(standings.get(found.id())));
    }
}
