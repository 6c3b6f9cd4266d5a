package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class MysqlToPostgresTest extends TargetContract {
    MysqlToPostgresTest() {
        super(Engine.MYSQL, Engine.POSTGRES);
    }
}
