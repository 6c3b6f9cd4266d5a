package dev.tidemark.fingerprint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Range;
import dev.tidemark.view.View;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Some rows of a table, to be hashed.
 *
 * @param label see {@link Plan.Entry}
 */
record Piece(Schema table, String label, Range range, Division division) implements Serializable {
    private static final Comparator<String> BY_BYTES =
            Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned);

    /** By their numbers, the spans that have rows in a piece. */
    record Sums(Map<Integer, Fingerprint> spans) implements Serializable {}

    Sums hash(View view) {
        List<Column> columns = table.columns();
        List<Integer> order = IntStream.range(0, columns.size())
                .boxed()
                .sorted(Comparator.comparing(column -> columns.get(column).name(), BY_BYTES))
                .toList();
        List<String> names =
                order.stream().map(column -> columns.get(column).name()).toList();
        Canon canon = new Canon(order, columns.stream().map(Form::of).toList());
        Bytes row = tag(names);
        int tag = row.size();
        int place = division.spans() == 1 ? -1 : names.indexOf(division.column());
        Division.Finder finder = division.new Finder();
        Tuple canonical = new Tuple();
        Tally tally = new Tally(division.spans());
        view.scan(table, range, null, values -> {
            row.truncate(tag);
            canon.add(values, row);
            int span = place < 0 ? 0 : finder.span(canonical.wrap(row.array(), tag, place + 1), place);
            tally.add(span, row.array(), 0, row.size());
        });
        return new Sums(IntStream.range(0, division.spans())
                .filter(span -> tally.get(span).rows() > 0)
                .boxed()
                .collect(toMap(span -> span, tally::get)));
    }

    /** What each row of a table starts with, so that a row counts for nothing in another table or under other names. */
    private Bytes tag(List<String> columns) {
        Bytes names = new Bytes(64);
        Stream.concat(Stream.of(label), columns.stream()).forEach(name -> names.addValue(name.getBytes(UTF_8)));
        Bytes tag = new Bytes(256);
        Tally.addHash(names, tag);
        return tag;
    }
}
