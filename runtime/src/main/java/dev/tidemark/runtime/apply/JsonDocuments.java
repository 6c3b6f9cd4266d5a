package dev.tidemark.runtime.apply;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;

/** What a JSON text has beyond the document that a binary type keeps of it. */
final class JsonDocuments {
    private static final JsonFactory STRICT = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();
    private static final ObjectMapper EXACT =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private JsonDocuments() {}

    /** Any other flaw is left to the target, which rejects it. */
    static boolean repeatsKey(byte[] data, int from, int length) {
        try (JsonParser parser = STRICT.createParser(data, from, length)) {
            parser.nextToken();
            parser.skipChildren();
            return false;
        } catch (IOException e) {
            return e instanceof JsonParseException flaw
                    && flaw.getOriginalMessage().startsWith("Duplicate field");
        }
    }

    /** Whether two texts are the same document, but for spaces, the order of keys and the spelling of numbers. */
    static boolean areEqual(String one, String other) {
        try {
            return EXACT.readTree(one)
                    .equals(
                            (left, right) -> left.isNumber() && right.isNumber()
                                    ? left.decimalValue().compareTo(right.decimalValue())
                                    : left.equals(right) ? 0 : 1,
                            EXACT.readTree(other));
        } catch (IOException e) {
            return false;
        }
    }
}
