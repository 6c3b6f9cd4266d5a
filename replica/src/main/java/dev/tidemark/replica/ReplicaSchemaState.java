package dev.tidemark.replica;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.replica.ReplicaTableStatus.Phase;
import dev.tidemark.spi.schema.Modifier;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.SchemaObjectDelta;
import dev.tidemark.spi.schema.SchemaObjectGraph;
import dev.tidemark.spi.schema.SchemaObjectKind;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.sink.ReplicaSchemaUpdate;
import dev.tidemark.spi.state.BulkStateStore;
import dev.tidemark.spi.state.StateDocument;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a lane's source has, what has been made of that on the target, and each table's status. */
public final class ReplicaSchemaState {
    private static final int DOCUMENTS_AT_ONCE = 500;

    /** The ids of the objects that may differ from what is saved. */
    private final Set<String> unsaved = new HashSet<>();

    public final SchemaObjectGraph source = new SchemaObjectGraph(unsaved::add);
    /** In the target's names. */
    public final SchemaObjectGraph made = new SchemaObjectGraph(unsaved::add);

    public final Map<String, ReplicaTableStatus> statuses = new HashMap<>();

    /** See {@link ReplicaSchemaUpdate}. What has been made for them stays, so they need not be saved. */
    public final Set<String> shards = new HashSet<>();

    final int node;

    /** Writes how far the lane has come, before a statement commits the open transaction by itself. */
    Runnable beforeEarlyCommit = () -> {};

    /** Is told of each table or column that the replica has, when the source is found to have dropped it. */
    Consumer<SchemaObject> beforeDrop = object -> {};

    final SchemaChangeLog log = new SchemaChangeLog(made);

    private final BulkStateStore store;
    private final String prefix;
    private final Map<String, Entry> saved = new HashMap<>();
    private final Map<String, ReplicaTableStatus> savedStatuses = new HashMap<>();

    /** All that is kept about one id. */
    record Entry(
            @JsonProperty("source") @Nullable SchemaObject source,
            @JsonProperty("made") @Nullable SchemaObject made,
            @JsonProperty("standing") @Nullable ReplicaTableStatus status) {
        static final Entry NOTHING = new Entry(null, null, null);
    }

    public ReplicaSchemaState(BulkStateStore store, int node) {
        this.store = store;
        this.node = node;
        this.prefix = "applied-" + node + "/";
    }

    public void load() {
        store.readAll(prefix, (key, stored) -> {
            Entry entry = document(key).decode(stored);
            String id = key.substring(prefix.length());
            saved.put(id, entry);
            Optional.ofNullable(entry.source()).ifPresent(source::put);
            Optional.ofNullable(entry.made()).ifPresent(made::put);
            Optional.ofNullable(entry.status()).ifPresent(status -> statuses.put(id, status));
        });
        unsaved.clear();
        savedStatuses.putAll(statuses);
    }

    /** Takes the source's present definitions, and says whether they are others than those that are saved. */
    public boolean trails(SchemaObjectDelta present) {
        load();
        source.take(present);
        return unsaved.stream().anyMatch(this::hasChangedAtSource);
    }

    /** Whether nothing has been saved of it yet. */
    public boolean isNew() {
        return saved.isEmpty();
    }

    private Entry saved(String id) {
        return saved.getOrDefault(id, Entry.NOTHING);
    }

    private boolean hasChangedAtSource(String id) {
        return !Objects.equals(saved(id).source(), storable(source.find(id)));
    }

    /** {@code outdated} is told of each table whose status ends or becomes stale, before anything else happens to it. */
    public void take(ReplicaSchemaUpdate update, BiConsumer<String, ReplicaTableStatus> outdated) {
        Set<String> listed = !update.changes().isEmpty()
                ? update.listed()
                : statuses.keySet().stream()
                        .filter(id -> !update.released().contains(id))
                        .collect(toSet());
        new TreeMap<>(statuses).forEach((id, status) -> {
            if (update.outdates(id)) {
                outdated.accept(id, status);
            }
        });
        update.released().forEach(this::release);
        shards.clear();
        shards.addAll(update.shards());
        update.changes().forEach(source::take);
        statuses.keySet().retainAll(listed);
        for (String id : listed) {
            ReplicaTableStatus status = statuses.getOrDefault(id, ReplicaTableStatus.LIVE);
            statuses.put(id, update.stale().contains(id) ? status.in(Phase.STALE) : status);
        }
        announceDrops();
    }

    /** What goes with its table, or with the table above it, is not named. */
    void announceDrops() {
        unsaved.stream()
                .filter(id -> !source.has(id) && saved(id).source() != null)
                .sorted()
                .flatMap(id -> made.get(id).stream())
                .filter(object -> object.is(SchemaObjectKind.COLUMN)
                        ? source.has(object.parent()) && made.origin(object).isEmpty()
                        : object.is(SchemaObjectKind.TABLE)
                                && made.partitioned(object)
                                        .filter(above -> !source.has(above.id()))
                                        .isEmpty())
                .forEach(beforeDrop);
    }

