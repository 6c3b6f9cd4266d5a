package dev.tidemark.verify;

import static java.util.stream.Collectors.toSet;

import dev.tidemark.coordinator.Consignment;
import dev.tidemark.coordinator.Setup;
import dev.tidemark.pipeline.Option;
import dev.tidemark.row.ShardName;
import dev.tidemark.task.Crew;
import dev.tidemark.task.Workers;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares spans on another machine, which reads the logs of their sources for itself.
 *
 * @param total how many spans all workers have; each takes its share of {@code copy_rate}
 * @param gaps the sources whose log was gone when the spans were planned
 */
record Audit(Consignment consignment, int total, Set<String> gaps, int mostWorkers)
        implements Crew.Trade<Span, Audit.Result> {

    /**
     * What one span has shown.
     *
     * @param equalRows how many rows it has, if they are all equal
     */
    record Result(
            Outcome outcome, boolean misordered, @Nullable Long equalRows) implements Serializable {}

    @Override
    public void work(List<Span> spans, BiConsumer<Span, Result> done) throws InterruptedException {
        try (Setup setup = consignment.join();
                Round round = new Round(setup, Set.of(), (double) spans.size() / total)) {
            round.openOnly(spans.stream().map(span -> span.table().source()).collect(toSet()));
            AtomicInteger room = new AtomicInteger(Verifier.MOST_LISTED);
            Map<ShardName, TableCheck> tables = new ConcurrentHashMap<>();
            Workers.run(
                    setup.pipeline().get(Option.COPY_WORKERS),
                    spans,
                    span -> done.accept(
                            span,
                            tables.computeIfAbsent(span.table(), name -> adopt(round, span))
                                    .examine(span, room)),
                    round::trim);
        }
    }

    private TableCheck adopt(Round round, Span span) {
        ShardName name = span.table();
        TableCheck check = new TableCheck(
                round,
                name,
                round.output.startOf(name.source()).carried().stream()
                        .filter(table -> table.name().equals(name.table()))
                        .findFirst(),
                new AtomicInteger());
        if (round.gaps.containsKey(name.source()) != gaps.contains(name.source())) {
            check.outcome.giveUp(
                    Pairing.unsettled("The log of " + name.source() + " has changed during the verification."));
        }
        check.pairAs(span.pairing());
        return check;
    }
}
