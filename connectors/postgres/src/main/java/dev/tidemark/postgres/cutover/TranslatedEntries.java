package dev.tidemark.postgres.cutover;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.postgres.translate.SourceDefinition;
import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.catalog.CatalogEntry;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import dev.tidemark.spi.catalog.CatalogObject;
import dev.tidemark.spi.schema.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Lists what was translated from another engine as that engine lists it. See {@link SourceDefinition}. */
final class TranslatedEntries {
    /** Each such object: its kind, table and name, its comment, and the type or function that comes with it. */
    private static final String QUERY = """
            WITH marked AS (SELECT classoid, objoid, description FROM pg_description WHERE objsubid = 0 AND starts_with(description, %s))
            SELECT kind, n.nspname, c.relname, name, description, h.nspname, helper FROM (
              SELECT 'CHECK', conrelid, conname, description, 0::oid, NULL::name FROM marked JOIN pg_constraint k ON (k.tableoid, k.oid) = (classoid, objoid)
              UNION ALL
              SELECT CASE WHEN indisunique THEN 'KEY' ELSE 'INDEX' END, indrelid, relname, description, 0, NULL
              FROM marked JOIN pg_class i ON (i.tableoid, i.oid) = (classoid, objoid) JOIN pg_index ON indexrelid = i.oid WHERE indisvalid
              UNION ALL
              SELECT 'TRIGGER', tgrelid, tgname, description, pronamespace, proname
              FROM marked JOIN pg_trigger g ON (g.tableoid, g.oid) = (classoid, objoid) JOIN pg_proc p ON p.oid = tgfoid WHERE tgenabled IN ('O', 'A')
              UNION ALL
              SELECT 'TYPE', objid, typname, description, typnamespace, typname
              FROM marked JOIN pg_type t ON (t.tableoid, t.oid) = (classoid, objoid)
              JOIN pg_depend ON (refclassid, refobjid, classid) = (classoid, objoid, 1259)
            ) m(kind, owner, name, description, space, helper)
            JOIN pg_class c ON c.oid = owner JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_namespace h ON h.oid = space""";

    private TranslatedEntries() {}

    /** The extension that a column needs to ignore letter case is left out, since that column's entry tells of it. */
    static List<CatalogEntry> restore(PostgresConnection sql, List<CatalogEntry> listed) {
        Set<CatalogObject> subjects = listed.stream().map(CatalogEntry::subject).collect(toSet());
        Set<List<Object>> replaced = new HashSet<>();
        Set<TableName> helpers = new HashSet<>();
        List<CatalogEntry> restored = new ArrayList<>();
        for (List<String> row : sql.rows(QUERY.formatted(PostgresQuoting.text(SourceDefinition.MARK)))) {
            CatalogObject table = CatalogObject.of(CatalogObject.TABLE, new TableName(row.get(1), row.get(2)));
            SourceDefinition.in(row.get(4)).ifPresent(origins -> {
                replaced.add(List.of(CatalogEntryKind.valueOf(row.get(0)), table, row.get(3)));
                helpers.add(new TableName(row.get(5), row.get(6)));
                origins.stream()
                        .filter(origin -> subjects.contains(table))
                        .forEach(origin -> restored.add(new CatalogEntry(
                                origin.kind(),
                                table,
                                origin.column(),
                                origin.name(),
                                "",
                                origin.definition(),
                                "",
                                "",
                                true)));
            });
        }
        Stream<CatalogEntry> others = listed.stream()
                .filter(entry -> !replaced.contains(List.of(entry.kind(), entry.subject(), entry.name())))
                .filter(entry -> entry.subject().is(CatalogObject.TABLE)
                        || entry.subject().name().table().isEmpty()
                        || !helpers.contains(entry.subject().name()))
                .filter(entry -> !(entry.is(CatalogEntryKind.EXTENSION)
                        && entry.subject().name().table().equals("citext")));
        return Stream.concat(others, restored.stream()).toList();
    }
}
