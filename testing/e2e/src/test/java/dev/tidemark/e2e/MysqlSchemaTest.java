package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.MysqlServer;
import dev.tidemark.testkit.SqlClient;
import dev.tidemark.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Schema changes of MySQL, on their way into a replica or a feed. */
class MysqlSchemaTest extends AnyEngineFixture {
    MysqlSchemaTest() {
        super(Engine.MYSQL);
    }

    private static List<String> definitions(TestDatabase database) {
        return database.values("SHOW TABLES").stream()
                .filter(table -> !table.equals("_tidemark_state"))
                .flatMap(table -> database.connect()
                        .table("SHOW CREATE TABLE `" + table.replace("`", "``") + "`")
                        .get(0)
                        .get(1)
                        .lines()
                        .map(line -> table
                                + line.replaceAll(
                                        ",$| AUTO_INCREMENT=\\d+| CHARACTER SET \\w+| COLLATE "
                                                + (MysqlServer.MARIA ? "-" : "utf8mb4_0900_ai_ci"),
                                        "")))
                .toList();
    }

    private void assertSameDatabase() {
        assertSame(definitions(replica), definitions(db));
        for (String table : db.values("SHOW TABLES")) {
            String rows = "SELECT * FROM `" + table.replace("`", "``") + "`";
            assertSame(replica.lines(rows), db.lines(rows));
        }
    }

    @Test
    void aReplicaGetsTheSameDefinitionsAndFollowsTheirChangesWithoutACopy() {
        useReplica(Engine.MYSQL);
        db.execute(
                "CREATE TABLE parent (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, code char(3) CHARSET latin1 NOT NULL UNIQUE) COMMENT 'it''s'",
                """
                CREATE TABLE `odd``name` (id int, k enum('2','1','x'), s set('r','w'), parent bigint unsigned, a int DEFAULT 1 COMMENT 'a', b int, n int AUTO_INCREMENT, body text,
                  seen datetime(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), PRIMARY KEY (id, k), KEY (n), KEY start (body(9), a DESC), FULLTEXT (body),
                  CONSTRAINT small CHECK (id < 99), CONSTRAINT up FOREIGN KEY (parent) REFERENCES parent (id))""",
                "INSERT INTO parent VALUES (18446744073709551614, 'abc')",
                "INSERT INTO `odd``name` (id, k, s, parent, a, b) VALUES (1, '1', 'r,w', 18446744073709551614, 5, 6), (2, 'x', '', NULL, 7, 8)");
        replicate();
        assertSameDatabase();
        db.execute(
                "RENAME TABLE `odd``name` TO flag",
                "UPDATE flag SET s = 'w'",
                "ALTER TABLE flag MODIFY k enum('new','2','1','x') NOT NULL",
                "DELETE FROM flag WHERE id = 2",
                "ALTER TABLE flag CHANGE a b int FIRST, CHANGE b a bigint AFTER s, DROP CONSTRAINT small",
                "INSERT INTO flag (id, k, a) VALUES (100, 'new', 9000000000)",
                "/* a comment */ ALTER TABLE flag ADD (c decimal(5,2) NOT NULL DEFAULT 1.5, d varchar(9) NOT NULL), ADD e bool DEFAULT true AFTER id, ADD f date DEFAULT '2026-03-14' FIRST /*!50600 , ALGORITHM = COPY */",
                "ALTER TABLE parent DROP INDEX code, MODIFY code varchar(5) CHARSET utf8mb4",
                "INSERT INTO parent VALUES (1, 'abc'), (2, '😀')",
                "CREATE TABLE twin LIKE parent",
                "INSERT INTO twin VALUES (3, 'tw')",
                "CREATE TABLE chosen AS SELECT id, a FROM flag",
                "CREATE TABLE one (id int PRIMARY KEY)",
                "CREATE TABLE two (id int PRIMARY KEY)",
                "INSERT INTO one VALUES (1)",
                "RENAME TABLE one TO aside, two TO one, aside TO two",
                "INSERT INTO one VALUES (2)",
                "SET sql_mode = 'ANSI_QUOTES'",
                "ALTER TABLE \"twin\" RENAME COLUMN \"code\" TO \"my code\", RENAME TO twins");

        replicate();

        assertSameDatabase();
        assertThat(Stream.of("flag", "parent", "twins", "chosen", "one", "two").map(table -> copiesOf(replica, table)))
                .containsOnly(1);
    }

