package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.MysqlServer;
import dev.tidemark.testkit.TestDatabase;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Names that differ at the source differ on the replica. */
class ReplicaNamesTest extends AnyEngineFixture {
    private static final String REPORT = "отчёт_по_складам_и_поставщикам_за_год_";
    private static final String WIDE = "c".repeat(63);

    ReplicaNamesTest() {
        super(Engine.MYSQL);
    }

    private void createReport(int year) {
        db.execute(
                "CREATE TABLE %1$s%2$s (%3$s1 int PRIMARY KEY, %3$s2 int, xmin int, KEY (%3$s2, xmin))"
                        .formatted(REPORT, year, WIDE),
                "INSERT INTO %s%s VALUES (1, %2$s, 3)".formatted(REPORT, year));
    }

    private void assertReports() {
        assertThat(replica.values("SELECT tablename FROM pg_tables WHERE tablename LIKE 'отчёт%'"))
                .map(table -> replica.lines("SELECT * FROM \"" + table + "\"").toString())
                .containsExactlyInAnyOrder("[[1, 1, 4]]", "[[5, 1, 7]]");
    }

    private void changeReports() {
        db.execute(
                "TRUNCATE " + REPORT + 2,
                "INSERT INTO " + REPORT + "2 VALUES (5, 1, 7)",
                "UPDATE " + REPORT + "1 SET xmin = 4");
    }

    @Test
    void namesThatPostgresWouldCutOrReservesStayApart() {
        useReplica(Engine.POSTGRES);
        createReport(1);
        TidemarkProcess run = follow();
        createReport(2);
        db.execute("CREATE TABLE note (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES %s1 (%s1) ON DELETE CASCADE)"
                .formatted(REPORT, WIDE));
        awaitMarker(run);
        changeReports();
        start("recopy", REPORT + 1).succeeds();
        run.stop();
        replicate();
        assertReports();
        assertThat(replica.value("SELECT count(*) FROM pg_indexes WHERE tablename LIKE 'отчёт%'"))
                .isEqualTo("4");
        assertThat(status().path("warnings")).isEmpty();
        start("verify").succeeds();
    }

    @Test
    void soDoThoseOfAFeed() {
        createReport(1);
        createReport(2);
        changeReports();
        db.execute("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE t_pkey (id int PRIMARY KEY)");
        db.execute("INSERT INTO t VALUES (1)", "INSERT INTO t_pkey VALUES (2)");
        catchUp();
        useReplica(Engine.POSTGRES);
        from = feed.toString();
        replicate();
        assertReports();
        assertReplicated("t", "t_pkey");
    }

    @Test
    void indexesAndSequencesGiveWayToLaterTables() {
        useReplica(Engine.POSTGRES);
        db.execute(
                "CREATE TABLE account (id serial PRIMARY KEY, role int, KEY (role), UNIQUE KEY a_b (role, id))",
                "CREATE TABLE account_a (id int AUTO_INCREMENT PRIMARY KEY, b int, UNIQUE KEY (b), KEY pkey (b, id))",
                "INSERT INTO account (role) VALUES (1)");
        replicate();
        String[] later = {"account_role", "account_pkey", "account_id_seq", "account_a_id_seq"};
        for (String table : later) {
            db.execute("CREATE TABLE " + table + " (id int PRIMARY KEY)", "INSERT INTO " + table + " VALUES (2)");
        }
        db.execute("CREATE TABLE grantee (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES account_id_seq (id))");
        replicate();
        assertReplicated(later);
        assertThat(status().path("warnings")).isEmpty();
        assertThat(replica.values("SELECT tablename FROM pg_indexes WHERE tablename IN ('account', 'account_a')"))
                .hasSize(db.values(
                                "SELECT DISTINCT index_name, table_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name IN ('account', 'account_a')")
                        .size());
        assertThat(replica.value("SELECT confrelid::regclass FROM pg_constraint WHERE contype = 'f'"))
                .isEqualTo("account_id_seq");
        assertThat(replica.value("SELECT pg_get_serial_sequence('account', 'id')"))
                .matches("public\\.account_id_seq_\\w{8}");
    }

