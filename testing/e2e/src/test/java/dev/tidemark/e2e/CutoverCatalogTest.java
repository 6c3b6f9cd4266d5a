package dev.tidemark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.cli.CutoverConsole;
import dev.tidemark.cutover.CutoverOptions;
import dev.tidemark.cutover.CutoverRunner;
import dev.tidemark.cutover.LeasedFence;
import dev.tidemark.runtime.config.PipelineFileParser;
import dev.tidemark.runtime.connector.RequiredSourceCapability;
import dev.tidemark.runtime.coordinator.ConfiguredPipeline;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.cutover.WriteFence;
import dev.tidemark.spi.failure.PreflightFinding;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.testkit.Await;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.PostgresDatabase;
import dev.tidemark.testkit.SqlClient;
import dev.tidemark.testkit.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A cutover hands over no target that lacks what the application uses, or that is more open than its source. */
class CutoverCatalogTest extends CutoverFixture {
    private static final Pattern NAME = Pattern.compile("--accept (\\S+)$");
    private static final Pattern STATEMENT = Pattern.compile("^On the target: (.*); To go on");

    private String rules = "";

    private String text() {
        return "source: " + from + "\nsink: " + to + "\nresolved: 200ms\n" + rules;
    }

    private void run() {
        write("move.yaml", text());
        tidemark("run", "move.yaml", "--until", "now").succeeds();
    }

    /** Those of a dry run, in this process. */
    private List<PreflightFinding> obstacles(Path reverse, String... accepted) {
        try (ConfiguredPipeline setup =
                ConfiguredPipeline.of(PipelineFileParser.parse(text()).build())) {
            CutoverOptions terms = new CutoverOptions(
                    null, reverse, Duration.ZERO, List.of(accepted), false, false, Duration.ofMinutes(1));
            return new CutoverRunner(setup, terms, new CutoverConsole(setup, null, null))
                    .inspect().findings().stream()
                            .filter(PreflightFinding::blocks)
                            .toList();
        }
    }

    /** The names to accept, with DB for the source's database. */
    private List<String> names(String... accepted) {
        return obstacles(null, accepted).stream()
                .map(obstacle -> NAME.matcher(obstacle.remedy())
                        .results()
                        .map(name -> name.group(1).replaceAll(db.name() + "(?!\\d)", "DB"))
                        .findFirst()
                        .orElse(obstacle.cause()))
                .toList();
    }

    private void runRemedies(String... accepted) {
        obstacles(null, accepted).stream()
                .flatMap(obstacle -> STATEMENT.matcher(obstacle.remedy()).results())
                .forEach(statement -> replica.execute(statement.group(1)));
    }

    private void on(TestDatabase side, String statements) {
        side.execute(statements.replace("DB", db.name()));
    }

    @Test
    void whatIsCarriedRaisesNoObstacleAlsoUnderOtherNames() {
        use(Route.POSTGRES_TO_POSTGRES);
        Stream.of(db, replica)
                .forEach(side -> on(side, "CREATE ROLE clerk_DB; CREATE ROLE ann_DB LOGIN IN ROLE clerk_DB"));
        on(db, """
                CREATE SCHEMA "Sales";
                CREATE TYPE mood AS ENUM ('sad', 'ok');
                CREATE DOMAIN age AS int CHECK (VALUE BETWEEN 1 AND 99 AND VALUE <> 13);
                CREATE TABLE people (
                  id serial PRIMARY KEY, name varchar(20) NOT NULL DEFAULT 'x' CHECK (name IN ('x', 'y')), mood mood DEFAULT 'ok', age age,
                  loud text GENERATED ALWAYS AS (upper(name)) STORED, code text COLLATE "POSIX" UNIQUE);
                CREATE INDEX ON people (lower(name)) WITH (fillfactor = 70) WHERE name IN ('x', 'z');
                CREATE TABLE "Sales"."Order" (
                  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, who int REFERENCES people ON DELETE CASCADE, during tsrange,
                  EXCLUDE USING gist (during WITH &&));
                CREATE TABLE visit (id serial, day date, who int REFERENCES people, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
                CREATE TABLE visit_1 PARTITION OF visit FOR VALUES FROM ('2020-01-01') TO ('2030-01-01');
                CREATE VIEW adults WITH (security_barrier) AS SELECT id, name FROM people WHERE age > 17 AND name IN ('x', 'q');
                CREATE VIEW everyone AS SELECT id, 'a' AS sort FROM people UNION SELECT id, 'b' FROM visit;
                CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM public.people; RETURN NEW; END $$;
                CREATE FUNCTION cheer(mood) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
                REVOKE EXECUTE ON FUNCTION cheer FROM PUBLIC;
                CREATE TRIGGER touch AFTER UPDATE ON visit FOR EACH ROW EXECUTE FUNCTION touch();
                ALTER TABLE people ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                CREATE POLICY mine ON people TO clerk_DB USING (name = current_user OR name IN ('x', 'y'));
                GRANT ALL ON visit, people_id_seq TO clerk_DB;
                GRANT SELECT (id) ON people TO clerk_DB WITH GRANT OPTION""");
        rules = """
                tables:
                  - {match: people, into: shop.folk}
                  - {match: visit, into: shop.calls}
                  - {match: public.*, into: "shop.{table}"}
                  - Sales.*
                """;
        run();
        assertThat(names()).isEmpty();

        on(
                replica,
                "ALTER TABLE shop.folk DROP code; DROP INDEX shop.folk_lower_idx; REVOKE INSERT ON shop.calls FROM clerk_DB");
        assertThat(names())
                .containsExactlyInAnyOrder(
                        "column:public.people.code",
                        "key:public.people.people_code_key",
                        "index:public.people.people_lower_idx",
                        "privilege:public.visit.clerk_DB");
        runRemedies("key:*");
        assertThat(names("column:*", "key:public.people.*")).isEmpty();
    }

