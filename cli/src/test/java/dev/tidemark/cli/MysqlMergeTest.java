package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class MysqlMergeTest extends MergeContract {
    MysqlMergeTest() {
        super(Engine.MYSQL);
    }
}
