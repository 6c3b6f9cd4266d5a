package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class MysqlToMysqlTest extends TargetContract {
    MysqlToMysqlTest() {
        super(Engine.MYSQL, Engine.MYSQL);
    }
}
