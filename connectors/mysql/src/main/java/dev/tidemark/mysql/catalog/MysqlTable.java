package dev.tidemark.mysql.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tidemark.mysql.wire.MysqlTokenizer;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.SourceTableColumns;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table at one place in the log.
 *
 * @param id stays when it is renamed
 * @param slots the highest id that a column of it has had
 * @param checks the clause of each check by its name
 * @param obstacle why it cannot be carried, if it cannot
 * @param shadow set if it is being built to take another's place
 */
public record MysqlTable(
        @JsonProperty("id") String id,
        @JsonProperty("name") TableName name,
        @JsonProperty("trust") Trust trust,
        @JsonProperty("fields") List<MysqlColumn> fields,
        @JsonProperty("slots") int slots,
        @JsonProperty("indexes") List<MysqlIndex> indexes,
        @JsonProperty("references") List<MysqlForeignKey> references,
        @JsonProperty("checks") Map<String, String> checks,
        @JsonProperty("storage") Storage storage,
        @JsonProperty("obstacle") @Nullable PreflightFinding obstacle,
        @JsonProperty("shadow") @Nullable Shadow shadow) {
    /** How well it is known. */
    public enum Trust {
        /** From the server's catalog. */
        CONFIRMED,
        /** From statements in the log, which tell all that rows depend on. */
        PARSED,
        /** Its rows are passed over until the catalog has been read, and it is then copied. */
        UNKNOWN,
        /** The same, because the log describes it otherwise than the catalog did. */
        CONTRADICTED
    }

    /** What concerns the whole table. See {@link MysqlTableOptions}. */
    public record Storage(
            @JsonProperty("engine") String engine,
            @JsonProperty("collation") String collation,
            @JsonProperty("comment") String comment,
            @JsonProperty("estimatedRows") long estimatedRows,
            @JsonProperty("options") Map<String, String> options) {
        public static Storage of(String collation) {
            return new Storage("InnoDB", collation, "", 0, Map.of());
        }

        public Storage with(Map<String, String> others) {
            return new Storage(engine, collation, comment, estimatedRows, others);
        }

        /** All that a replica follows, by name. */
        public Map<String, String> settings() {
            Map<String, String> all = new TreeMap<>(options);
            all.put("engine", engine);
            all.put("collation", collation);
            return all;
        }
    }

    /**
     * The copy that an online schema change alters and fills.
     *
     * @param original the table as it was when the copy was made
     * @param rewritten whether its rows differ from the original's in a way that the statements do not tell
     */
    public record Shadow(
            @JsonProperty("original") String original,
            @JsonProperty("fields") List<MysqlColumn> fields,
            @JsonProperty("rewritten") boolean rewritten) {}

    /** A table of which only the name is known. */
    public static MysqlTable unknown(String id, TableName name) {
        return new MysqlTable(
                id, name, Trust.UNKNOWN, List.of(), 0, List.of(), List.of(), Map.of(), Storage.of(""), null, null);
    }

    public boolean known() {
        return trust == Trust.CONFIRMED || trust == Trust.PARSED;
    }

    public boolean confirmed() {
        return trust == Trust.CONFIRMED;
    }

    public MysqlTable with(Trust other) {
        return with(table -> table.trust = other);
    }

    /** Its foreign keys that change its rows. */
    public Stream<MysqlForeignKey> cascadingKeys() {
        return references.stream().filter(MysqlForeignKey::cascades);
    }

    public boolean carried() {
        return obstacle == null && shadow == null;
    }

    public MysqlColumn field(int fieldId) {
        return fields.stream()
                .filter(field -> field.id() == fieldId)
                .findFirst()
                .orElseThrow();
    }

    public Optional<MysqlColumn> field(String column) {
        return fields.stream()
                .filter(field -> field.name().equalsIgnoreCase(column))
                .findFirst();
    }

    /** The same for a name that a replica in PostgreSQL may have shortened, when its rows come back. */
    public Optional<MysqlColumn> origin(String column) {
        return field(column)
                .or(() -> fields.stream()
                        .filter(field -> IdentifierRules.folded(field.name()).equals(column))
                        .findFirst());
    }

    /** The columns that a generated column names in its expression. */
    public List<MysqlColumn> inputs(MysqlColumn generated) {
        return generated.expression().stream()
                .filter(token -> token.kind() == MysqlTokenizer.Kind.NAME)
                .flatMap(token -> field(token.value()).stream())
                .distinct()
                .toList();
    }

    /** Its primary key, or else the first unique index that the server takes for one. */
    public Optional<MysqlIndex> keyIndex() {
        return indexes.stream()
                .filter(index -> index.kind().equals(MysqlIndex.PRIMARY))
                .findFirst()
                .or(() -> indexes.stream().filter(this::servesAsKey).findFirst());
    }

    private boolean servesAsKey(MysqlIndex index) {
        return index.kind().equals("UNIQUE")
                && index.plain()
                && (!index.options().contains("HASH") || storage.engine().equals("MEMORY"))
                && index.columns().stream()
                        .map(this::field)
                        .allMatch(field -> field.is(MysqlColumn.Flag.NOT_NULL)
                                && !field.attributes().contains(" VIRTUAL"));
    }

    public List<MysqlColumn> key() {
        return keyIndex().stream()
                .flatMap(index -> index.columns().stream())
                .map(this::field)
                .toList();
    }

    /** The columns that a pipeline carries. */
    public List<MysqlColumn> chosen(TableSelection selection) {
        Set<String> excluded = selection.excludedColumns(name);
        List<MysqlColumn> key = key();
        return fields.stream()
                .filter(field -> key.contains(field) || !excluded.contains(field.name()))
                .toList();
    }

    public TableSchema schema(TableSelection selection) {
        List<MysqlColumn> chosen = chosen(selection);
        List<Integer> key = key().stream().map(chosen::indexOf).toList();
        return new TableSchema(name, id, null, MysqlColumn.columns(chosen), key);
    }

    /** For the rules that hide something. */
    SourceTableColumns columns() {
        Stream<SourceTableColumns.Entry> entries = fields.stream()
                .map(field -> new SourceTableColumns.Entry(
                        field.id(), field.name(), Set.copyOf(MysqlColumn.names(inputs(field)))));
        return new SourceTableColumns(id, name, List.of(), entries.toList());
    }

    public Optional<PreflightFinding> hiddenKey(TableSelection selection) {
        return selection.hiddenKey(name, MysqlColumn.names(key()));
    }

    /** Whether a read can see it as it was at one moment, without a lock. */
    public boolean hasSnapshots() {
        return storage.engine().equalsIgnoreCase("InnoDB") || storage.engine().equalsIgnoreCase("RocksDB");
    }

    public MysqlTable with(Consumer<MysqlTableBuilder> edit) {
        MysqlTableBuilder draft = new MysqlTableBuilder(this);
        edit.accept(draft);
        return draft.done();
    }
}
