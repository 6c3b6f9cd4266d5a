package dev.tidemark.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.format.json.JsonRecordEncoder;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.ChangeBatch;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.spi.row.OutputShardRole;
import dev.tidemark.spi.row.OutputTable;
import dev.tidemark.spi.row.RowBatch;
import dev.tidemark.spi.row.SchemaVersion;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.Column;
import dev.tidemark.spi.schema.ColumnType;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tables with a column of every type, and random changes of them. */
public final class Samples {
    private static final ColumnType.Composite PAIR = new ColumnType.Composite(List.of(
            PortableTypes.column("n", "numeric(6,2)", 0),
            PortableTypes.column("tags", "text[]", 0),
            PortableTypes.column("day", "date", 0)));

    /** Canonical values by type, with the edges of each. */
    private static final Map<String, List<String>> VALUES = new LinkedHashMap<>();

    static {
        values("boolean", "t", "f");
        values("smallint", "0", "-32768");
        values("integer", "-2147483648", "2147483647", "7");
        values("bigint", "-9223372036854775808", "9223372036854775807", "0");
        values("oid", "4294967295");
        values("numeric", "1.50", "100", "-0.000000000000000000000000000001", "0", "NaN", "Infinity", "-Infinity");
        values("numeric(6,2)", "-0.05", "9999.99", "0.00", "1.28", "-1.28", "-1.29", "1.5", "NaN");
        values("numeric(18,0)", "999999999999999999", "-1");
        values("numeric(30,4)", "-100000000000000000000.0000", "-0.0001", "12.3400", "922337203685477.5808", "NaN");
        values("numeric(38,20)", "0.00000000000000000001", "-1.50000000000000000000");
        values("numeric(5,-2)", "12300", "0");
        values("real", "1.5", "-0", "1e+06", "123456", "1e-45", "NaN", "-Infinity");
        values(
                "double precision",
                "0.1",
                "-0",
                "1e+22",
                "9.999999999999999e+22",
                "5e-324",
                "12345678",
                "0.0001",
                "Infinity");
        values("text", "", "a b", "NULL", "é\n\"\\😀\u0001", "x".repeat(300));
        values("bytea", "\\x", "\\x00ff", "\\x41", "\\x414243", "\\xfbff7e01");
        values(
                "date",
                "2026-03-14",
                "0001-01-01",
                "0044-03-15 BC",
                "12345-01-01",
                "0000-00-00",
                "2026-02-30",
                "infinity",
                "-infinity");
        values(
                "timestamp without time zone",
                "2026-03-14 09:26:53.5",
                "1969-12-31 23:59:59.999999",
                "0044-03-15 00:00:00 BC",
                "0000-00-00 00:00:00",
                "infinity");
        values("timestamp(3) without time zone", "1969-12-31 23:59:59.999", "294276-12-31 23:59:59", "-infinity");
        values(
                "timestamp with time zone",
                "2026-03-14 09:26:53+00",
                "2026-03-14 09:26:53.123456789+00",
                "0001-01-01 00:00:00.5+00 BC",
                "12345-01-01 00:00:00+00",
                "-infinity");
        values("timestamp(0) with time zone", "2026-03-14 09:26:53+00");
        values("time without time zone", "09:26:53.5", "00:00:00", "24:00:00");
        values("time(3) without time zone", "09:26:53.125");
        values("time with time zone", "09:26:53.5+05:30", "23:00:00-08", "00:00:00+00");
        values("interval", "1 year 2 mons -3 days +04:05:06.5", "-00:00:01", "3 days", "infinity");
        values("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
        values("money", "$1,000.50", "-$0.05");
        values("xml", "<a/>");
        values("bit(1)", "0", "1");
        values("bit varying(12)", "", "101100001");
        values("json", "null", " [1, 2.50]", "{\"a\":\n1}", "\"x\"");
        values("text[]", "{}", "{a,NULL,\"NULL\",\"\",\"b \\\"c\\\\\"}", "[0:0]={b}", "{{a},{b}}");
        values("numeric(6,2)[]", "{1.00,NULL}", "{1.00,NaN}");
        values("timestamp with time zone[]", "{\"2026-03-14 09:26:53+00\",infinity}");
        values("bytea[]", "{\"\\\\x00\"}");
        values("pair", "(1.00,\"{a,NULL}\",2026-03-14)", "(,,)", "(,{},)", "(NaN,{a},)", "(1.00,)", "(1.00,,,)");
        values("pair[]", "{\"(1.00,\\\"{a,b}\\\",)\",NULL,\"(,{c},infinity)\",\"(,{},)\"}", "{}");
    }

    private Samples() {}

    private static void values(String type, String... values) {
        VALUES.put(type, List.of(values));
    }

    /** Its first column is the key, if it has one. */
    public static OutputTable table(boolean keyed, OutputShardRole sharding, Collection<String> types) {
        List<Column> columns = new ArrayList<>();
        for (String type : types) {
            int id = columns.size() + 1;
            columns.add(
                    type.startsWith("pair")
                            ? new Column(
                                    "c " + id,
                                    type.equals("pair") ? PAIR : new ColumnType.Array(PAIR, ','),
                                    type,
                                    id,
                                    PortableTypes.ENGINE)
                            : PortableTypes.column(id == 1 ? "id" : "c " + id, type, id));
        }
        TableName name = new TableName("public", "t");
        List<Integer> key = keyed ? List.of(0) : List.of();
        TableSchema schema = sharding == OutputShardRole.NONE
                ? new TableSchema(name, "1", null, columns, key)
                : OutputShardRole.widen(name, "1", columns, key, OutputShardRole.HIDDEN_COLUMN);
        return new OutputTable(name, SchemaVersion.of(1, new Stamp(1, 0), schema), schema, false, sharding);
    }

    public static OutputTable everyType(boolean keyed, OutputShardRole sharding) {
        return table(keyed, sharding, VALUES.keySet());
    }

    /** Packs a row, and returns where it starts. */
    public static int pack(ByteBuilder out, String... values) {
        int offset = out.size();
        Stream.of(values).forEach(value -> out.addValue(value == null ? null : value.getBytes(UTF_8)));
        return offset;
    }

    /** Inserts of the given rows. */
    public static ChangeBatch inserts(OutputTable table, String[]... values) {
        RowBatch rows = new RowBatch(0);
        Stream.of(values)
                .forEach(row -> rows.add(Operation.INSERT, table.schema(), RowBatch.NONE, pack(rows.data(), row)));
        return stamped(table, rows);
    }

    public static ChangeBatch stamped(OutputTable table, RowBatch rows) {
        ChangeBatch batch = new ChangeBatch(rows, false);
        IntStream.range(0, rows.size()).forEach(row -> batch.add(row, table, 1773480380000000000L + row / 3, row % 3));
        return batch;
    }

    /** Changes of every kind. An update of a keyed table may lack values. */
    public static ChangeBatch changes(OutputTable table, int count, Random random) {
        TableSchema schema = table.schema();
        RowBatch rows = new RowBatch(0);
        while (rows.size() < count) {
            int before = row(table, false, random, rows.data());
            switch (random.nextInt(8)) {
                case 0 -> rows.add(Operation.DELETE, schema, before, RowBatch.NONE);
                case 1, 2 ->
                    rows.add(
                            Operation.UPDATE,
                            schema,
                            before,
                            row(table, schema.keyed() && random.nextBoolean(), random, rows.data()));
                case 3 ->
                    rows.add(
                            schema.keyed() ? Operation.REKEY : Operation.UPDATE,
                            schema,
                            before,
                            row(table, schema.keyed() && random.nextBoolean(), random, rows.data()));
                case 4 -> {
                    if (table.sharding() == OutputShardRole.NONE) {
                        rows.add(Operation.TRUNCATE, schema, RowBatch.NONE, RowBatch.NONE);
                    } else {
                        rows.addEviction(schema, "eu".getBytes(UTF_8));
                    }
                }
                default -> rows.add(Operation.INSERT, schema, RowBatch.NONE, before);
            }
        }
        return stamped(table, rows);
    }

    private static int row(OutputTable table, boolean partial, Random random, ByteBuilder out) {
        int offset = out.size();
        for (Column column : table.schema().columns()) {
            List<String> values = VALUES.getOrDefault(column.declared(), List.of("eu", "us"));
            boolean required = column.id() == 1 || column.name().equals(OutputShardRole.HIDDEN_COLUMN);
            if (required || random.nextInt(6) > 0) {
                pack(out, values.get(random.nextInt(values.size())));
            } else {
                out.addInt(partial && random.nextBoolean() ? Tuple.ABSENT : Tuple.NULL);
            }
        }
        return offset;
    }

    public static ByteBuilder encode(ChangeEncoder encoder, ChangeBatch batch) {
        ByteBuilder out = new ByteBuilder(0);
        IntStream.range(0, batch.size()).forEach(change -> encoder.add(batch, change, out));
        return out;
    }

    public static List<String> json(ChangeBatch batch, boolean diff) {
        return encode(new JsonRecordEncoder(batch.table(0), diff, "{", new JsonRecordEncoder.Views()), batch)
                .toString()
                .lines()
                .toList();
    }

    public static RandomAccessBytes stored(byte[] file) {
        return new RandomAccessBytes() {
            @Override
            public long size() {
                return file.length;
            }

            @Override
            public byte[] read(long offset, int length) {
                return Arrays.copyOfRange(file, (int) offset, (int) Math.min(file.length, offset + length));
            }
        };
    }
}
