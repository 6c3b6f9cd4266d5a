package dev.tidemark.cli;

import dev.tidemark.row.Engine;

class PostgresMergeTest extends MergeContract {
    PostgresMergeTest() {
        super(Engine.POSTGRES);
    }
}
