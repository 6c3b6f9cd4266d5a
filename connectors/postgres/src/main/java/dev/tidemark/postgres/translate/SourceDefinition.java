package dev.tidemark.postgres.translate;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.spi.catalog.CatalogEntryKind;
import java.util.List;
import java.util.Optional;

/**
 * Something of a source's table that a translated object stands for, as the source's catalog lists it. The object's comment holds
 * these, so that the two catalogs can be compared by anyone, in either direction.
 */
public record SourceDefinition(
        @JsonProperty("kind") CatalogEntryKind kind,
        @JsonProperty("column") String column,
        @JsonProperty("name") String name,
        @JsonProperty("definition") String definition) {
    /** The start of such a comment. Targets store it, so it must not change. */
    public static final String MARK = "Translated from the source's ";

    private static final ObjectMapper JSON = new ObjectMapper();

    static String comment(List<SourceDefinition> definitions) {
        return MARK + JSON.valueToTree(definitions);
    }

    /** Empty unless the comment is as it was made. */
    public static Optional<List<SourceDefinition>> in(String comment) {
        try {
            return Optional.of(List.of(JSON.readValue(comment.substring(MARK.length()), SourceDefinition[].class)));
        } catch (JsonProcessingException e) {
            return Optional.empty();
        }
    }
}