    @ParameterizedTest
    @EnumSource(
            value = Engine.class,
            names = {"POSTGRES", "MYSQL"})
    void aChangeWhoseValuesAreNotInTheLogCopiesTheTableAgain(Engine target) {
        useReplica(target);
        List<String> changes = List.of(
                "ADD token varchar(40) DEFAULT (uuid())",
                "MODIFY v varchar(2)",
                "MODIFY v int NOT NULL",
                "ADD twice int AS (id * 2) STORED",
                "DROP PRIMARY KEY, ADD n serial",
                "DROP PARTITION p0",
                "EXCHANGE PARTITION p0 WITH TABLE spare");
        List<String> tables = IntStream.range(0, changes.size())
                .mapToObj(number -> "t" + number)
                .toList();
        for (int number = 0; number < changes.size(); number++) {
            db.execute(
                    "CREATE TABLE t" + number + " (id int PRIMARY KEY, v varchar(9))"
                            + (changes.get(number).contains("PARTITION")
                                    ? " PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (2), PARTITION p1 VALUES LESS THAN MAXVALUE)"
                                    : ""),
                    "INSERT INTO t" + number + " VALUES (1, '12 ab'), (2, NULL)");
        }
        db.execute("CREATE TABLE spare (id int PRIMARY KEY, v varchar(9))", "INSERT INTO spare VALUES (0, 'spare')");
        replicate();
        for (int number = 0; number < changes.size(); number++) {
            // MySQL refuses to log a default that differs from run to run as a statement of its own.
            String change = MysqlServer.MARIA
                    ? changes.get(number)
                    : changes.get(number).replace("uuid()", "id + 7");
            db.execute(
                    "SET sql_mode = ''",
                    "ALTER TABLE t" + number + " " + change,
                    "INSERT INTO t" + number + " (id, v) VALUES (3, 3)");
        }
        db.execute(
                "SET sql_log_bin = 0",
                "ALTER TABLE spare ADD unlogged int DEFAULT 1",
                "CREATE TABLE secret (id int PRIMARY KEY)",
                "INSERT INTO secret VALUES (1)",
                "SET sql_log_bin = 1",
                "INSERT INTO spare VALUES (5, 'x', 2)",
                "INSERT INTO secret VALUES (2)");

        replicate();

        assertReplicated(tables.toArray(String[]::new));
        assertReplicated("spare", "secret");
    }

    private void ghost(String column, boolean swaps) {
        db.execute(
                "CREATE TABLE _item_ghc (id int PRIMARY KEY)",
                "INSERT INTO _item_ghc VALUES (1)",
                "CREATE /* gh-ost */ TABLE _item_gho LIKE item",
                "ALTER /* gh-ost */ TABLE _item_gho ADD " + column + " text",
                "INSERT INTO _item_gho SELECT *, NULL FROM item",
                "CREATE TABLE _item_del (id int PRIMARY KEY)",
                "DROP TABLE _item_del, _item_ghc");
        db.execute(
                swaps
                        ? "rename /* gh-ost */ table item to _item_del, _item_gho TO item; DROP TABLE _item_del; UPDATE item SET "
                                + column + " = 'n'"
                        : "DROP TABLE _item_gho");
    }

    @Test
    void aSwapByGhostArrivesAsOneChangeWithoutACopy() {
        db.execute("CREATE TABLE item (id int PRIMARY KEY, cost int, KEY (cost))", "INSERT INTO item VALUES (1, 5)");
        catchUp();
        useReplica(Engine.MYSQL);
        TidemarkProcess run = follow();
        ghost("note", true);
        ghost("abandoned", false);
        ghost("more", true);
        awaitMarker(run);
        to = feed.toString();

        FeedReplay replay = catchUp();

        assertThat(replay.topics()).containsExactly("item");
        assertThat(replay.changes("item"))
                .extracting(FeedReplay.Change::version)
                .containsExactly(1, 2, 3);
        assertSameDatabase();
        assertThat(copiesOf(replica, "item")).isEqualTo(1);
    }

    @Test
    void anyOtherSwapArrivesAsOneChangeAndACopy() {
        db.execute(
                "CREATE TABLE item (id int PRIMARY KEY, cost int)", "INSERT INTO item VALUES (1, 5), (2, 6), (3, 7)");
        catchUp();
        useReplica(Engine.MYSQL);
        replicate();
        for (String change : List.of("MODIFY cost bigint", "ADD note text")) {
            db.execute(
                    db.connect().table("SHOW CREATE TABLE item").get(0).get(1).replace("`item`", "`_item_new`"),
                    "ALTER TABLE _item_new " + change,
                    "INSERT INTO _item_new (id, cost) SELECT id, cost FROM item ORDER BY id LIMIT 1, 9",
                    "RENAME TABLE item TO _item_old, _item_new TO item",
                    "DROP TABLE _item_old",
                    "UPDATE item SET cost = cost + 9000000000");
        }
        ghost("abandoned", false);
        replicate();
        to = feed.toString();

        FeedReplay replay = catchUp();

        assertThat(replay.topics()).containsExactly("item");
        assertInStep(replay, "item");
        assertThat(replay.changes("item"))
                .last()
                .extracting(FeedReplay.Change::version)
                .isEqualTo(3);
        assertSameDatabase();
        assertThat(replica.values("SELECT id FROM item")).containsExactly("3");
    }

