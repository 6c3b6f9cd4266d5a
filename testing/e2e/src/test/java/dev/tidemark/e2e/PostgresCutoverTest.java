package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.PostgresDatabase;
import dev.tidemark.testkit.SqlClient;
import dev.tidemark.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresCutoverTest extends CutoverContract {
    PostgresCutoverTest() {
        super(Engine.POSTGRES);
    }

    @Test
    void rolesThatAreNoSuperusersCutOverAndBack() {
        use(Route.POSTGRES_TO_POSTGRES);
        String role = "mover_" + db.name();
        for (TestDatabase side : List.of(db, replica)) {
            side.execute(
                    "CREATE ROLE " + role + " LOGIN REPLICATION IN ROLE pg_signal_backend",
                    "ALTER DATABASE " + side.name() + " OWNER TO " + role,
                    "GRANT ALL ON SCHEMA public TO " + role);
        }
        openTickets();
        db.execute("ALTER TABLE ticket OWNER TO " + role);
        from = ((PostgresDatabase) db).uriAs(role);
        to = ((PostgresDatabase) replica).uriAs(role);
        assertGoesThereAndBack();
    }

    @Test
    void sequencesGoOnAndWhatHasNoLogIsCopiedUnlessAccepted() { // case 16
        use(Route.POSTGRES_TO_POSTGRES);
        db.execute(
                "CREATE SEQUENCE ticket_no",
                "CREATE SEQUENCE countdown INCREMENT -1",
                "CREATE TABLE ticket (no bigint PRIMARY KEY DEFAULT nextval('ticket_no'), note int)",
                "CREATE MATERIALIZED VIEW sold AS SELECT count(*) FROM ticket",
                "CREATE ROLE clerk_" + db.name(),
                "GRANT SELECT ON ticket TO clerk_" + db.name());
        replicate();
        db.execute(
                "INSERT INTO ticket (note) SELECT n FROM generate_series(1, 300) n",
                "SELECT nextval('countdown') FROM generate_series(1, 5)",
                "CREATE TABLE later (id int PRIMARY KEY)",
                "INSERT INTO later VALUES (1)",
                "CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY)",
                "INSERT INTO scratch VALUES (7)",
                "SELECT lo_from_bytea(0, 'x')");

        JsonNode plan =
                FeedReplay.json(start("cutover", "--dry-run", "--json").exits(2).out());
        assertThat(plan.path("obstacles").findValuesAsText("cause"))
                .singleElement()
                .asString()
                .contains("lacks the table public.scratch");
        assertThat(plan.toString()).contains("The pipeline is stopped");
        assertThat(plan.path("steps").toString()).contains("Fence", "Drain");

        cutover("--accept", "large-objects");
        assertThat(replica.value("TABLE scratch")).isEqualTo("7");
        assertThat(replica.values("SELECT oid FROM pg_largeobject_metadata")).isEmpty();
        assertThat(replica.value("INSERT INTO ticket DEFAULT VALUES RETURNING no"))
                .isEqualTo("301");
        assertThat(replica.value("SELECT nextval('countdown')")).isEqualTo("-6");
        assertThat(replica.value("TABLE sold")).isEqualTo("300");
        assertCopied("later");
        assertFenced(
                db.connect(),
                "TRUNCATE ticket",
                "CREATE TABLE more (id int)",
                "SET session_replication_role = replica; DELETE FROM later");
        assertThat(db.values("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
                .isEmpty();
    }

    @Test
    void aWriteToALargeObjectInThePauseEndsTheCutover() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        db.execute("SELECT lo_from_bytea(77, 'old')");
        replicate();
        TidemarkProcess cutover = inThePause();
        try (SqlClient writer = db.connect()) {
            writer.execute("BEGIN", "SELECT lo_put(77, 0, 'new')");
            blocker.close();
            cutover.fails(1, "written to", "large objects", "takes writes as before");
            writer.execute("COMMIT");
        }
        cutover();
        assertThat(replica.value("SELECT encode(lo_get(77), 'escape')")).isEqualTo("new");
    }

    @Test
    void whatHasNoLogIsCopiedBackOnFailingBack() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        db.execute("SELECT lo_from_bytea(77, 'old')", "CREATE UNLOGGED TABLE scratch AS SELECT 1 AS n");
        replicate();
        cutover("--reverse", "back.yaml");
        replica.execute("SELECT lo_put(77, 0, 'new')", "UPDATE scratch SET n = 2");
        tidemark("cutover", "back.yaml").succeeds();
        assertThat(db.lines("SELECT encode(lo_get(77), 'escape'), n FROM scratch"))
                .containsExactly("[new, 2]");
    }

    @Test
    void aDifferenceOrAFailingCommandLeavesTheSourceOpen() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        db.execute("CREATE TABLE other (id int PRIMARY KEY)");
        flags("--tables", "ticket");
        start("cutover").fails(2, "has not run yet");
        replicate();
        start("cutover").fails(2, "Not covered: the table public.other", "Add it to `tables`");

        replica.execute("UPDATE ticket SET note = 9 WHERE id = 7");
        start("cutover", "--accept", "other").fails(3, "(id)=(7)", "verify --repair");
        verify(0, "--repair");
        start("cutover", "--accept", "other", "--at", "-10m").fails(2, "in the past", "--until");
        TidemarkProcess failed =
                start("cutover", "--accept", "other", "--verified-within", "1h", "--before-fence", "exit 7");
        failed.fails(1, "--before-fence ended with status 7", "takes writes as before");
        assertThat(failed.err()).doesNotContain("Verifying");
        assertOpen(db);

        Instant at = Instant.now().plusSeconds(4);
        JsonNode done =
                cutover("--accept", "other", "--at", at.toString(), "--after-cutover", "echo $TIDEMARK_STAMP > stamp");
        assertThat(Stamp.parse(done.path("stamp").asText()).nanos()).isGreaterThan(Stamp.nanosOf(at));
        assertThat(folder.resolve("stamp")).hasContent(done.path("stamp").asText());
        assertCopied("ticket");
    }

    @Test
    void theReverseFileMapsNamesBackAndHoldsNoPassword() throws IOException {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        write(
                "shop.yaml",
                "name: shop\nsource: %s\nsink: %s\ntables:\n  - match: public.*\n    into: moved.{table}\n"
                        .formatted(((PostgresDatabase) db).uriAs("postgres:hunter2"), to + "?password=hunter2"));
        tidemark("run", "shop.yaml", "--until", "now").succeeds();
        tidemark("cutover", "shop.yaml", "--reverse", "shop.yaml").fails(2, "shop.yaml exists");
        tidemark("cutover", "shop.yaml", "--reverse", "back.yaml").succeeds();
        assertThat(Files.readString(folder.resolve("back.yaml")))
                .contains("shop-back")
                .doesNotContain("hunter2");

        replica.execute(
                "UPDATE moved.ticket SET note = 5 WHERE id = 1",
                "CREATE TABLE moved.later (id int PRIMARY KEY)",
                "INSERT INTO moved.later VALUES (1)");
        tidemark("run", "back.yaml", "--until", "now").succeeds();
        assertSameRows(db.rows("ticket"), replica.rows("moved.ticket"));
        assertSameRows(db.rows("later"), replica.rows("moved.later"));
        assertFenced(db);
    }

    @Test
    void aReplicaIsPromotedWithoutItsSource() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        replicate();
        TidemarkProcess killed = aboutToFence("--reverse", "back.yaml");
        killed.kill();
        write("go", "");
        db.execute("INSERT INTO ticket (note) SELECT 1 FROM generate_series(1, 5)");
        replicate();
        String resolved = status().path("resolved").asText();
        db.execute("INSERT INTO ticket (note) VALUES (1)");
        db.close();

        TidemarkProcess promotion = start("cutover", "--source-lost").succeeds();
        assertThat(promotion.out()).contains(resolved, "not verified");
        assertThat(promotion.err()).contains("may be lost");
        assertThat(replica.value("INSERT INTO ticket (note) VALUES (2) RETURNING id"))
                .isEqualTo("306");
        assertThat(replica.values("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
                .isEmpty();
        start("run").fails(2, "was cut over");
    }

    @Test
    void aTargetThatIsLostInThePauseLeavesTheSourceOpen() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        replicate();
        TidemarkProcess cutover = inThePause("--timeout", "5s");
        replica.close();
        assertThat(cutover.ended().err()).contains("The source takes writes as before");
        assertOpen(db);
        assertThat(start("cutover", "--abort").ended().err()).contains("`tidemark drop` lifts the fence");
        assertThat(start("drop").succeeds().out()).contains("slot");
    }

    @Test
    void aPartitionIsFencedAgainstWritesThroughItsParent() {
        use(Route.POSTGRES_TO_POSTGRES);
        db.execute(
                "CREATE TABLE events (id int PRIMARY KEY) PARTITION BY LIST (id)",
                "CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1)");
        flags("--tables", "events_1");
        replicate();
        cutover();
        assertFenced(db.connect(), "INSERT INTO events VALUES (1)", "INSERT INTO events_1 VALUES (1)");
    }

    @Test
    void aTableWhosePartitionsAloneHaveKeysIsCarriedByThem() {
        use(Route.POSTGRES_TO_POSTGRES);
        db.execute(
                "CREATE TABLE event (id int GENERATED BY DEFAULT AS IDENTITY, day int NOT NULL, v int) PARTITION BY RANGE (day)",
                "CREATE INDEX ON event (v)",
                "CREATE TABLE event_1 PARTITION OF event (PRIMARY KEY (id)) FOR VALUES FROM (0) TO (10)",
                "CREATE TABLE event_2 PARTITION OF event (PRIMARY KEY (id)) FOR VALUES FROM (10) TO (20)",
                "CREATE TABLE event_3 (v int, day int NOT NULL, id int PRIMARY KEY)",
                "INSERT INTO event (day, v) SELECT n % 20, 0 FROM " + db.numbers(100),
                "INSERT INTO event VALUES (1, 15, 1)",
                "INSERT INTO event_3 VALUES (0, 25, 1)");
        flags.removeAll(List.of("--keyless", "full"));
        flags("--tables", "event,event_3");
        TidemarkProcess run = follow();
        db.execute(
                "UPDATE event SET day = 12 WHERE id = 2",
                "DELETE FROM event WHERE id = 1 AND day < 10",
                "ALTER TABLE event ATTACH PARTITION event_3 FOR VALUES FROM (20) TO (30)",
                "CREATE TABLE event_4 PARTITION OF event FOR VALUES FROM (30) TO (40)",
                "INSERT INTO event (day) VALUES (35)",
                "ALTER TABLE event_4 ADD PRIMARY KEY (id)",
                "ALTER TABLE event ADD w int DEFAULT 7",
                "UPDATE event SET v = v + 1",
                "ALTER TABLE event ALTER v TYPE bigint USING v * 2");
        run.stop();
        replicate();
        assertCopied("event");
        assertThat(db.values("SELECT relname FROM pg_class WHERE relreplident = 'f'"))
                .isEmpty();
        assertFinds(verify(0));
        cutover();
        assertFenced(db.connect(), "DELETE FROM event");
        assertThat(replica.value("INSERT INTO event (day) VALUES (1) RETURNING id"))
                .isEqualTo("102");
        assertThat(replica.values("SELECT indexname FROM pg_indexes WHERE tablename ~ 'event' ORDER BY 1"))
                .isEqualTo(db.values("SELECT indexname FROM pg_indexes WHERE tablename ~ 'event' ORDER BY 1"));
    }
}
