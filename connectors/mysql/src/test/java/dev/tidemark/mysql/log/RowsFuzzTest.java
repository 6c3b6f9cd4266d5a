package dev.tidemark.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.mysql.value.MysqlCharsets;
import dev.tidemark.mysql.value.UnreadableChangeException;
import dev.tidemark.mysql.wire.MysqlConnection;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.PacketCursor;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.task.ConnectionPool;
import dev.tidemark.testkit.Fuzz;
import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.MysqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The sound events are a real server's. Damage that leaves an event well-formed is for its checksum to find. */
class RowsFuzzTest {
    @Test
    void aDamagedEventIsRefusedOrGivesWholeRows() throws IOException {
        try (MysqlServer server = new MysqlServer("--binlog-checksum=NONE", "--loose-log-bin-compress-min-len=10");
                ConnectionPool<MysqlConnection> pool = new ConnectionPool<>(
                        () -> MysqlConnection.connectToRead(new MysqlUri(server.uri(""), Map.of())))) {
            new MysqlDatabase(server)
                    .execute(
                            """
                    CREATE TABLE t (id int PRIMARY KEY, a bigint unsigned, b decimal(30, 9), c float, d double, e bit(11), f year,
                      g date, h time(3), i datetime(6), j timestamp(2) NULL, k char(5), l varchar(300) CHARSET utf16, m blob, n binary(4),
                      o enum('x', 'y'), p set('r', 'w'), q json)""",
                            """
                    INSERT INTO t VALUES (1, 2, -12345678901.5, 1.5, 2.5, 77, 2026, '2026-03-14', '-1:02:03.4', '2026-03-14 09:26:53.5',
                      '2026-03-14 09:26:53', 'é', 'ñ', 0x00ff, 0x41, 'y', 'r,w', '{"a": [1, 2.5, "b"]}')""",
                            "UPDATE t SET a = NULL",
                            MysqlServer.MARIA ? "SET GLOBAL log_bin_compress = ON" : "DO 0",
                            "DELETE FROM t",
                            "FLUSH BINARY LOGS");
            MysqlCharsets charsets = pool.with(sql -> new MysqlCharsets(pool, sql));
            List<byte[]> events = events(server.dataFolder().resolve("binlog.000001"));
            byte[] map = events.stream()
                    .filter(event -> BinlogEvent.type(event) == BinlogEvent.TABLE_MAP)
                    .findFirst()
                    .orElseThrow();
            List<byte[]> changes = events.stream()
                    .filter(event -> BinlogEvent.operation(BinlogEvent.type(event)) != null)
                    .toList();
            assertThat(changes).hasSize(3);

            BinlogRowDecoder sound = decoder(TableMapEvent.of(map, charsets, MysqlServer.MARIA), charsets);
            for (byte[] change : changes) {
                Fuzz.damage(change, 5000, UnreadableChangeException.class, input -> decode(sound, input, change));
            }
            Fuzz.damage(map, 3000, UnreadableChangeException.class, input -> {
                TableMapEvent damaged = TableMapEvent.of(input, charsets, MysqlServer.MARIA);
                // The catalog would contradict any other.
                if (damaged.columns().stream()
                                .map(TableMapEvent.Logged::name)
                                .distinct()
                                .count()
                        == 18) {
                    decode(decoder(damaged, charsets), changes.get(0), changes.get(0));
                }
            });
        }
    }

    private static List<byte[]> events(Path file) throws IOException {
        List<byte[]> events = new ArrayList<>();
        for (PacketCursor log = PacketCursor.of(Files.readAllBytes(file), 4); log.hasMore(); ) {
            events.add(Arrays.copyOfRange(
                    log.data, log.skip(PacketCursor.of(log.data, log.at + 9).little(4)), log.at));
        }
        return events;
    }

    private static BinlogRowDecoder decoder(TableMapEvent map, MysqlCharsets charsets) {
        List<Column> columns = map.columns().stream()
                .map(column -> PortableTypes.column(column.name(), "text", 0))
                .toList();
        TableSchema schema = new TableSchema(new TableName("db", "t"), "1", null, columns, List.of());
        return new BinlogRowDecoder(
                map,
                -1,
                schema,
                map.columns().stream().map(TableMapEvent.Logged::type).toList(),
                charsets);
    }

    private static void decode(BinlogRowDecoder decoder, byte[] event, byte[] original) {
        RowBatch rows = new RowBatch(0);
        decoder.decode(
                UnreadableChangeException.guard(
                        () -> new RowsEvent(event, BinlogEvent.operation(BinlogEvent.type(original)))),
                rows);
        for (int row = 0; row < rows.size(); row++) {
            Tuple image = rows.hasAfter(row) ? rows.after(row, new Tuple()) : rows.before(row, new Tuple());
            assertThat(image.start(17) + Math.max(0, image.length(17)))
                    .isLessThanOrEqualTo(rows.data().size());
        }
    }
}
