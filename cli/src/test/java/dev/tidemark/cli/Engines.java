package dev.tidemark.cli;

import dev.tidemark.row.Engine;
import dev.tidemark.testkit.Database;
import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.MysqlServer;
import dev.tidemark.testkit.TestDatabase;

/** The servers that tests share, each started when it is first needed. */
final class Engines {
    private static MysqlServer source;
    private static MysqlServer target;

    private Engines() {}

    /** Its time zone is neither UTC nor that of the command. */
    static synchronized MysqlServer mysqlSource() {
        source = source == null ? Commands.untilExit(new MysqlServer("--default-time-zone=+05:30")) : source;
        return source;
    }

    static synchronized MysqlServer mysqlTarget() {
        target = target == null
                ? Commands.untilExit(new MysqlServer("--default-time-zone=-08:00", "--character-set-server=latin1"))
                : target;
        return target;
    }

    static TestDatabase source(Engine engine) {
        return engine == Engine.MYSQL ? new MysqlDatabase(mysqlSource()) : new Database(EndToEnd.server());
    }

    static TestDatabase target(Engine engine) {
        return engine == Engine.MYSQL ? new MysqlDatabase(mysqlTarget()) : new Database(Replicating.targetServer());
    }
}
