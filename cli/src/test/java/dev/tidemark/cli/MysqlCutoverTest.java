package dev.tidemark.cli;
import dev.tidemark.testkit.MysqlDatabase;
import dev.tidemark.testkit.MysqlServer;
import org.junit.jupiter.api.Test;
import dev.tidemark.row.Engine;

class MysqlCutoverTest extends CutoverContract {
    MysqlCutoverTest() {
        super(Engine.MYSQL);
    }

    @Test
    void aUserWithoutSuperIsToldWhatItNeedsAndCutsOverAndBack() {
        MysqlServer own = closing(new MysqlServer());
        use(new MysqlDatabase(own), Engine.MYSQL);
        openTickets();
        db.execute("CREATE USER cdc", "GRANT REPLICATION SLAVE, REPLICATION CLIENT, PROCESS ON *.* TO cdc", "GRANT SELECT ON " + db.name() + ".* TO cdc");
        from = db.uri().replace("root@", "cdc@");
        replicate();
        start("cutover").fails(2, "cannot fence", "GRANT TRIGGER");

        db.execute("GRANT ALL ON " + db.name() + ".* TO cdc", "SET GLOBAL log_bin_trust_function_creators = ON");
        if (!MysqlServer.MARIA) {
            db.execute("GRANT XA_RECOVER_ADMIN ON *.* TO cdc");
        }
        assertGoesThereAndBack();
    }
}