    @ParameterizedTest
    @EnumSource(
            value = Engine.class,
            names = {"POSTGRES", "MYSQL"})
    void randomChangesWithKillsEndInTheSameRows(Engine target) {
        useReplica(target);
        Random random = new Random(Long.getLong("firstSeed", 1));
        SqlClient client = db.connect();
        List<String> history = new ArrayList<>();
        TidemarkProcess run = follow();
        for (int step = 0; step < Integer.getInteger("rounds", 3) * 80; step++) {
            String statement = randomStatement(random);
            try {
                client.execute(statement);
                history.add(statement);
            } catch (IllegalStateException refused) {
                // Many of them do not fit the tables as they are.
            }
            if (step % 80 == 60) {
                run.kill();
                run = start("run");
            } else if (step % 80 == 30) {
                awaitMarker(run);
            }
        }
        awaitMarker(run);

        assertThat(history).hasSizeGreaterThan(50);
        assertReplicated(db.values("SHOW TABLES").toArray(String[]::new));
        if (target == Engine.MYSQL) {
            awaitMarker(run);
            assertSameDatabase();
        }
    }

    private static String randomStatement(Random random) {
        Supplier<String> table = () -> "t" + random.nextInt(3);
        Supplier<String> column = () -> "c" + random.nextInt(4);
        List<String> types = List.of(
                "int",
                "bigint DEFAULT 4",
                "varchar(5) NOT NULL DEFAULT '7'",
                "varchar(9)",
                "decimal(8,2) NOT NULL",
                "smallint unsigned");
        Supplier<String> definition = () -> column.get() + " " + types.get(random.nextInt(types.size()))
                + List.of("", "", " FIRST", " AFTER id").get(random.nextInt(4));
        String alter = "ALTER TABLE " + table.get() + " ";
        return switch (random.nextInt(24)) {
            case 0, 1, 2 -> "CREATE TABLE " + table.get() + " (id int PRIMARY KEY, c0 int, c1 varchar(9))";
            case 3, 4 -> alter + "ADD " + definition.get();
            case 5 -> alter + "DROP " + column.get() + (random.nextBoolean() ? ", ADD " + definition.get() : "");
            case 6, 7 -> alter + "CHANGE " + column.get() + " " + definition.get();
            case 8 -> alter + "RENAME COLUMN " + column.get() + " TO " + column.get();
            case 9 -> alter + (random.nextBoolean() ? "ADD UNIQUE i (id, " + column.get() + ")" : "DROP INDEX i");
            case 10 -> alter + (random.nextBoolean() ? "ADD PRIMARY KEY (id)" : "DROP PRIMARY KEY");
            case 11 -> "RENAME TABLE %1$s TO aside, %2$s TO %1$s, aside TO %2$s".formatted(table.get(), table.get());
            case 12 ->
                List.of("DROP TABLE ", "TRUNCATE ", "RENAME TABLE t0 TO ").get(random.nextInt(3)) + table.get();
            case 13 -> "DELETE FROM " + table.get() + " WHERE id = " + random.nextInt(9);
            case 14, 15, 16, 17 -> "UPDATE " + table.get() + " SET " + column.get() + " = id + " + random.nextInt(9);
            default ->
                "INSERT IGNORE INTO " + table.get() + " (id) VALUES (" + random.nextInt(9) + "), (" + random.nextInt(9)
                        + ")";
        };
    }

    @Test
    void keysDefaultsAndCountersCarryOverToPostgres() {
        useReplica(Engine.POSTGRES);
        db.execute(
                "CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY, lang varchar(5) NOT NULL DEFAULT 'en', made timestamp NULL DEFAULT CURRENT_TIMESTAMP, KEY by_lang (lang DESC))",
                "CREATE TABLE b (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, a int, lang text, KEY by_lang (lang(3)), FOREIGN KEY (a) REFERENCES a (id))");
        assertThat(start("check").succeeds().out()).doesNotContain("the index");

        replicate();

        assertThat(replica.lines("INSERT INTO a DEFAULT VALUES RETURNING id, lang, made IS NOT NULL"))
                .containsExactly("[1, en, t]");
        assertThat(replica.lines("INSERT INTO b (a) VALUES (1) RETURNING id")).containsExactly("[1]");
        assertThat(replica.values("SELECT indexdef FROM pg_indexes WHERE indexname ~ 'by_lang' ORDER BY 1"))
                .containsExactly(
                        "CREATE INDEX a_by_lang ON public.a USING btree (lang DESC)",
                        "CREATE INDEX b_by_lang ON public.b USING btree (substr((lang)::text, 1, 3))");
        assertThatThrownBy(() -> replica.execute("INSERT INTO b (a) VALUES (2)"))
                .hasMessageContaining("foreign key");
    }
}
