package dev.tidemark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** Stands in for a registry, by the reference of Confluent's REST API. Avro's own library decides what is backward compatible. */
public final class FakeSchemaRegistry implements AutoCloseable {
    private static final Pattern PATH =
            Pattern.compile("/sr/(?:subjects/([^/]+)/versions(/latest)?|schemas/ids/(\\d+))");

    /** The subjects whose compatibility is NONE. */
    public final Set<String> unchecked = ConcurrentHashMap.newKeySet();

    /** So many requests are still to be answered with 503. */
    public final AtomicInteger outage = new AtomicInteger();

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final List<String> schemas = new ArrayList<>();
    private final Map<Integer, Schema> parsed = new HashMap<>();
    private final Map<String, List<Integer>> subjects = new HashMap<>();

    private record Answer(int status, ObjectNode body) {
        static Answer error(int code, String message) {
            return new Answer(
                    code > 1000 ? code / 100 : code,
                    JsonNodeFactory.instance
                            .objectNode()
                            .put("error_code", code)
                            .put("message", message));
        }
    }

    public FakeSchemaRegistry() throws IOException {
        server.createContext("/", exchange -> {
            try (exchange) {
                Answer answer =
                        answer(exchange, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                exchange.sendResponseHeaders(answer.status, 0);
                exchange.getResponseBody().write(answer.body.toString().getBytes(UTF_8));
            }
        });
        server.start();
    }

    public String address() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/sr";
    }

    private synchronized Answer answer(HttpExchange exchange, String body) throws IOException {
        String basic =
                Base64.getEncoder().encodeToString((TestServers.USER + ":" + TestServers.SECRET).getBytes(UTF_8));
        String authorization = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
        Matcher path = PATH.matcher(exchange.getRequestURI().toString());
        if (outage.getAndDecrement() > 0) {
            return Answer.error(503, "Service Unavailable");
        } else if (!List.of("Basic " + basic, "Bearer " + TestServers.SECRET).contains(authorization)) {
            return Answer.error(401, "Unauthorized");
        } else if (!path.matches()) {
            return Answer.error(404, "HTTP 404 Not Found");
        } else if (path.group(3) != null) {
            return found(Integer.parseInt(path.group(3)));
        } else if (exchange.getRequestMethod().equals("POST") && path.group(2) == null) {
            return register(
                    path.group(1),
                    new ObjectMapper().readTree(body).get("schema").asText());
        }
        List<Integer> versions = versions(path.group(1));
        return versions.isEmpty()
                ? Answer.error(40401, "Subject not found.")
                : found(versions.get(versions.size() - 1));
    }

    private Answer found(int id) {
        return new Answer(
                200, JsonNodeFactory.instance.objectNode().put("id", id).put("schema", schemas.get(id - 1)));
    }

    private Answer register(String subject, String text) {
        List<Integer> versions = versions(subject);
        if (!versions.contains(schemas.indexOf(text) + 1)) {
            Schema schema = new Schema.Parser().parse(text);
            if (!versions.isEmpty() && !unchecked.contains(subject)) {
                var faults = SchemaCompatibility.checkReaderWriterCompatibility(
                                schema, schema(versions.get(versions.size() - 1)))
                        .getResult()
                        .getIncompatibilities();
                if (!faults.isEmpty()) {
                    return Answer.error(409, "Incompatible: " + faults.get(0).getMessage());
                }
            }
            if (!schemas.contains(text)) {
                schemas.add(text);
            }
            versions.add(schemas.indexOf(text) + 1);
        }
        return new Answer(200, found(schemas.indexOf(text) + 1).body.retain("id"));
    }

    public synchronized List<Integer> versions(String subject) {
        return subjects.computeIfAbsent(subject, name -> new ArrayList<>());
    }

    private synchronized Schema schema(int id) {
        return parsed.computeIfAbsent(id, absent -> new Schema.Parser().parse(schemas.get(id - 1)));
    }

    /** A key or a value in the wire format, as JSON. Kafka Connect reads only those whose schema is a version of their subject. */
    public @Nullable String decode(String subject, byte @Nullable [] message) {
        if (message == null) {
            return null;
        }
        int id = ByteBuffer.wrap(message).getInt(1);
        if (message[0] != 0 || !versions(subject).contains(id)) {
            throw new AssertionError("a message has no schema of " + subject);
        }
        try {
            BinaryDecoder in = DecoderFactory.get().binaryDecoder(message, 5, message.length - 5, null);
            String text = new GenericDatumReader<>(schema(id)).read(null, in).toString();
            if (!in.isEnd()) {
                throw new AssertionError("a message is longer than its value");
            }
            return text;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
