package dev.tidemark.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.format.avro.SchemaRegistry;
import dev.tidemark.http.HttpEndpoint;
import dev.tidemark.http.UploadBody;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.Failure;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;

/** A schema registry with Confluent's REST API. */
final class HttpSchemaRegistry implements SchemaRegistry {
    static final String ADDRESS = "schema_registry";
    private static final String PREFIX = ADDRESS + "_";
    static final List<String> PARAMETERS = Stream.concat(
                    Stream.of(ADDRESS),
                    Stream.of("user", "password", "token", "ca_cert", "client_cert", "client_key")
                            .map(PREFIX::concat))
            .toList();

    private static final String TYPE = "application/vnd.schemaregistry.v1+json";
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int LONGEST_REASON = 600;

    /** The codes for a subject and for a version. A wrong path has the same status. */
    private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402);

    private final HttpEndpoint endpoint;

    HttpSchemaRegistry(ServiceUri kafka) {
        String address = kafka.get(ADDRESS)
                .orElseThrow(() -> Failure.input(
                        "Avro in Kafka needs a schema registry.", "Add &" + ADDRESS + "=http://host:8081 to the URI."));
        if (!address.matches("(?i)https?://[^/@?,]+(/[^@?]*)?")) {
            throw Failure.input(
                    "The URI's parameter " + ADDRESS + " is not valid.",
                    "Give one address, such as https://host:8081, and credentials as " + PREFIX + "user and " + PREFIX
                            + "password.");
        }
        ServiceUri server = ServiceUri.of(address);
        String user = kafka.get(PREFIX + "user")
                .map(name -> name + ":" + kafka.get(PREFIX + "password").orElse(""))
                .orElse("");
        this.endpoint = new HttpEndpoint(
                new ServiceUri(server.scheme(), user, server.host(), server.path(), kafka.parameters()),
                List.copyOf(kafka.parameters().keySet()),
                PREFIX,
                kafka.get(PREFIX + "token").map("Bearer "::concat),
                Duration.ofSeconds(15));
    }

    private record Answer(int status, JsonNode body) {

        String reason() {
            String said = body.path("message").asText("no reason").replaceAll("\\p{Cntrl}+", " ");
            return said.length() > LONGEST_REASON ? said.substring(0, LONGEST_REASON) + "…" : said;
        }
    }

    private Answer ask(String method, String path, String body) {
        HttpResponse<String> response = endpoint.ask(method, path, TYPE, UploadBody.of(body.getBytes(UTF_8)));
        try {
            return new Answer(response.statusCode(), JSON.readTree(response.body()));
        } catch (JsonProcessingException e) {
            return new Answer(response.statusCode(), JSON.missingNode());
        }
    }

    private JsonNode require(Answer answer, String field, String about) {
        if (answer.status == 200 && answer.body.has(field)) {
            return answer.body.get(field);
        } else if (answer.status == 401 || answer.status == 403) {
            throw Failure.input(
                    "The schema registry " + endpoint.address() + " refuses access to " + about + ", with status "
                            + answer.status + ".",
                    answer.status == 401
                            ? "Check " + PREFIX + "user and " + PREFIX + "password, or " + PREFIX + "token."
                            : "Allow its user to read and write the subjects that begin with the topics' prefix.");
        }
        throw Failure.input(
                endpoint.address() + " gives no schema registry's answer for " + about + ": status " + answer.status
                        + ", " + answer.reason() + ".",
                "Check the parameter " + ADDRESS + ". Nothing is lost.");
    }

    @Override
    public int register(String subject, Schema schema) {
        String body = JSON.createObjectNode().put("schema", schema.toString()).toString();
        Answer answer = ask("POST", "subjects/" + subject + "/versions", body);
        if (answer.status == 409 || answer.status == 422) {
            throw Failure.fatal(
                    "The schema registry rejects the new schema of the subject " + subject + ": " + answer.reason(),
                    (answer.status == 409
                                    ? "Once the consumers can read it, send {\"compatibility\":\"NONE\"} by PUT to "
                                            + endpoint.address().replaceFirst("/$", "") + "/config/" + subject
                                    : "Check that the subject's mode is READWRITE, and that the registry's limits allow the schema")
                            + ", and run again. Nothing is lost.");
        }
        return require(answer, "id", "the subject " + subject).asInt();
    }

    /** One of another format is none. A registry then rejects Avro, unless it is told not to. */
    @Override
    public Optional<Version> latest(String subject) {
        Answer answer = ask("GET", "subjects/" + subject + "/versions/latest", "");
        if (NOT_FOUND.contains(answer.body.path("error_code").asInt())
                || !answer.body.path("schemaType").asText("AVRO").equals("AVRO")) {
            return Optional.empty();
        }
        String about = "the subject " + subject;
        return Optional.of(new Version(require(answer, "id", about).asInt(), parse(answer, about)));
    }

    @Override
    public Schema schema(int id) {
        return parse(ask("GET", "schemas/ids/" + id, ""), "the schema " + id);
    }

    private Schema parse(Answer answer, String about) {
        try {
            return new Schema.Parser()
                    .setValidateDefaults(false)
                    .parse(require(answer, "schema", about).asText());
        } catch (AvroRuntimeException e) {
            throw Failure.fatal(
                    "What the schema registry has for " + about + " cannot be read: " + e.getMessage(),
                    "Give the pipeline topics of its own, with another topic_prefix.");
        }
    }
}
