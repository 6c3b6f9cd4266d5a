package dev.tidemark.sift;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.pipeline.Sifting;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Column;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.Tuple;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's filter and masks, for rows of one schema. The copy, the log and a verification all use it. One thread uses it at a time. */
public final class Sieve {
    private final Schema schema;
    private final Hiding hiding;
    private final Filter filter;
    private final @Nullable Mask[] masks;
    private final Tuple before = new Tuple();
    private final Tuple after = new Tuple();

    private Sieve(List<Sifting> rules, Schema schema, Hiding hiding) {
        this.hiding = hiding;
        this.schema = schema;
        this.filter = new Filter(Siftings.where(rules), schema);
        this.masks = new Mask[schema.columns().size()];
        rules.forEach(rule -> rule.hashed().forEach(name -> mask(name, column -> Mask.hash(column, rule))));
        rules.forEach(rule -> rule.blanked().forEach(name -> mask(name, Mask::blank)));
    }

    /** Empty if the table has no such rule. It fails if a rule does not fit the schema, so that no value gets out unmasked (P8). */
    public static Optional<Sieve> of(Selection selection, Schema schema) {
        List<Sifting> rules = selection.siftings(schema.name());
        try {
            return rules.isEmpty() ? Optional.empty() : Optional.of(new Sieve(rules, schema, selection.hiding()));
        } catch (IllegalArgumentException e) {
            throw Failure.fatal(
                    "The filter or a mask does not fit " + schema.name() + ": " + e.getMessage() + ".",
                    "Correct its `where`, `hash_columns` or `blank_columns`. The table is then copied again.");
        }
    }

    static IllegalArgumentException lacks(String column) {
        return new IllegalArgumentException("it has no column " + column + ", or that is excluded");
    }

    /** A column that the table is known to have had may be gone. */
    private void mask(String written, Function<Column, Mask> making) {
        Set<String> names = hiding.aliases(schema.name(), written);
        int[] places = IntStream.range(0, masks.length)
                .filter(place -> names.contains(name(place)) || written.equals(name(place)))
                .toArray();
        if (places.length == 0 && names.isEmpty()) {
            throw lacks(written);
        }
        for (int place : places) {
            if (schema.key().contains(place)) {
                throw new IllegalArgumentException(
                        "the column " + name(place) + " is in its key, which cannot be masked");
            }
            masks[place] = making.apply(schema.columns().get(place));
        }
    }

    private String name(int place) {
        return schema.columns().get(place).name();
    }

    private int addMasked(Tuple row, Bytes out) {
        int offset = out.size();
        for (int column = 0; column < masks.length; column++) {
            Mask mask = masks[column];
            if (mask == null || row.length(column) < 0) {
                row.addValue(column, out);
            } else {
                mask.add(row, column, out);
            }
        }
        return offset;
    }

    /** Hands on the whole rows that it keeps, masked. */
    public Consumer<Tuple> before(Consumer<Tuple> next) {
        Bytes masked = new Bytes(256);
        return row -> {
            if (filter.keeps(row)) {
                masked.truncate(0);
                int offset = addMasked(row, masked);
                next.accept(after.wrap(masked.array(), offset, masks.length));
            }
        };
    }

    /** Whether the log says enough about a change of a row to tell what becomes of it. */
    boolean decides(Rows rows, int row) {
        if (filter.looksOnlyAtTheKey()) {
            return rows.op(row) != Op.REKEY || keptBefore(rows, row) || !keptAfter(rows, row) || !after.partial();
        }
        boolean knowsBefore =
                rows.op(row) == Op.INSERT || (rows.hasBefore(row) && filter.decides(rows.before(row, before)));
        return knowsBefore && !(rows.hasAfter(row) && rows.after(row, after).partial());
    }

    private boolean keptBefore(Rows rows, int row) {
        return rows.hasBefore(row) ? filter.keeps(rows.before(row, before)) : keptAfter(rows, row);
    }

    private boolean keptAfter(Rows rows, int row) {
        return rows.hasAfter(row) && filter.keeps(rows.after(row, after));
    }

    /** Adds what a change is to the rows that it keeps, or returns false if it is nothing to them. */
    boolean add(Rows rows, int row, Rows out) {
        Op op = rows.op(row);
        boolean was = op != Op.INSERT && keptBefore(rows, row);
        boolean is = keptAfter(rows, row);
        // A key change's delete is a change of its own.
        if (!is && (!was || op == Op.REKEY)) {
            return false;
        }
        int old = was && rows.hasBefore(row) ? addMasked(before, out.data()) : Rows.NONE;
        out.add(!is ? Op.DELETE : was ? op : Op.INSERT, schema, old, is ? addMasked(after, out.data()) : Rows.NONE);
        return true;
    }
}
