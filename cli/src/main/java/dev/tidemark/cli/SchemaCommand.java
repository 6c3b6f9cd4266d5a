package dev.tidemark.cli;

import dev.tidemark.pipeline.PipelineSchema;
import picocli.CommandLine.Command;

@Command(name = "schema", description = "Prints the JSON Schema of a pipeline file, for editors.")
final class SchemaCommand implements Runnable {
    @Override
    public void run() {
        Terminal.json(PipelineSchema.toJson());
    }
}
