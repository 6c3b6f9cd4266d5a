package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class PostgresToMysqlTest extends TargetContract {
    PostgresToMysqlTest() {
        super(Engine.POSTGRES, Engine.MYSQL);
    }
}
