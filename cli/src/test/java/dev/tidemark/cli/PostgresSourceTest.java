package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class PostgresSourceTest extends SourceContract {
    PostgresSourceTest() {
        super(Engine.POSTGRES);
    }
}
