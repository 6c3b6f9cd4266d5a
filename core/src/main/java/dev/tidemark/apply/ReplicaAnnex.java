package dev.tidemark.apply;

import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Schema;
import dev.tidemark.sink.Annex;
import java.util.List;
import java.util.Optional;

/** A copyist's way into a replica. It changes no structure: the lane's writer has prepared the table. */
public record ReplicaAnnex(Dock dock, Pipeline pipeline) implements Annex {
    @Override
    public void write(List<ChangeBatch> chunks, Berth berth) {
        Schema schema = chunks.get(0).table(0).schema();
        TargetTable into = Customs.before(dock.existing(berth.table(), schema), dock.engine(), schema, pipeline);
        Run run = new Run(dock, cascade -> Optional.empty(), rejected -> {
            throw rejected.failure("");
        });
        for (ChangeBatch chunk : chunks) {
            run.add(new Run.Span(chunk, 0, chunk.size(), into, berth.fresh(), ""));
            run.flush();
        }
        dock.commit();
    }

    @Override
    public void close() {
        dock.close();
    }
}