    @Test
    void eachDifferenceBetweenTwoPostgresCatalogsIsNamedUntilItIsMendedOrAccepted() {
        use(Route.POSTGRES_TO_POSTGRES);
        replica = closing(new PostgresDatabase(ReplicaFixture.targetServer(), "TEMPLATE template0 ENCODING 'LATIN1'"));
        to = replica.uri();
        openTickets();
        Stream.of(db, replica).forEach(side -> on(side, "CREATE ROLE app_DB LOGIN"));
        on(db, """
                CREATE ROLE clerk_DB;
                CREATE TABLE note (id int PRIMARY KEY, ticket bigint REFERENCES ticket, size int NOT NULL DEFAULT 1 CHECK (size > 0), code int UNIQUE);
                CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
                CREATE TRIGGER stamp BEFORE INSERT ON note FOR EACH ROW EXECUTE FUNCTION stamp('hunter2');
                CREATE VIEW small WITH (security_barrier) AS SELECT id FROM note;
                CREATE TYPE mood AS ENUM ('ok');
                ALTER TABLE note ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                CREATE POLICY few ON note AS RESTRICTIVE TO clerk_DB USING (size < 5);
                GRANT SELECT ON note TO clerk_DB;
                GRANT USAGE ON SCHEMA public TO app_DB;
                GRANT clerk_DB TO app_DB;
                REVOKE CONNECT ON DATABASE DB FROM PUBLIC;
                REVOKE EXECUTE ON FUNCTION pg_sleep(float8) FROM PUBLIC;
                ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO app_DB;
                ALTER DATABASE DB SET session_replication_role = origin;
                CREATE RULE keep AS ON DELETE TO note DO INSTEAD NOTHING;
                CREATE TEXT SEARCH CONFIGURATION words (COPY = simple);
                CREATE OPERATOR === (leftarg = int, rightarg = int, function = int4eq);
                CREATE CAST (mood AS int) WITH INOUT;
                CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
                CREATE FOREIGN DATA WRAPPER nowhere;
                CREATE SERVER far FOREIGN DATA WRAPPER nowhere OPTIONS (password 'hunter2');
                CREATE FOREIGN TABLE remote (id int) SERVER far;
                CREATE FUNCTION notice() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN END $$;
                CREATE EVENT TRIGGER notice ON sql_drop EXECUTE FUNCTION notice()""");
        run();
        on(replica, """
                ALTER TABLE note DROP CONSTRAINT note_ticket_fkey, DROP CONSTRAINT note_size_check, DROP CONSTRAINT note_code_key,
                  ALTER size DROP NOT NULL, ALTER size SET DEFAULT 2, NO FORCE ROW LEVEL SECURITY, DISABLE TRIGGER stamp;
                DROP RULE keep ON note;
                DROP TEXT SEARCH CONFIGURATION words;
                DROP OPERATOR === (int, int);
                DROP CAST (mood AS int);
                DROP AGGREGATE total(int);
                DROP FOREIGN TABLE remote;
                DROP POLICY few ON note;
                REVOKE SELECT ON note FROM clerk_DB;
                ALTER VIEW small RESET (security_barrier);
                ALTER TYPE mood ADD VALUE 'sad';
                ALTER FUNCTION stamp OWNER TO app_DB;
                ALTER ROLE app_DB BYPASSRLS;
                CREATE POLICY everything ON note USING (true);
                GRANT UPDATE (note) ON ticket TO PUBLIC;
                CREATE VIEW leak AS TABLE note;
                GRANT SELECT ON leak TO PUBLIC;
                CREATE TABLE unrelated (id int);
                GRANT SELECT ON unrelated TO PUBLIC;
                CREATE INDEX ON note (size)""");
        List<String> byHand = List.of(
                "locale:database.encoding",
                "setting:database.session_replication_role",
                "trigger:public.note.stamp",
                "view:public.small",
                "type:public.mood",
                "rule:public.note.keep",
                "text-search:public.words",
                "'operator:public.\"===\"'",
                "cast:mood-int4",
                "aggregate:public.total",
                "foreign-table:public.remote");
        List<String> byStatement = List.of(
                "policy:public.note.few",
                "privilege:public.note.clerk_DB",
                "foreign-key:public.note.note_ticket_fkey",
                "check:public.note.note_size_check",
                "key:public.note.note_code_key",
                "not-null:public.note.size",
                "default:public.note.size",
                "owner:public.stamp",
                "extra-role:app_DB.BYPASSRLS",
                "extra-policy:public.note.everything",
                "extra-privilege:public.ticket.note.PUBLIC",
                "extra-privilege:public.leak.PUBLIC");
        assertSame(names(), Stream.concat(byHand.stream(), byStatement.stream()).toList());
        assertThat(obstacles(null).toString()).doesNotContain("hunter2");

        runRemedies();
        assertSame(names(), byHand);
        JsonNode refusal = FeedReplay.json(start("cutover", "--json").exits(2).out());
        assertThat(refusal.path("obstacles").findValuesAsText("remedy"))
                .containsExactlyInAnyOrderElementsOf(
                        obstacles(null).stream().map(PreflightFinding::remedy).toList());
        assertOpen(db);
        cutover("--accept", String.join(",", byHand).replace("'", ""));
    }

