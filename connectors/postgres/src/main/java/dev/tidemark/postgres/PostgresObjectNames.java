package dev.tidemark.postgres;

import dev.tidemark.postgres.wire.PostgresConnection;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.schema.ShortHash;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** What a pipeline's objects on a server are called. They follow from the pipeline alone, so `drop` needs no state. */
record PostgresObjectNames(String stem, String slot, String publication, boolean temporary) {
    static PostgresObjectNames of(PipelineConfig pipeline, String database, String owner, boolean temporary) {
        String name = pipeline.get(PipelineOption.NAME);
        String readable = name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_");
        String stem = "tidemark_" + readable.substring(0, Math.min(30, readable.length())) + "_"
                + ShortHash.of(name + "\0" + database + "\0" + owner, 12);
        // Several runs without state may follow one database at once.
        String own = temporary ? stem + "_" + ShortHash.of(UUID.randomUUID().toString(), 8) : stem;
        String slot = pipeline.get(PipelineOption.SLOT);
        String publication = pipeline.get(PipelineOption.PUBLICATION);
        return new PostgresObjectNames(
                stem, slot.isEmpty() ? own : slot, publication.isEmpty() ? own : publication, temporary);
    }

    /** The comment on a publication that this pipeline made. It also tells whether the pipeline made the slot. */
    String comment(boolean withSlot) {
        return "Made by Tidemark for " + stem + (withSlot ? ", with its slot" : "");
    }

    /** The identity of a pipeline without state. It owns what is not there yet, and what bears its comment. */
    PostgresServerIdentity sourceIdentity(
            SourceServers servers, PostgresConnection sql, String system, String database) {
        Optional<String> comment = Publication.find(sql, publication).map(Publication::comment);
        boolean ownsSlot = slot.startsWith(stem)
                || comment.filter(comment(true)::equals).isPresent()
                || servers.slot(sql, slot).isEmpty();
        boolean ownsPublication =
                comment.map(text -> text.startsWith(comment(false))).orElse(true);
        return new PostgresServerIdentity(
                system, database, slot, ownsSlot, publication, ownsPublication, 0, TimelineHistory.UNKNOWN);
    }
}
