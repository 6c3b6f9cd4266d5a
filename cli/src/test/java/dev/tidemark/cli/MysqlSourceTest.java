package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class MysqlSourceTest extends SourceContract {
    MysqlSourceTest() {
        super(Engine.MYSQL);
    }
}
