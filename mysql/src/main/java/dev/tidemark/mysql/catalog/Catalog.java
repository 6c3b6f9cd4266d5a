package dev.tidemark.mysql.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.failure.Failure;
import dev.tidemark.row.TableName;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The chosen tables at one place in the log. A checkpoint keeps it, as JSON that is compressed and in Base64.
 *
 * @param edition counts its changes
 * @param selection the patterns under which the server's tables were last listed
 * @param collations the default of each database then
 */
public record Catalog(
        int format, long edition, List<String> selection, List<Relation> tables, Map<String, String> collations) {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON = new ObjectMapper();

    public static final Catalog EMPTY = new Catalog(0, List.of(), List.of(), Map.of());

    public Catalog(long edition, List<String> selection, List<Relation> tables, Map<String, String> collations) {
        this(FORMAT, edition, selection, tables, collations);
    }

    public Map<TableName, Relation> byName() {
        Map<TableName, Relation> named = new LinkedHashMap<>();
        tables.forEach(table -> named.put(table.name(), table));
        return named;
    }

    /** With all the chosen tables as the server has them now. The edition stays if nothing differs. */
    public Catalog confirmed(Dictionary dictionary) {
        Amendment amendment = new Amendment(this, dictionary);
        amendment.confirm(true);
        return amendment.result();
    }

    public String encode() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            JSON.writeValue(out, this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    public static Catalog decode(String stored) {
        try (InputStream in =
                new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(stored)))) {
            JsonNode tree = JSON.readTree(in);
            if (tree.path("format").asInt() != FORMAT) {
                throw Failure.fatal(
                        "The state holds the source's tables in format " + tree.path("format")
                                + ", and this version reads format " + FORMAT + ".",
                        "Use the version of Tidemark that wrote it, or a later one.");
            }
            return JSON.treeToValue(tree, Catalog.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
