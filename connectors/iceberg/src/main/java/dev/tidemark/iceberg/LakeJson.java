package dev.tidemark.iceberg;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.spi.failure.Failure;

/** The JSON in table properties and staged files. */
final class LakeJson {
    private static final ObjectMapper JSON = new ObjectMapper();

    private LakeJson() {}

    static String write(Object value) {
        return JSON.valueToTree(value).toString();
    }

    static <T> T read(String text, Class<T> type) {
        try {
            return JSON.readValue(text, type);
        } catch (JsonProcessingException e) {
            throw Failure.fatal(
                    "What Tidemark has stored in the lake is damaged: " + e.getOriginalMessage(),
                    "Put it back as it was. Otherwise run `tidemark drop`, and start anew in an empty warehouse.");
        }
    }
}