    @Test
    void aGrantInThePauseIsNoticedBehindTheFence() {
        openTickets(Route.POSTGRES_TO_POSTGRES);
        replicate();
        TidemarkProcess cutover = aboutToFence();
        on(db, "REVOKE CONNECT ON DATABASE DB FROM PUBLIC");
        replica.execute("GRANT DELETE ON ticket TO PUBLIC");
        write("go", "");
        cutover.fails(2, "extra-privilege:public.ticket.PUBLIC", "takes writes as before");
        assertOpen(db);

        runRemedies();
        cutover();
        assertThat(replica.value("SELECT has_database_privilege('public', current_database(), 'CONNECT')::text"))
                .isEqualTo("false");
    }

    private void openMysqlShop(Route route) {
        use(route);
        on(db, """
                CREATE TABLE people (
                  id int AUTO_INCREMENT PRIMARY KEY, name varchar(20) NOT NULL DEFAULT 'it''s', mood enum('sad', 'ok') DEFAULT 'ok',
                  token char(36) COLLATE utf8mb4_bin DEFAULT (uuid()), price decimal(8, 2) DEFAULT -1.5, born datetime DEFAULT '2020-01-02 03:04:05',
                  seen timestamp(3) NOT NULL DEFAULT current_timestamp(3) ON UPDATE current_timestamp(3), twice int AS (price * 2) STORED,
                  CONSTRAINT cheap CHECK (price < 5), UNIQUE KEY start (name(5)), KEY dear (price DESC));
                CREATE TABLE pet (id int PRIMARY KEY, owner int, CONSTRAINT owned FOREIGN KEY (owner) REFERENCES people (id));
                CREATE TABLE part (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;
                CREATE VIEW pets AS SELECT id FROM pet;
                CREATE PROCEDURE Feed(a int) SELECT a;
                CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1;
                CREATE TRIGGER named BEFORE INSERT ON pet FOR EACH ROW SET NEW.id = NEW.id;
                CREATE USER web_DB IDENTIFIED BY 'hunter2';
                GRANT SELECT ON DB.* TO web_DB;
                GRANT UPDATE (owner) ON pet TO web_DB""");
        run();
    }

