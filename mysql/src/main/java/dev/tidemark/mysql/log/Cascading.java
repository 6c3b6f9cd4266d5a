package dev.tidemark.mysql.log;

import static java.util.Objects.requireNonNull;

import dev.tidemark.mysql.catalog.Cascades;
import dev.tidemark.mysql.catalog.Field;
import dev.tidemark.mysql.value.Charsets;
import dev.tidemark.mysql.value.Unreadable;
import dev.tidemark.row.Cascade;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes the changes of the cascades that a table's deletes and updates set off. The table need not be carried. */
final class Cascading {
    private final List<Cascade> cascades = new ArrayList<>();
    private final List<int[]> columns = new ArrayList<>();
    private final RowDecoder decoder;
    private final Tuple before = new Tuple();
    private final Tuple after = new Tuple();

    Cascading(TableName parent, TableMap map, List<Cascades.Link> links, Charsets charsets) {
        // A column has the type of those that refer to it.
        Map<String, Field> referred = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Cascades.Link link : links) {
            IntStream.range(0, link.key().columns().size())
                    .forEach(place -> referred.put(
                            link.key().referred().get(place),
                            link.child().field(link.key().columns().get(place))));
        }
        List<Field> fields = map.columns().stream()
                .flatMap(column ->
                        Stream.ofNullable(referred.get(column.name())).map(field -> field.named(column.name())))
                .toList();
        if (fields.size() < referred.size()) {
            throw new Unreadable(
                    "to " + parent + " may cascade by a column that has been renamed", "Carry that table too.");
        }
        decoder = new RowDecoder(
                map,
                new Schema(parent, "", null, fields.stream().map(Field::column).toList(), List.of()),
                fields.stream().map(Field::type).toList(),
                charsets);
        List<String> names = fields.stream()
                .map(field -> field.name().toLowerCase(Locale.ROOT))
                .toList();
        for (Cascades.Link link : links) {
            cascades.add(requireNonNull(link.cascade()));
            columns.add(link.key().referred().stream()
                    .mapToInt(name -> names.indexOf(name.toLowerCase(Locale.ROOT)))
                    .toArray());
        }
    }

    void add(RowsEvent event, Rows out) {
        Rows parents = new Rows(256);
        decoder.decode(event, parents);
        for (int link = 0; link < cascades.size(); link++) {
            for (int row = 0; row < parents.size(); row++) {
                cascades.get(link)
                        .add(
                                columns.get(link),
                                parents.before(row, before),
                                parents.hasAfter(row) ? parents.after(row, after) : null,
                                out);
            }
        }
    }
}
