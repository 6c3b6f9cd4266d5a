package dev.tidemark.postgres.translate;

import static dev.tidemark.postgres.translate.UntranslatableException.unless;
import static java.util.stream.Collectors.joining;

import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter.IndexPart;
import dev.tidemark.spi.schema.DdlInterpreter.IndexTraits;
import dev.tidemark.spi.schema.Expression;
import java.util.function.Function;

/** Writes an index that holds more or less than whole columns, as it follows USING. {@code columns} finds one by its name at the source. */
record IndexTranslator(Function<String, TranslatedColumn> columns, ExpressionWriter writer) {
    /** An entry of a B-tree takes about 2,700 bytes, and a character up to 4. */
    private static final int MOST_CHARACTERS = 650;

    /** One that takes the same values for duplicates. */
    String unique(IndexTraits index) {
        return btree(index, part -> {
            if (!(part.value() instanceof Expression.ColumnRef reference)) {
                return "(" + writer.comparable(writer.write(part.value())) + ")";
            }
            TranslatedColumn column = columns.apply(reference.name());
            boolean isString = column.type() instanceof ColumnType.Text || column.type() instanceof ColumnType.Bytes;
            long length = part.prefix() > 0 ? part.prefix() : column.length();
            String value = part.prefix() > 0
                    ? start(column, part.prefix())
                    : column.value("").sql();
            String folded = column.type().equals(ColumnTypeChooser.CASELESS) ? writer.lower(value) : value;
            return isString && (length == 0 || length > MOST_CHARACTERS)
                    ? "md5(" + folded + ")"
                    : part.prefix() > 0 ? folded : column.quoted();
        });
    }

    /** One that serves the same queries. PostgreSQL uses an index on the start of a column for none on the column. */
    String lookup(IndexTraits index) {
        if (index.method() == IndexTraits.Method.FULL_TEXT) {
            return index.parts().stream()
                    .map(part -> "coalesce(" + writer.write(part.value()).text() + ", '')")
                    .collect(joining(" || ' ' || ", "gin (to_tsvector('simple', ", "))"));
        }
        boolean whole = holdsWholeColumns(index);
        return btree(index, part -> {
            if (!(part.value() instanceof Expression.ColumnRef reference)) {
                return "(" + writer.write(part.value()).sql() + ")";
            }
            TranslatedColumn column = columns.apply(reference.name());
            return whole || part.prefix() == 0
                    ? column.quoted()
                    : start(
                            column,
                            Math.min(
                                    part.prefix(),
                                    MOST_CHARACTERS / index.parts().size()));
        });
    }

    /** Whether {@link #lookup} has room for all of each column. */
    boolean holdsWholeColumns(IndexTraits index) {
        long characters = 0;
        for (IndexPart part : index.parts()) {
            if (part.value() instanceof Expression.ColumnRef reference) {
                long length = columns.apply(reference.name()).length();
                characters += length == 0 && part.prefix() > 0 ? Integer.MAX_VALUE : length;
            }
        }
        return characters <= MOST_CHARACTERS;
    }

    private static String start(TranslatedColumn column, int length) {
        return "substr(" + column.value("").sql() + ", 1, " + length + ")";
    }

    private static String btree(IndexTraits index, Function<IndexPart, String> form) {
        unless(index.method() != IndexTraits.Method.OTHER, "this kind of index");
        return index.parts().stream()
                .map(part -> form.apply(part) + (part.descending() ? " DESC" : ""))
                .collect(joining(", ", "btree (", ")"));
    }
}
