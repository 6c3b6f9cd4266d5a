package dev.tidemark.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.spi.row.Stamp;
import dev.tidemark.testkit.FeedReplay;
import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.PostgresDatabase;
import dev.tidemark.testkit.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What merging does beyond {@link MergeContract}, each on the engines that it concerns. */
class MergeTest extends MergeFixture {
    private String role;

    @Override
    String uri(TestDatabase source) {
        return role == null ? source.uri() : ((PostgresDatabase) source).uriAs(role);
    }

    @Test
    void checkShowsHowShardsDifferAndWhatStandsInTheirWay() {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        useReplica(Engine.POSTGRES);
        create("v int", "eu/ord_1", "us/ord_1");
        create("v bigint, note text", "us/ord_2");
        start("check")
                .fails(
                        2,
                        "us/public.ord_2 from eu/public.ord_1, us/public.ord_1",
                        "ALTER COLUMN v TYPE bigint, ADD COLUMN note text",
                        "shard_mode: optimistic");
        flags("--shard-mode", "optimistic");
        replica.execute("CREATE TABLE ord (id int PRIMARY KEY, v bigint)");
        start("check")
                .fails(2, "The table gets the columns of all", "lacks the column note", "lacks the column origin");
        column = "v";
        start("check").fails(2, "has a column v of its own");

        column = "origin";
        replica.execute(
                "DROP TABLE ord; CREATE TABLE ord (id int, v numeric, note text, origin text, PRIMARY KEY (origin, id)); INSERT INTO ord VALUES (1, 1, 'old', '')");
        replicate("--existing-rows", "replace");
        assertMerged();
        column = "shard";
        start("check").fails(2, "public.ord has the shard column origin");
        start("locks resolve", "--skip", "ord_1").fails(2, "Several shards are called ord_1");
        start("locks resolve", "--skip", "ord_2").fails(2, "us/public.ord_2 has no change that waits");
    }

    @Test
    void shardsAndSourcesJoinAndLeaveThePipelineAlsoDuringTheFirstCopy() {
        useSources(Engine.POSTGRES, Engine.MYSQL);
        useReplica(Engine.MYSQL);
        create("v int, note varchar(9) DEFAULT 'é'", "eu/ord_1", "eu/ord_2", "eu/ord_3", "us/ord_1", "us/ord_2");
        on("eu/ord_1", "INSERT INTO %s (id) SELECT 1000 + n FROM " + source().numbers(3000));
        match = "ord_1,ord_2";
        TidemarkProcess run = start("run", "--copy-rate", "300");
        run.runsUntil(
                "the copy has begun",
                () -> replica.state("merged").path("made").asBoolean()
                        && !replica.values("SHOW TABLES LIKE 'ord'").isEmpty()
                        && replica.holds("(SELECT count(*) FROM ord) > 20"));
        on(shards.remove(4), "DROP TABLE %s");
        Stream.of("eu/ord_1", "us/ord_1").forEach(shard -> on(shard, "ALTER TABLE %s ADD a int DEFAULT 3"));
        run.says("waits for eu/public.ord_2");
        run.kill();

        // One that holds the lock leaves, and one comes.
        match = "ord_1,ord_3";
        on("eu/ord_3", "ALTER TABLE %s ADD a int");
        replicate();
        on("eu/ord_2", "ALTER TABLE %s ADD a int", "DELETE FROM %s WHERE v = 1");
        match = "ord_*";
        replicate();
        assertMerged();

        List<JsonNode> before = merged();
        start("drop", "--only", "eu").succeeds();
        sources.remove("eu");
        assertThat(replicate().err()).contains("The source \"eu\" leaves the pipeline");
        assertSameRows(merged(), before);
    }

