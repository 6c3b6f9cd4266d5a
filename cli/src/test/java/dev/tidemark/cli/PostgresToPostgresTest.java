package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class PostgresToPostgresTest extends TargetContract {
    PostgresToPostgresTest() {
        super(Engine.POSTGRES, Engine.POSTGRES);
    }
}
