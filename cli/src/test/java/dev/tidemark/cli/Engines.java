package dev.tidemark.cli;

import dev.tidemark.row.Engine;
import dev.tidemark.testkit.Database;
import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.MysqlServer;
import dev.tidemark.testkit.SpannerDatabase;
import dev.tidemark.testkit.TestDatabase;
import dev.tidemark.testkit.spanner.FakeDatabase;
import dev.tidemark.testkit.spanner.FakeSpanner;

/** The servers that tests share, each started when it is first needed. */
final class Engines {
    private static MysqlServer source;
    private static MysqlServer target;
    private static FakeSpanner spanner;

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

    static synchronized FakeSpanner spanner() {
        spanner = spanner == null ? Commands.untilExit(new FakeSpanner()) : spanner;
        return spanner;
    }

    static SpannerDatabase spanner(boolean postgres, boolean mutable, int partitions) {
        FakeDatabase simulated = spanner().create(postgres, mutable, partitions);
        return new SpannerDatabase(
                new Database(EndToEnd.server()), simulated, spanner().uri(simulated) + "&heartbeat=100ms");
    }

    static TestDatabase source(Engine engine) {
        return switch (engine) {
            case POSTGRES -> new Database(EndToEnd.server());
            case MYSQL -> new MysqlDatabase(mysqlSource());
            case SPANNER -> spanner(false, false, 3);
        };
    }

    static TestDatabase target(Engine engine) {
        return engine == Engine.MYSQL ? new MysqlDatabase(mysqlTarget()) : new Database(Replicating.targetServer());
    }
}