    @Test
    void anIndexIsNotInTheWayOfAnotherSourcesTableNorOneOfAMergedTable() {
        TestDatabase other = closing(SharedServers.source(Engine.POSTGRES));
        db.execute(
                "CREATE TABLE account (id int PRIMARY KEY, role int, KEY (role))",
                "CREATE TABLE part_1 (id int PRIMARY KEY, line int, KEY (line))");
        useReplica(Engine.POSTGRES);
        String file = write("two.yaml", """
                        sources: {a: "%s", b: "%s"}
                        sink: %s
                        resolved: 200ms
                        tables: [{match: part_*, into: ord}, account*, ord_*]""".formatted(from, other.uri(), to)).toString();
        tidemark("run", file, "--until", "now").succeeds();
        assertThat(replica.value("SELECT count(*) FROM pg_indexes WHERE tablename IN ('account', 'ord')"))
                .isEqualTo("4");
        other.execute("""
                CREATE TABLE account_role (id int PRIMARY KEY); INSERT INTO account_role VALUES (1);
                CREATE TABLE ord_line (id int PRIMARY KEY); INSERT INTO ord_line VALUES (2)""");
        tidemark("run", file, "--until", "now").succeeds();
        assertThat(replica.lines("SELECT * FROM account_role, ord_line")).containsExactly("[1, 2]");
    }

    @Test
    void twoSourcesCannotShareATableOnMysqlByLetterCase() {
        TestDatabase other = closing(SharedServers.source(Engine.POSTGRES));
        db.execute("CREATE TABLE Orders (id int PRIMARY KEY)");
        other.execute("CREATE TABLE orders (id int PRIMARY KEY)");
        useReplica(Engine.MYSQL);
        Path file = write("two.yaml", "sources:\n  a: " + from + "\n  b: " + other.uri() + "\nsink: " + to + "\n");
        tidemark("check", file.toString()).fails(2, "but for letter case", "`into`");
    }

    @Test
    void namesThatMysqlWouldFoldOrRefusesStayApart() {
        use(SharedServers.source(Engine.POSTGRES));
        // MySQL takes this setting only when its data folder is made.
        assumeTrue(MysqlServer.MARIA);
        replica = closing(new MysqlDatabase(closing(new MysqlServer("--lower-case-table-names=1"))));
        to = replica.uri();
        db.execute("""
                CREATE TABLE orders (id int PRIMARY KEY, v int);
                CREATE TABLE _tidemark_state (id int PRIMARY KEY, CONSTRAINT fk FOREIGN KEY (id) REFERENCES orders);
                CREATE TABLE "Line" (id int PRIMARY KEY, CONSTRAINT fk FOREIGN KEY (id) REFERENCES orders);
                CREATE INDEX i ON orders (v, id);
                INSERT INTO orders VALUES (1, 2)""");
        replicate();
        db.execute("""
                CREATE TABLE "Orders" ("ID" int PRIMARY KEY, id int REFERENCES orders, "a " int, "😀" int, db_row_id int);
                ALTER TABLE orders ADD "V" int;
                CREATE UNIQUE INDEX "I" ON orders ("V");
                CREATE INDEX "primary" ON orders (v);
                ALTER TABLE "Line" RENAME TO line;
                INSERT INTO "Orders" VALUES (3, 1, 4, 5, 6);
                INSERT INTO _tidemark_state VALUES (1);
                UPDATE orders SET "V" = 7""");
        replicate();
        assertThat(replica.lines("SELECT * FROM orders")).containsExactly("[1, 2, 7]");
        assertThat(replica.values("SHOW TABLES LIKE 'orders\\_%'"))
                .flatMap(table -> replica.lines("SELECT * FROM " + table))
                .containsExactly("[3, 1, 4, 5, 6]");
        assertThat(
                        replica.values(
                                "SELECT constraint_type FROM information_schema.table_constraints WHERE table_schema = DATABASE() AND constraint_type <> 'PRIMARY KEY'"))
                .containsExactlyInAnyOrder("UNIQUE", "FOREIGN KEY", "FOREIGN KEY", "FOREIGN KEY");
        assertThat(status().path("warnings")).isEmpty();
        start("verify").succeeds();
    }
}
