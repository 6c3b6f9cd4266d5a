package dev.tidemark.postgres.structure;

import dev.tidemark.postgres.catalog.Existing;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Inference;
import java.util.Optional;
import java.util.Set;

/** Answers an inference's questions about the target. */
record Evidence(Sql sql) implements Inference.Server {
    @Override
    public Optional<Set<String>> columnsInUse(TableName table) {
        return Existing.of(sql, table)
                .filter(found -> sql.holds("EXISTS (SELECT FROM " + found.from() + ")"))
                .map(found -> found.fields().keySet());
    }

    @Override
    public boolean knows(String type) {
        return sql.attempt("SELECT " + Sql.text(type) + "::regtype").isEmpty();
    }
}
