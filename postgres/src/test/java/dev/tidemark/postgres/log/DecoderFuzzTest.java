package dev.tidemark.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.failure.Failure;
import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Shapes;
import dev.tidemark.postgres.wire.PostgresUri;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Tuple;
import dev.tidemark.sandbox.PostgresServer;
import dev.tidemark.task.Pool;
import dev.tidemark.testkit.Database;
import dev.tidemark.testkit.Fuzz;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The sound messages are a real server's. */
class DecoderFuzzTest {
    @Test
    void aDamagedMessageIsRefusedOrGivesWholeRowsOfItsOwnBytes() throws IOException {
        try (PostgresServer server = new PostgresServer(Map.of());
                Database db = new Database(server);
                Pool<Sql> pool = new Pool<>(() -> Sql.connect(new PostgresUri(db.uri(), Map.of())))) {
            db.execute(
                    "CREATE TABLE t (id int PRIMARY KEY, note text, doc jsonb); ALTER TABLE t ALTER note SET STORAGE EXTERNAL",
                    "INSERT INTO t VALUES (1, repeat('z', 9000), '{}'); CREATE PUBLICATION p FOR TABLE t",
                    "SELECT pg_create_logical_replication_slot('s', 'pgoutput')",
                    """
                    INSERT INTO t VALUES (2, 'é', NULL); UPDATE t SET id = 3 WHERE id = 1; DELETE FROM t WHERE id = 2;
                    SELECT pg_logical_emit_message(true, 'tidemark', 'of another run'); TRUNCATE t""");
            List<byte[]> messages =
                    db.values("""
                    SELECT encode(data, 'hex') FROM pg_logical_slot_peek_binary_changes(
                      's', NULL, NULL, 'proto_version', '1', 'publication_names', 'p', 'messages', 'true')""").stream().map(HexFormat.of()::parseHex).toList();
            assertThat(messages.stream().map(message -> (char) message[0]))
                    .contains('B', 'R', 'I', 'U', 'D', 'M', 'T', 'C');
            Layouts layouts = new Layouts(pool, new Shapes(Selection.EVERYTHING, false), List.of());
            Decoder decoder =
                    new Decoder(layouts, new Barriers(), new Alterations(null, layouts, false), true, RawText.NONE);
            byte[] relation = messages.get(1);
            byte[] insert = messages.get(2);

            for (byte[] message : messages) {
                boolean describes = message[0] == 'R';
                Fuzz.damage(message, describes ? 100 : 2000, Failure.class, input -> {
                    assertThat(rows(decoder, input, 0)).isEqualTo(rows(decoder, input, 't'));
                    if (describes) {
                        var unused = rows(decoder, insert, 0);
                    }
                });
                decoder.accept(relation, 0, relation.length);
            }
        }
    }

    private static List<String> rows(Decoder decoder, byte[] message, int filler) {
        var unused = decoder.take(0);
        decoder.accept(Fuzz.amid(message, filler), 16, 16 + message.length);
        Rows rows = decoder.take(0).rows();
        return IntStream.range(0, rows.size())
                .filter(rows::isRow)
                .mapToObj(row -> rows.schema(row)
                        .identify(rows.hasAfter(row) ? rows.after(row, new Tuple()) : rows.before(row, new Tuple())))
                .toList();
    }
}