    @Test
    void betweenMysqlServersWhatACutoverDoesNotMakeIsNamed() {
        openMysqlShop(Route.MYSQL_TO_MYSQL);
        on(replica, """
                ALTER TABLE pet DROP FOREIGN KEY owned;
                ALTER TABLE people DROP KEY start, MODIFY seen timestamp(3) NOT NULL DEFAULT current_timestamp(3);
                CREATE USER guest_DB;
                GRANT DELETE ON * TO guest_DB""");
        assertThat(names())
                .containsExactlyInAnyOrder(
                        "extra-privilege:" + replica.name() + ".guest_DB/%",
                        "foreign-key:DB.pet.owned",
                        "key:DB.people.start",
                        "on-update:DB.people.seen");
        runRemedies();
        on(replica, "CREATE VIEW pets AS SELECT owner FROM pet; CREATE PROCEDURE Feed(a int) SELECT a + 1");
        assertThat(names("on-update:*")).containsExactlyInAnyOrder("view:DB.pets", "routine:DB.Feed");
        assertThat(obstacles(folder.resolve("back.yaml"), "on-update:*", "view:*", "routine:*"))
                .isEmpty();
    }

    @Test
    void whatPostgresDoesNotGetOfMysqlIsNamed() {
        openMysqlShop(Route.MYSQL_TO_POSTGRES);
        assertThat(names("role:web_" + db.name()))
                .containsExactlyInAnyOrder(
                        "partitioning:DB.part.key",
                        "view:DB.pets",
                        "routine:DB.Feed",
                        "event:DB.nightly",
                        "trigger:DB.pet.named");
    }

    @Test
    void whatMysqlDoesNotGetOfPostgresIsNamed() {
        use(Route.POSTGRES_TO_MYSQL);
        on(db, """
                CREATE TYPE mood AS ENUM ('sad', 'ok');
                CREATE TABLE people (
                  id serial PRIMARY KEY, name text NOT NULL DEFAULT 'it''s' UNIQUE, mood mood DEFAULT 'ok', paid bool DEFAULT true,
                  price numeric(8, 2) DEFAULT -1.5 CONSTRAINT cheap CHECK (price < 5), seen timestamptz DEFAULT now(), extra jsonb DEFAULT '{}',
                  token uuid DEFAULT gen_random_uuid(), story text);
                CREATE INDEX ON people (story);
                CREATE UNIQUE INDEX once ON people (price) WHERE paid;
                CREATE TABLE pet (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2) PRIMARY KEY, owner int REFERENCES people ON DELETE CASCADE);
                ALTER TABLE pet ENABLE ROW LEVEL SECURITY;
                GRANT SELECT ON pet TO PUBLIC""");
        run();
        assertThat(names())
                .containsExactlyInAnyOrder(
                        "type:public.mood",
                        "check:public.people.cheap",
                        "default:public.people.token",
                        "key:public.people.once",
                        "sequence:public.pet.id",
                        "row-security:public.pet",
                        "privilege:public.pet.PUBLIC");
    }

    @Test
    void aMergedTableIsComparedWithEachShard() {
        use(Route.POSTGRES_TO_POSTGRES);
        db.execute(
                "CREATE TABLE ord_1 (id int PRIMARY KEY, v int NOT NULL DEFAULT 1, CONSTRAINT positive CHECK (v > 0))",
                "CREATE TABLE ord_2 (LIKE ord_1 INCLUDING ALL, CONSTRAINT once UNIQUE (v))");
        rules = "tables:\n  - {match: ord_*, into: ord, shard_column: origin}\n";
        run();
        assertThat(names()).containsExactlyInAnyOrder("check:public.ord.positive", "key:public.ord.once");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MYSQL"})
    void aFenceThatNobodyKeepsLetsWritesInAgain(Engine engine) {
        use(SharedServers.source(engine), Engine.POSTGRES);
        openTickets();
        Set<TableName> tables = Set.of(new TableName(engine == Engine.MYSQL ? db.name() : "public", "ticket"));
        try (ConfiguredPipeline setup =
                        ConfiguredPipeline.of(PipelineFileParser.parse(text()).build());
                SqlClient application = db.connect()) {
            WriteFence fence = RequiredSourceCapability.CUTOVER
                    .of(setup.sources().get(PipelineConfig.SINGLE_SOURCE))
                    .cutoverSource()
                    .fence("back");
            fence.arm(tables);
            LeasedFence leased = new LeasedFence(fence);
            leased.raise(tables, Duration.ofSeconds(1));
            assertFenced(application, "DELETE FROM ticket");
            Await.until("the lease has run out", () -> {
                try {
                    application.execute("DELETE FROM ticket");
                    return true;
                } catch (IllegalStateException fenced) {
                    return false;
                }
            });
            assertThatThrownBy(() -> leased.keep(Duration.ofSeconds(10))).hasMessageContaining("let writes in again");
        }
    }
}
