package dev.tidemark.cli;

import dev.tidemark.testkit.Load;
import org.junit.jupiter.api.Test;

class MysqlVerifyTest extends Verifying {
    @Test
    void cascadesThatTheLogLeavesOutRaiseNoAlarmAndHideNoFault() {
        use(Route.MYSQL_TO_MYSQL);
        db.execute(
                "CREATE TABLE parent (id int PRIMARY KEY)",
                "CREATE TABLE bag (v int)",
                "CREATE TABLE child (id int PRIMARY KEY, parent int, v int, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)",
                "INSERT INTO parent SELECT n FROM " + db.numbers(3000),
                "INSERT INTO child SELECT n, n, 0 FROM " + db.numbers(3000));
        follow();
        Load load = closing(new Load(
                db,
                1,
                (client, random) -> client.execute(
                        "DELETE FROM parent WHERE id = " + random.nextInt(3000), "INSERT INTO bag VALUES (1)")));
        for (int round = 0; round < 3; round++) {
            load.awaitSteps(5);
            assertFinds(verdict());
        }
        replica.execute("UPDATE child SET v = 1 WHERE id = 3000");
        assertRepairs("changed child [3000] [v]");
    }
}
