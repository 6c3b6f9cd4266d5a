package dev.tidemark.feed.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.feed.json.SchemaFile;
import dev.tidemark.feed.read.FeedSession;
import dev.tidemark.feed.read.Records;
import dev.tidemark.feed.store.ObjectStore;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import dev.tidemark.row.ValueType;
import dev.tidemark.stamp.Stamp;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All changes between two stamps, each as a row of its table's columns and one more, which has its stamp and what it does. */
final class Changes {
    /** No real column has this name. */
    private static final Column CHANGE = new Column("", ValueType.Scalar.BYTES, "", 0);

    private Changes() {}

    static Image of(ObjectStore store, Selection selection, Stamp since, Stamp until) {
        Image image = new Image(until);
        Records records = new Records(store, Optional.empty(), since, file -> true, selection, fault -> {
            throw fault.failure();
        });
        Map<Schema, Schema> shown = new HashMap<>();
        Function<SchemaFile, Schema> declare = version -> shown.computeIfAbsent(version.schema(), own -> {
            Schema all = new Schema(
                    own.name(),
                    own.id(),
                    null,
                    Stream.concat(own.columns().stream(), Stream.of(CHANGE)).toList(),
                    own.key());
            Schema some = FeedSession.carried(all, selection);
            image.declare(some, all);
            return some;
        });
        // Whether rows are labelled with their schema must not depend on which tables have changed.
        records.versions(node -> until).values().forEach(version -> {
            var unused = declare.apply(version);
        });
        Tuple tuple = new Tuple();
        records.read(until, (version, cursor, change) -> {
            BiConsumer<String, @Nullable Tuple> add = (kind, values) -> {
                Bytes row = new Bytes(256);
                if (values == null) {
                    version.schema().columns().forEach(column -> row.addInt(Tuple.ABSENT));
                } else {
                    values.addTo(row);
                }
                row.addValue((cursor.stamp() + " " + kind).getBytes(UTF_8));
                image.add(declare.apply(version), "", Arrays.copyOf(row.array(), row.size()));
            };
            Tuple before = change.hasBefore(0) ? change.before(0, tuple) : null;
            if (!change.isRow(0)) {
                add.accept("truncate", before);
            } else if (before != null
                    && (!change.hasAfter(0) || !version.schema().keyed())) {
                add.accept("delete", before);
            }
            if (change.hasAfter(0)) {
                add.accept("write", change.after(0, tuple));
            }
        });
        return image;
    }
}
