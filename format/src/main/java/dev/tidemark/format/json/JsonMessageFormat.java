package dev.tidemark.format.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.tidemark.format.MessageFormat;
import dev.tidemark.spi.row.Stamp;
import java.io.IOException;
import java.util.Optional;

/** Messages as JSON text. */
public final class JsonMessageFormat implements MessageFormat {
    /** Begins no row's key. Kafka Connect reads such a key with or without schemas. */
    private static final String PLACEHOLDER = "{\"schema\":null,\"payload\":\"";

    private static final ObjectMapper JSON = JsonMapper.builder(JsonRecordParser.JSON.copy())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    @Override
    public JsonNode read(byte[] message) throws IOException {
        return JSON.readTree(message);
    }

    @Override
    public byte[] placeholderKey(String topic, String name) {
        return (PLACEHOLDER + name + "\"}").getBytes(UTF_8);
    }

    @Override
    public boolean isPlaceholder(byte[] key) {
        return new String(key, UTF_8).startsWith(PLACEHOLDER);
    }

    @Override
    public Optional<byte[]> resolved(String topic, Stamp stamp) {
        return Optional.of(JsonRecordEncoder.resolved(stamp).getBytes(UTF_8));
    }

    @Override
    public String show(byte[] key) {
        return new String(key, UTF_8);
    }
}