    /** The name of what has been made for an id. */
    public Optional<TableName> name(String id) {
        return made.get(id).map(SchemaObject::fullName);
    }

    public Optional<ReplicaTableStatus> status(String id) {
        return Optional.ofNullable(statuses.get(id));
    }

    /** Whether a table is carried, and its rows do not wait to be replaced. */
    public boolean isCurrent(@Nullable String id) {
        return id != null && status(id).filter(status -> !status.outdated()).isPresent();
    }

    public boolean isIn(String id, Phase phase) {
        return status(id).filter(status -> status.phase() == phase).isPresent();
    }

    /** Whether a table is carried, or has been. */
    public boolean isKnown(String id) {
        return statuses.containsKey(id) || made.has(id);
    }

    /** Takes an object that the user has made for a wanted one. A table's rows are the user's until its first copy ends. */
    public void adopt(SchemaObject object, SchemaObjectGraph wanted) {
        made.put(object);
        wanted.parts(object.id()).forEach(made::put);
        statuses.computeIfPresent(
                object.id(), (unused, status) -> new ReplicaTableStatus(status.phase(), status.phase() != Phase.LIVE));
    }

    /** Forgets a table and what was made for it, which the user may now do with as they like. */
    private void release(String id) {
        made.get(id).stream()
                .flatMap(made::family)
                .filter(table -> table.id().equals(id) || made.root(table).id().equals(id))
                .toList()
                .forEach(table -> made.remove(table.id()));
    }

    /** Forgets what someone has dropped of a table, given the columns that it has if it is there. Returns whether there was any. */
    boolean forgetLost(String id, Optional<Set<String>> columns) {
        if (columns.isEmpty()) {
            release(id);
            return true;
        }
        Set<String> lost = made.members(id).stream()
                .filter(column -> !columns.get().contains(column.name()))
                .map(SchemaObject::id)
                .collect(toSet());
        made.parts(id).stream()
                .filter(part -> lost.contains(part.id()) || !Collections.disjoint(part.needs(), lost))
                .forEach(part -> made.remove(part.id()));
        return !lost.isEmpty();
    }

    /** Writes what has changed, in the open transaction. */
    public void save() {
        if (!statuses.equals(savedStatuses)) {
            unsaved.addAll(savedStatuses.keySet());
            unsaved.addAll(statuses.keySet());
            savedStatuses.clear();
            savedStatuses.putAll(statuses);
        }
        logChanges();
        List<String> gone = new ArrayList<>();
        Map<String, byte[]> changed = new HashMap<>();
        for (String id : unsaved) {
            Entry entry = new Entry(storable(source.find(id)), made.find(id), statuses.get(id));
            if (entry.equals(Entry.NOTHING)) {
                Optional.ofNullable(saved.remove(id)).ifPresent(was -> gone.add(prefix + id));
            } else if (!entry.equals(saved.put(id, entry))) {
                changed.put(prefix + id, document(prefix + id).encode(entry));
            }
            if (changed.size() == DOCUMENTS_AT_ONCE) {
                store.change(changed, List.of());
                changed.clear();
            }
        }
        unsaved.clear();
        store.change(changed, gone);
    }

    /** The first definitions are no change. */
    private void logChanges() {
        if (!saved.isEmpty()) {
            unsaved.stream()
                    .filter(this::hasChangedAtSource)
                    .forEach(id -> log.await(id, saved(id).made()));
            log.follow(unsaved);
        }
    }

    /** The document that says that a part of a table has been made, for another connection to commit together with it. */
    public Map<String, byte[]> recordOf(SchemaObject part) {
        String key = prefix + part.id();
        return Map.of(key, document(key).encode(new Entry(storable(source.find(part.id())), part, null)));
    }

    /** A value that may be a secret comes anew with each schema snapshot. */
    private static @Nullable SchemaObject storable(@Nullable SchemaObject object) {
        return object != null && object.is(Modifier.CONFIDENTIAL)
                ? object.with(object.setting().withValue(""))
                : object;
    }

    private StateDocument<Entry> document(String key) {
        return StateDocument.of(store, key, Entry.class);
    }

    /** The status of the carried table that a table belongs to, if there is one. */
    public Optional<ReplicaTableStatus> status(SchemaObjectGraph among, @Nullable String table) {
        return among.get(table)
                .flatMap(found -> among.partitioned(found)
                        .flatMap(parent -> status(among, parent.id()))
                        .or(() -> status(found.id())));
    }
}
