package dev.tidemark.postgres.translate;

import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.DdlInterpreter;
import dev.tidemark.spi.schema.SchemaObject;

/**
 * A column of a source, with the name and the type that it has on the target.
 *
 * @param type see {@link ColumnTypeChooser#choose}
 */
record TranslatedColumn(SchemaObject source, DdlInterpreter.ColumnTraits traits, String name, ColumnType type) {
    String quoted() {
        return PostgresQuoting.name(name);
    }

    ColumnType sourceType() {
        return source.column().type().model();
    }

    /** {@code row} is empty, or a record's name with a dot. */
    SqlValue value(String row) {
        return SqlValue.of(row + quoted(), type, traits.comparison());
    }

    /** How many characters or bytes a value has at most, or 0 if that is not worth knowing. */
    long length() {
        return sourceType() instanceof ColumnType.Text text && text.style() != ColumnType.Style.LARGE
                ? text.length()
                : sourceType() instanceof ColumnType.Bytes bytes && bytes.style() != ColumnType.Style.LARGE
                        ? bytes.length()
                        : 0;
    }

    SourceDefinition origin(CatalogEntryKind kind, String definition) {
        return new SourceDefinition(kind, name, "", definition);
    }
}
