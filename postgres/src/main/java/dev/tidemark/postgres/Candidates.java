package dev.tidemark.postgres;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Catalog;
import dev.tidemark.postgres.catalog.Columns;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.sift.TableColumns;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The selected tables, from one look at the catalog and the publication. */
final class Candidates {
    final Pipeline pipeline;
    final Anchor anchor;
    final Publication publication;
    final Catalog catalog;
    final Shapes shapes;
    /** None unless something is hidden. */
    final List<TableColumns> columns;

    final String role;
    final boolean strictAboutGenerated;

    /** What the publication carries, if it is the user's. */
    final @Nullable Set<Long> given;

    Candidates(Sql sql, Pipeline pipeline, Anchor anchor) {
        Publication planned = Publication.planned(sql);
        this.pipeline = pipeline;
        this.anchor = anchor;
        this.publication = Publication.find(sql, anchor.publication()).orElse(planned);
        this.catalog = Catalog.whole(sql);
        this.shapes = new Shapes(pipeline.selection(), publication.generated());
        this.columns = new Columns(pipeline.selection()).observeAll(sql, catalog);
        this.role = sql.value("SELECT current_user");
        this.strictAboutGenerated = planned.generated();
        this.given = anchor.ownsPublication() || publication.oid() == 0
                ? null
                : Publication.carried(sql, anchor.publication());
    }

    /** With the user's publication and no choice of tables, those are meant that it carries. */
    List<Candidate> all() {
        Set<Long> scope = pipeline.selection().explicit() ? null : given;
        return catalog.selected(pipeline.selection()).stream()
                .map(table -> new Candidate(table, this))
                .filter(candidate ->
                        scope == null || candidate.leaves.stream().anyMatch(leaf -> scope.contains(leaf.oid())))
                .toList();
    }
}
