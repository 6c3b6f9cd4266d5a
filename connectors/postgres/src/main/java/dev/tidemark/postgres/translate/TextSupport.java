package dev.tidemark.postgres.translate;

import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.postgres.wire.PostgresQuoting;
import java.util.List;

/**
 * What a target has for ignoring letter case.
 *
 * @param citextSchema the schema that has that extension or is to get it; empty if it cannot be had
 * @param collation a quoted one that knows the case of all letters, if there is any
 * @param knowsAllLetters whether the database's own does, which is the one that citext uses
 */
record TextSupport(String citextSchema, String collation, boolean knowsAllLetters) {
    static TextSupport of(PostgresConnection sql) {
        List<String> row = sql.rows("""
                SELECT coalesce((SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'citext'),
                    (SELECT 'public' FROM pg_available_extensions WHERE name = 'citext' AND has_database_privilege(current_database(), 'CREATE'))),
                  getdatabaseencoding() <> 'UTF8' OR lower(convert_from('\\xc384', getdatabaseencoding()) COLLATE "default") <> convert_from('\\xc384', getdatabaseencoding()),
                  (SELECT name FROM unnest('{pg_c_utf8,C.utf8,und-x-icu}'::text[]) name WHERE to_regcollation(quote_ident(name)) IS NOT NULL LIMIT 1)""").get(0);
        boolean knowsAll = row.get(1).equals("t");
        return new TextSupport(
                row.get(0), PostgresQuoting.name(knowsAll || row.get(2).isEmpty() ? "default" : row.get(2)), knowsAll);
    }
}
