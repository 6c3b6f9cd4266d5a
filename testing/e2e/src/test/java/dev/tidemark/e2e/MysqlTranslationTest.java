package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.testkit.PostgresDatabase;
import dev.tidemark.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application that moves from MySQL to PostgreSQL finds the names, types and behaviour that it relies on. */
class MysqlTranslationTest extends CutoverFixture {
    private static final String LONG_NAME = "L".repeat(64);

    @BeforeEach
    void connect() {
        use(Route.MYSQL_TO_POSTGRES);
    }

    private List<String> types(String table) {
        return replica.values(
                "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '" + table
                        + "'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum");
    }

    private boolean isMaria() {
        return db.value("SELECT version()").contains("MariaDB");
    }

    private void assertProven() {
        JsonNode result = verify(0);
        assertFinds(result);
        assertThat(result.path("schema")).isEmpty();
    }

    private static void assertRejects(TestDatabase database, String... statements) {
        for (String statement : statements) {
            assertThatThrownBy(() -> database.execute(statement))
                    .as(statement)
                    .hasMessageMatching("(?s).*(violates|invalid input value).*");
        }
    }

    @Test
    void theApplicationWorksAfterACutoverAndItsRowsComeBack() {
        db.execute(
                """
                CREATE TABLE Users (
                  ID bigint unsigned AUTO_INCREMENT PRIMARY KEY, Email varchar(30) NOT NULL UNIQUE, Active tinyint(1) NOT NULL DEFAULT 1,
                  Mood enum('sad', 'ok') NOT NULL DEFAULT 'ok', Tags set('a', 'b'), Extra json, Token char(36) COLLATE utf8mb4_bin NOT NULL DEFAULT (uuid()),
                  Due date NOT NULL DEFAULT (curdate() + interval 7 day), Price decimal(8, 2) CHECK (Price >= 0), Gross decimal(8, 2) AS (Price * 1.2) STORED,
                  Seen timestamp(6) NOT NULL DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6), Slug varchar(255), Bio text,
                  Salt varbinary(8) NOT NULL DEFAULT '', %s int,
                  CONSTRAINT Plausible CHECK (Email LIKE '%%@%%'), UNIQUE KEY Start (Slug(5)), KEY Story (Bio(20), Price), FULLTEXT KEY Words (Bio))""".formatted(LONG_NAME),
                "CREATE TABLE Posts (ID int PRIMARY KEY, UserID bigint unsigned, Hash bigint unsigned, CONSTRAINT Wrote FOREIGN KEY (UserID) REFERENCES Users (ID) ON DELETE CASCADE)",
                "INSERT INTO Users (Email, Price, Slug, Extra, Seen) VALUES ('Ann@x', 10, 'hello world', '{\"b\":1,  \"a\":2.0}', '2020-01-01')",
                "INSERT INTO Posts VALUES (1, 1, 18446744073709551615)");
        flags("--owner", "owner_" + db.name());
        assertThat(start("check", "--json").succeeds().out())
                .contains("\"public.users\"")
                .doesNotContain("cannot translate");
        replicate();
        assertThat(types("users"))
                .startsWith(
                        "id bigint", "email citext", "active boolean", "mood users_mood", "tags text", "extra jsonb");
        assertThat(types("posts")).containsExactly("id integer", "userid bigint", "hash numeric(20,0)");
        assertThat(verify(0).path("schema").findValuesAsText("name"))
                .containsExactly("column:" + db.name() + ".Users." + LONG_NAME);
        cutover("--reverse", "back.yaml", "--accept", "column:*.L*");

        replica.execute(
                "SET ROLE owner_" + db.name(),
                "INSERT INTO Users (Email, Price, Tags) VALUES ('bob@x', 5, 'a,b')",
                "UPDATE Users SET Price = 10 WHERE ID = 1");
        assertThat(
                        replica.lines(
                                "SELECT ID, Active, Mood, length(Token), Due - current_date, Gross FROM Users WHERE Email = 'BOB@X'"))
                .containsExactly("[2, t, ok, 36, 7, 6.00]");
        assertThat(replica.holds("Seen < '2021-01-01' FROM Users WHERE ID = 1")).isTrue();
        replica.execute("UPDATE Users SET Price = 20 WHERE Email LIKE 'ann%'");
        assertThat(replica.holds("Seen > now() - interval '1 hour' AND Gross = 24 FROM Users WHERE ID = 1"))
                .isTrue();
        assertRejects(
                replica,
                "INSERT INTO Users (Email) VALUES ('ANN@x')",
                "INSERT INTO Users (Email) VALUES ('nobody')",
                "INSERT INTO Users (Email) VALUES (repeat('@', 31))",
                "INSERT INTO Users (Email, Price) VALUES ('c@x', -1)",
                "INSERT INTO Users (Email, Mood) VALUES ('c@x', 'angry')",
                "INSERT INTO Users (Email, Tags) VALUES ('c@x', 'a,c')",
                "INSERT INTO Users (Email, Slug) VALUES ('c@x', 'HELLO there')",
                "INSERT INTO Posts VALUES (2, 9)");

        tidemark("run", "back.yaml", "--until", "now").succeeds();
        assertThat(db.lines("SELECT Email, Active + 0, Gross FROM Users ORDER BY ID"))
                .containsExactly("[Ann@x, 1, 24.00]", "[bob@x, 1, 6.00]");
        if (isMaria()) {
            assertThat(db.value("SELECT Extra FROM Users WHERE ID = 1")).isEqualTo("{\"b\":1,  \"a\":2.0}");
        }
        tidemark("cutover", "back.yaml", "--reverse", "again.yaml", "--accept", "column:*.l*")
                .succeeds();
        db.execute(
                "INSERT INTO Users (Email, Active) VALUES ('cy@x', 0)",
                "ALTER TABLE Users MODIFY Mood enum('sad', 'ok', 'new') NOT NULL DEFAULT 'ok'",
                "UPDATE Users SET Mood = 'new'");
        tidemark("run", "again.yaml", "--until", "now").succeeds();
        assertThat(replica.lines("SELECT Active, Mood FROM Users WHERE Email = 'CY@x'"))
                .containsExactly("[f, new]");
    }

