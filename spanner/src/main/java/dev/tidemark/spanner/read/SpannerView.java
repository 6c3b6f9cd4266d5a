package dev.tidemark.spanner.read;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Range;
import dev.tidemark.spanner.catalog.Catalog;
import dev.tidemark.spanner.catalog.Relation;
import dev.tidemark.spanner.wire.Service;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.view.Share;
import dev.tidemark.view.View;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables at one read timestamp. It holds nothing on the server. */
public record SpannerView(Service service, Catalog catalog, Selection selection, long nanos) implements View {
    private Stream<Relation> chosen() {
        return catalog.tables().stream().filter(table -> selection.matches(table.name()));
    }

    @Override
    public List<Schema> tables() {
        return chosen().map(table -> table.schema(selection)).toList();
    }

    @Override
    public Optional<Schema> describe(TableName name) {
        return find(name).map(table -> table.schema(selection));
    }

    private Optional<Relation> find(TableName name) {
        return catalog.tables().stream()
                .filter(table -> table.name().equals(name))
                .findFirst();
    }

    private Scanner scanner(Schema schema) {
        return new Scanner(service, find(schema.name()).orElseThrow(() -> View.changed(schema.name())), nanos);
    }

    /** Spanner keeps no such figure. */
    @Override
    public long estimate(Schema table) {
        return 0;
    }

    /** Spanner chooses their distance. */
    @Override
    public List<String> bounds(Schema table, long rows) {
        Scanner scanner = scanner(table);
        if (!table.keyed() || !Range.divides(table.columns().get(table.key().get(0)))) {
            return List.of();
        }
        List<String> bounds = new ArrayList<>(
                scanner.bounds().stream().map(key -> key.get(0)).distinct().toList());
        if (scanner.table().descending()) {
            Collections.reverse(bounds);
        }
        return bounds;
    }

    @Override
    public void scan(Schema table, Range range, @Nullable Share share, Consumer<Tuple> rows) {
        Scanner scanner = scanner(table);
        Bytes packed = new Bytes(1024);
        Tuple tuple = new Tuple();
        if (!range.listed() || !range.through().isEmpty()) {
            scanner.scan(
                    scanner.table().fieldsOf(table),
                    scanner.keys(range, scanner.table().descending()),
                    0,
                    packed,
                    offset -> {
                        rows.accept(tuple.wrap(
                                packed.array(), offset, table.columns().size()));
                        packed.truncate(0);
                        return true;
                    });
        }
    }

    @Override
    public Stamp time() {
        return Stamp.resolved(nanos);
    }

    @Override
    public void close() {}
}