    @Test
    void shardsMayBePartitionedHaveTypesOfTheirOwnBeRewrittenAndGetAnotherKey() {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        useReplica(Engine.POSTGRES);
        sources.values().forEach(source -> source.execute("CREATE TYPE mood AS ENUM ('ok')"));
        String columns =
                "n serial, v int, m mood NOT NULL DEFAULT 'ok', code text DEFAULT '12', twice int GENERATED ALWAYS AS (id * 2) STORED";
        create(columns, "eu/ord_1", "us/ord_1");
        shards.add("us/ord_2");
        on(
                "us/ord_2",
                "CREATE TABLE %s (id int PRIMARY KEY, " + columns + ") PARTITION BY RANGE (id)",
                "CREATE TABLE low PARTITION OF %s FOR VALUES FROM (0) TO (10)",
                "CREATE TABLE high PARTITION OF %s DEFAULT",
                "INSERT INTO %s (id, v) VALUES (1, 1), (11, 11)");
        TidemarkProcess run = follow();
        on(
                "us/ord_1",
                "ALTER TYPE mood ADD VALUE 'glad'",
                "UPDATE %s SET m = 'glad'",
                "ALTER TABLE %s ALTER m DROP NOT NULL",
                "INSERT INTO %s (id, v, m) VALUES (1, 1, NULL)",
                "TRUNCATE low");
        on("eu/ord_1", "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'");
        assertMerged(run);

        shards.forEach(shard -> on(
                shard,
                "ALTER TABLE %s ALTER v TYPE bigint",
                "ALTER TABLE %s ALTER code DROP DEFAULT, ALTER code TYPE int USING length(code)",
                "ALTER TABLE %s ADD r float8 NOT NULL DEFAULT random()",
                "UPDATE %s SET v = v + 5000000000"));
        assertMerged(run);
        assertThat(
                        replica.values(
                                "SELECT attname FROM pg_attribute WHERE attrelid = 'ord'::regclass AND attnum > 0 AND attnotnull"))
                .containsExactlyInAnyOrder("id", "n", "r", "origin");

        shards.forEach(shard -> on(
                shard,
                "ALTER TABLE %s DROP CONSTRAINT %s_pkey, ADD PRIMARY KEY (id, n)",
                "INSERT INTO %s (id) VALUES (11), (11)"));
        assertMerged(run);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void withoutEventTriggersAnIdleShardsChangeIsSeenToo(boolean toReplica) {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        if (toReplica) {
            useReplica(Engine.POSTGRES);
        }
        create("v int", "eu/ord_1", "us/ord_1");
        shards.add("us/ord_2");
        on("us/ord_2", "CREATE TABLE %s (id int PRIMARY KEY, v int)");
        role = "cdc_" + source().name();
        sources.values()
                .forEach(source -> source.execute(
                        "CREATE ROLE " + role + " LOGIN REPLICATION",
                        "ALTER DATABASE " + source.name() + " OWNER TO " + role));
        shards.forEach(shard -> on(shard, "ALTER TABLE %s OWNER TO " + role));
        TidemarkProcess run = follow();
        on(
                "eu/ord_1",
                "ALTER TABLE %s ADD a int DEFAULT 4",
                "INSERT INTO %s VALUES (1, 1, 1)",
                "ALTER TABLE %s RENAME v TO w",
                "UPDATE %s SET w = 2 WHERE id = 1");
        run.says("waits for");
        Stream.of("us/ord_1", "us/ord_2")
                .forEach(shard -> on(shard, "ALTER TABLE %s ADD a int DEFAULT 4", "ALTER TABLE %s RENAME v TO w"));
        assertMerged(run);
    }

    @Test
    void aFeedGetsAShardColumnSoThatNoShardsDeleteHitsAnothersRow() {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        column = "";
        create("v int", "eu/ord_1", "us/ord_1");
        catchUp();
        on(
                "us/ord_1",
                "INSERT INTO %s VALUES (101, 9)",
                "DELETE FROM %s WHERE id = 101",
                "INSERT INTO %s VALUES (102, 8)");
        on("eu/ord_1", "DELETE FROM %s WHERE id = 102");
        Map<JsonNode, JsonNode> byKey = new HashMap<>();
        catchUp().records("ord").stream()
                .map(FeedReplay::json)
                .forEach(change -> byKey.put(change.path("key"), change.path("after")));
        byKey.values().removeIf(JsonNode::isNull);
        column = "tidemark_shard";
        assertSameRows(
                List.copyOf(byKey.values()),
                shards.stream().flatMap(shard -> rowsOf(shard).stream()).toList());
    }

    @Test
    void aFeedWithUniqueKeysNamesEachRecordsShardAndNoticesACollision() {
        useSources(Engine.POSTGRES, Engine.MYSQL);
        column = "";
        create("v int", "eu/ord_1", "us/ord_1");
        catchUp("--shard-keys", "unique");
        start("run", "--until", "now").fails(2, "without a shard column", "shard_keys: unique");
        flags("--shard-keys", "unique");
        on("us/ord_1", "INSERT INTO %s VALUES (101, 9)");
        on("eu/ord_1", "DELETE FROM %s WHERE id = 101");
        assertThat(catchUp().records("ord")).contains("{\"after\":null,\"key\":[101],\"shard\":\"eu/public.ord_1\"}");
        assertMerged();
        on("eu/ord_1", "INSERT INTO %s VALUES (201, 0)");
        List<JsonNode> before = merged();
        start("run", "--until", "now").fails(1, label("eu/ord_1"), label("us/ord_1"), "(id)=(201)");
        assertSameRows(merged(), before);

        useReplica(Engine.POSTGRES);
        tidemark("run", "--from", feed.toString(), "--to", to, "--until", "now").succeeds();
        assertThat(replica.values("SELECT tidemark_shard || ' ' || v FROM ord WHERE id = 101"))
                .containsExactly(label("us/ord_1") + " 9");
    }

    /** P2. */
    @Test
    void aColumnThatLeavesWithItsLastShardIsStillThereAtEarlierStamps() {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        flags("--shard-mode", "optimistic");
        create("v int", "eu/ord_1");
        create("v int, extra int DEFAULT 5", "us/ord_1");
        List<Stamp> markers = catchUp().markers();
        String earlier = markers.get(markers.size() - 1).toString();
        String before = tidemark("fingerprint", to, "--json").succeeds().out();
        assertThat(columns()).contains("extra");

        on("us/ord_1", "DROP TABLE %s");
        shards.remove("us/ord_1");
        catchUp();
        assertMerged();
        assertThat(tidemark("fingerprint", to, "--json", "--until", earlier)
                        .succeeds()
                        .out())
                .isEqualTo(before);
    }

    @Test
    void aMysqlTableTakesTheTextOfEveryShardAndOneThatCannotBeMadeCanBeGivenUp() {
        useSources(Engine.MYSQL, Engine.MYSQL);
        useReplica(Engine.MYSQL);
        create("v int, note varchar(9) CHARACTER SET latin1", "eu/ord_1", "us/ord_1");
        source().execute("CREATE TABLE other (id int PRIMARY KEY)");
        others.add("other");
        TidemarkProcess run = follow();
        on("eu/ord_1", "ALTER TABLE %s CONVERT TO CHARACTER SET utf8mb4", "UPDATE %s SET note = '⚓'");
        assertMerged(run);

        // With the shard column, this key is longer than the server allows.
        shards.forEach(shard -> on(shard, "ALTER TABLE %s MODIFY id varchar(700) CHARACTER SET utf8mb4"));
        run.fails(1, "Cannot change the table", "take its rule out");
        match = "none_*";
        source().execute("INSERT INTO other VALUES (1)");
        replicate();
        assertThat(replica.rows("other")).hasSize(1);
    }

    @Test
    void rowsFromBetweenChangesThatAnotherShardMadeAtOnceKeepTheirOrderAndTheirNulls() {
        useSources(Engine.POSTGRES, Engine.POSTGRES);
        useReplica(Engine.POSTGRES);
        create("v int", "eu/ord_1", "eu/ord_2", "us/ord_1");
        replicate();
        String both = "ALTER TABLE %s ADD a int, ADD b int, ALTER b SET DEFAULT 5";
        on("eu/ord_1", both, "UPDATE %s SET v = 0");
        on(
                "eu/ord_2",
                "ALTER TABLE %s ADD a int",
                "UPDATE %s SET v = 1",
                "INSERT INTO %s VALUES (1, 1)",
                "ALTER TABLE %s ADD b int",
                "UPDATE %s SET v = 2 WHERE id > 1",
                "ALTER TABLE %s ALTER b SET DEFAULT 5");
        on("us/ord_1", both);
        replicate();
        assertMerged();
    }

    @Test
    void droppingAShardsDatabaseRemovesItsRowsAlsoWithoutAKey() {
        List<MysqlDatabase> tenants = Stream.generate(() -> closing(new MysqlDatabase(SharedServers.mysqlSource())))
                .limit(2)
                .toList();
        tenants.forEach(
                tenant -> tenant.execute("CREATE TABLE visit (page int)", "INSERT INTO visit VALUES (1), (1), (2)"));
        useReplica(Engine.POSTGRES);
        String rules = tenants.stream()
                .map(tenant -> "{match: " + tenant.name() + ".vis*, into: visit, shard_column: origin}")
                .collect(joining(", "));
        String file = write(
                        "p.yaml",
                        "source: " + SharedServers.mysqlSource().uri("") + "\nsink: " + to + "\ntables: [" + rules
                                + "]")
                .toString();
        TidemarkProcess run = tidemark("run", file, "--resolved", "200ms", "--hold", "truncate");
        awaitMarker(run);
        tenants.get(0).execute("DELETE FROM visit WHERE page = 1 LIMIT 1");
        tenants.get(1).execute("DROP DATABASE " + tenants.get(1).name());
        run.fails(1, "held back", "truncate:public.visit");
        assertThat(replica.values("SELECT page FROM visit WHERE origin ~ '"
                        + tenants.get(1).name() + "'"))
                .hasSize(3);
        tidemark("allow", file, "truncate:public.visit").succeeds();
        awaitMarker(tidemark("run", file, "--resolved", "200ms", "--hold", "truncate"));
        assertThat(replica.values("SELECT origin || ' ' || page FROM visit ORDER BY 1"))
                .containsExactly(
                        "source/" + tenants.get(0).name() + ".visit 1",
                        "source/" + tenants.get(0).name() + ".visit 2");
    }
}