    /** The trigger computes every column again, and the result must be what the source has computed. */
    @Test
    void expressionsGiveTheSourcesValues() {
        String columns = """
                bigint: i * i + j - 1 | -i | abs(j) | i DIV nullif(j, 0) | i % nullif(j, 0) | ceil(d) | floor(d) | round(d) | round(f) | d * 2 | cast(d AS signed) | b + 1
                int: i > j | i <= j AND NOT b | i = j OR s IS NULL | i <=> j | i <> 0 | i BETWEEN -5 AND 5 | j NOT IN (2, -3) | i >= '7' | d < f | if(i, 1, 2) | NOT (i = 7)
                int: s = 'ABC' | s <> t | s IN ('abc', 'x') | s LIKE 'A_c%' | t LIKE 'a%' | t NOT LIKE '%B%' | s REGEXP '^[a-c]+ *$' | t NOT REGEXP 'b' | e = 'OK' | t = 'aBc'
                int: char_length(s) | length(t) | length(y) | year(at) | month(day) | day(day) | hour(at) | minute(at) | datediff(at, day) | to_days(day) | day < at | day >= '2024-02-29'
                decimal(20, 4): i / nullif(j, 0) | d / 3 | round(d, 1) | greatest(i, d) | least(i, j, 0) | coalesce(i, d, 0) | ifnull(j, -1.5) | CASE j WHEN 2 THEN d WHEN -3 THEN i END
                double: f * 2 + i | f / 4 | floor(f)
                varchar(99): concat(s, '-', i, d, day, b) | concat_ws('/', s, t, j) | upper(t) | lower(s) | trim(s) | ltrim(t) | rtrim(s) | left(s, 2) | right(t, 1) | substring(t, 2)
                varchar(99): substring(s, 2, 1) | replace(t, 'a', 'it''s \\\\') | md5(t) | nullif(s, 'abc') | CASE WHEN b THEN e WHEN i < 0 THEN 'low' ELSE s END | cast(i AS char)
                varchar(99): json_unquote(json_extract(doc, '$.a')) | json_unquote(json_extract(doc, '$.b[1]."c d"')) | json_extract(doc, '$.a')
                date: day + interval 1 month | day - interval 1 year | date(at) | day + interval 2 week
                datetime: at + interval 90 minute | day - interval 1 second | greatest(at, day)
                varbinary(20): unhex(md5(t)) | y
                tinyint(1): i > 0
                enum('no', 'yes'): if(b, 'yes', 'no')
                json: json_array(i, t, NULL) | json_object('n', d, 'doc', json_extract(doc, '$.b'))""";
        List<String> generated = new ArrayList<>();
        for (String line : (columns
                        + (isMaria() ? "\nvarchar(99): json_value(doc, '$.a') | json_value(doc, '$.b')" : ""))
                .lines()
                .toList()) {
            String[] parts = line.split(": ", 2);
            for (String expression : parts[1].split(" \\| ", -1)) {
                generated.add("g" + generated.size() + " " + parts[0] + " AS (" + expression + ") STORED");
            }
        }
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, i int, j smallint, d decimal(8, 2), f double, b tinyint(1), s varchar(9) COLLATE utf8mb4_general_ci, t varchar(9) COLLATE utf8mb4_bin,"
                        + " e enum('sad', 'ok'), y varbinary(9), day date, at datetime, doc json, "
                        + String.join(", ", generated) + ") CHARSET utf8mb4",
                """
                INSERT INTO t (id, i, j, d, f, b, s, t, e, y, day, at, doc) VALUES
                  (1, 2000000000, 2, 2.50, 2.5, 1, 'abc ', 'aBc ', 'ok', 'ab', '2024-01-31', '2024-02-29 23:15:00', '{"a": "x", "b": [1, {"c d": 1.5}]}'),
                  (2, -7, -3, -2.55, -1.25, 0, ' Éa', 'äb', 'sad', '', '2024-02-29', '2024-02-29 00:00:00', '{"a": true, "b": 7}'),
                  (3, 7, 0, 0, 0, 0, '', '', 'ok', x'00ff', '1900-03-01', '1999-12-31 23:59:59', '{"b": []}'),
                  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""");
        assertThat(start("check").succeeds().out()).doesNotContain("cannot translate");
        replicate();
        assertProven();
        replica.execute("UPDATE t SET g0 = 0");
        assertProven();
    }

    @Test
    void schemaChangesAreTranslatedToo() {
        db.execute(
                "CREATE TABLE Item (ID int PRIMARY KEY, Name varchar(5), Size enum('s', 'l'), Sold tinyint(1), Rank_ tinyint, N int, Twice int AS (N * 2) STORED, CONSTRAINT Small CHECK (N < 5), UNIQUE KEY Start (Name(2)))",
                "INSERT INTO Item (ID, Name, Size, Sold, Rank_, N) VALUES (1, 'a', 'l', 1, 9, 1)");
        TidemarkProcess run = follow();
        String type = replica.value("SELECT 'item_size'::regtype::oid");
        db.execute(
                "ALTER TABLE Item MODIFY Size enum('s', 'l', 'xl'), MODIFY Name varchar(9), MODIFY Rank_ tinyint(1), ADD Doc json, ADD Fresh tinyint(1) NOT NULL DEFAULT 1, ADD Kind enum('x', 'y') NOT NULL",
                "INSERT INTO Item (ID, Name, Size, Doc, Kind) VALUES (2, 'long name', 'xl', '{\"b\":1,\"a\":2}', 'y')");
        awaitMarker(run);
        assertThat(replica.value("SELECT 'item_size'::regtype::oid")).isEqualTo(type);
        db.execute(
                "ALTER TABLE Item MODIFY Size enum('s', 'm', 'l', 'xl'), MODIFY Sold smallint, DROP CONSTRAINT Small, DROP KEY Start",
                "INSERT INTO Item (ID, Name, Size, Sold, N) VALUES (3, 'lo', 'm', 7, 9)",
                "ALTER TABLE Item RENAME COLUMN Name TO Title",
                "RENAME TABLE Item TO Article",
                "CREATE TABLE Later (ID int PRIMARY KEY, At datetime ON UPDATE current_timestamp)");
        awaitMarker(run);
        assertThat(copiesOf(replica, "Article")).isOne();
        assertThat(replica.values("SELECT id FROM article ORDER BY size")).containsExactly("3", "1", "2");
        assertThat(types("article"))
                .contains(
                        "title citext",
                        "sold smallint",
                        "rank_ smallint",
                        "doc jsonb",
                        "fresh boolean",
                        "kind article_kind");
        db.execute(
                "ALTER TABLE Article MODIFY Doc longtext",
                "DELETE FROM Article WHERE ID = 3",
                "ALTER TABLE Article MODIFY Size enum('l', 'xl')",
                "CREATE TABLE later (id int PRIMARY KEY)");
        run.stop();
        replicate();
        assertProven();
        db.execute("DROP TABLE Article, Later");
        replicate();
        assertThat(
                        replica.values(
                                "SELECT typname FROM pg_type WHERE typtype = 'e' UNION SELECT proname FROM pg_proc WHERE proname ~ 'computed'"))
                .isEmpty();
    }

    @Test
    void aValueThatATranslatedTypeCannotHoldIsNamedAndItsColumnCanStayAsItIs() {
        db.execute(
                "CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, state tinyint(1), paid tinyint(1))",
                "INSERT INTO t VALUES (1, 1, 1), (9223372036854775808, 0, 0)");
        assertThat(start("check").exits(2).out()).contains("2^63 or more in the column id", "Add t.id to `verbatim`");
        replicate("--verbatim", "t.id");
        db.execute("UPDATE t SET state = 5 WHERE id = 1");
        start("run", "--until", "now").fails(1, "key (id)=(1)", "other than 0 and 1", "Add t.state to `verbatim`");
        replicate("--verbatim", "t.state");
        replicate();
        assertThat(types("t")).containsExactly("id numeric(20,0)", "state smallint", "paid boolean");
        assertProven();
        start("check", "--verbatim", "boolean").fails(2, "booleans", "orders.status");
    }

    @Test
    void jsonKeepsAllThatItsTextHolds() {
        assumeTrue(isMaria(), "MySQL's JSON is binary already");
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, doc json)",
                "INSERT INTO t VALUES (1, '{\"a\": {\"b\": 1, \"b\": 2}}'), (2, '[\"\\\\u0000\"]')");
        assertThat(start("check").exits(2).out()).contains("the same key twice", "a NUL character");
        replicate("--verbatim", "json");
        assertThat(replica.values("SELECT doc FROM t ORDER BY id"))
                .isEqualTo(db.values("SELECT doc FROM t ORDER BY id"));
        assertThatThrownBy(() -> replica.execute("INSERT INTO t VALUES (3, '{')"))
                .hasMessageContaining("json");
        assertProven();
    }

    @Test
    void whatCannotBeTranslatedIsListedWithItsDefinitionAndBlocksTheCutover() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, s varchar(9), sum bigint AS (crc32(s)) STORED, n int, copy int DEFAULT (abs(n)), CONSTRAINT late CHECK (s > 'm'))",
                "CREATE VIEW v AS SELECT id FROM t WHERE s <> 'hunter2'",
                "INSERT INTO t (id, s) VALUES (1, 'x')");
        assertThat(start("check").succeeds().out())
                .contains(
                        "crc32(`s`)",
                        "the function crc32",
                        "abs(`n`)",
                        "computed from another column",
                        "`s` > ",
                        "the order of texts",
                        "--accept view:" + db.name() + ".v",
                        "<> '…'")
                .doesNotContain("hunter2");
        replicate();
        String[] names = Stream.of("generated:DB.t.sum", "default:DB.t.copy", "check:DB.t.late", "view:DB.v")
                .map(name -> name.replace("DB", db.name()))
                .toArray(String[]::new);
        TidemarkProcess refused = start("cutover").exits(2);
        assertThat(refused.out() + refused.err()).contains(names);
        cutover("--accept", String.join(",", names));
    }

    @Test
    void whatIsTakenFromTheTargetByHandIsMissed() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, s varchar(9), n int AS (id + 1) STORED, CONSTRAINT small CHECK (id < 5), UNIQUE KEY start (s(2)))");
        replicate();
        replica.execute("ALTER TABLE t DROP CONSTRAINT small, DISABLE TRIGGER computed_columns", "DROP INDEX t_start");
        assertThat(verify(0).path("schema").findValuesAsText("name"))
                .contains(
                        "check:" + db.name() + ".t.small",
                        "key:" + db.name() + ".t.start",
                        "generated:" + db.name() + ".t.n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "min"})
    void theWayBackKeepsTheSourcesOwnValues(String rule) {
        db.execute(
                "SET sql_mode = ''",
                "CREATE TABLE t (id int PRIMARY KEY, d date NOT NULL DEFAULT '0000-00-00', e datetime, s varchar(9), n int)",
                "CREATE TABLE keyless (d date NOT NULL, n int)",
                "INSERT INTO t VALUES (1, '0000-00-00', '2024-00-15', 'a\\0b', 0), (2, '0001-01-01', NULL, 'c', 0), (3, '0000-00-00', '0000-00-00', 'a\\0b', 0)",
                "INSERT INTO keyless VALUES ('0000-00-00', 0)");
        flags("--zero-dates", rule, "--nul-characters", "strip");
        replicate();
        String[] accepted = rule.equals("null") ? new String[] {"--accept", "not-null:*,default:*"} : new String[0];
        cutover(Stream.concat(Stream.of("--reverse", "back.yaml"), Stream.of(accepted))
                .toArray(String[]::new));
        replica.execute(
                "UPDATE t SET n = 1",
                "UPDATE t SET d = '2020-01-01', s = 'new' WHERE id = 3",
                "INSERT INTO t (id) VALUES (4)",
                "UPDATE keyless SET n = 1");
        tidemark("run", "back.yaml", "--until", "now").succeeds();
        assertThat(
                        db.values(
                                "SELECT concat_ws('|', id, d, e, s, n) FROM t UNION ALL SELECT concat_ws('|', d, n) FROM keyless"))
                .containsExactlyInAnyOrder(
                        "1|0000-00-00|2024-00-15 00:00:00|a\0b|1",
                        "2|0001-01-01|c|1",
                        "3|2020-01-01|0000-00-00 00:00:00|new|1",
                        "4|0000-00-00",
                        "0000-00-00|1");
        tidemark("verify", "back.yaml").succeeds();
    }

    @Test
    void lettersBeyondAsciiAreFoldedIfTheTargetsLocaleKnowsThem() {
        db.execute(
                "CREATE TABLE t (name varchar(9) PRIMARY KEY) COLLATE utf8mb4_general_ci",
                "INSERT INTO t VALUES ('Ärger')");
        for (String locale : List.of("C", "C.UTF-8")) {
            replica = closing(new PostgresDatabase(
                    ReplicaFixture.targetServer(), "TEMPLATE template0 ENCODING UTF8 LOCALE '" + locale + "'"));
            to = replica.uri();
            boolean warned = replicate().err().contains("knows only the letters of ASCII");
            assertThat(warned).isEqualTo(locale.equals("C")).isNotEqualTo(replica.holds("name = 'äRGER' FROM t"));
        }
    }

    @Test
    void aTableThatTheUserHasMadeStaysAsItIs() {
        db.execute(
                "CREATE TABLE Own (ID int PRIMARY KEY, Paid tinyint(1))",
                "CREATE TABLE Lower (ID int PRIMARY KEY, Paid tinyint(1))",
                "INSERT INTO Own VALUES (1, 5)",
                "INSERT INTO Lower VALUES (1, 1)");
        replica.execute(
                "CREATE TABLE \"Own\" (\"ID\" int PRIMARY KEY, \"Paid\" smallint)",
                "CREATE TABLE lower (id int PRIMARY KEY, paid boolean)");
        replicate();
        db.execute("ALTER TABLE Own ADD Sent tinyint(1)", "ALTER TABLE Lower ADD Sent tinyint(1)");
        replicate();
        assertThat(types("\"Own\"")).containsExactly("ID integer", "Paid smallint", "Sent smallint");
        assertThat(types("lower")).containsExactly("id integer", "paid boolean", "sent boolean");
        assertProven();
    }
}
