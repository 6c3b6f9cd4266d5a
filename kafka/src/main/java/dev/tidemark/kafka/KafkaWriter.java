package dev.tidemark.kafka;

import dev.tidemark.failure.Finding;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.sink.Writer;
import dev.tidemark.source.Witnesses;
import dev.tidemark.state.LaneState;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Hands a lane's batches to its {@link Transactions} in order, and acknowledges them at each commit. */
final class KafkaWriter implements Writer {
    /** How long a transaction gathers records. A commit waits for all that is in flight. */
    private static final Duration GATHERING = Duration.ofMillis(100);

    private final Transactions transactions;
    private final Consumer<Witnesses> sources;
    private final long budget;
    private final Tasks tasks;
    private final Tasks inOrder;
    private final List<Runnable> uncommitted = new ArrayList<>();
    private long unsent;
    private long saved;
    private boolean timing;

    KafkaWriter(Transactions transactions, Consumer<Witnesses> sources, long budget, Tasks tasks) {
        this.transactions = transactions;
        this.sources = sources;
        this.budget = budget;
        this.tasks = tasks;
        this.inOrder = tasks.limitedTo(1);
    }

    @Override
    public long reach() {
        return transactions.progress().reach();
    }

    @Override
    public boolean hasRoom() {
        return unsent <= budget;
    }

    @Override
    public void write(ChangeBatch batch, Runnable durable) {
        unsent += batch.rows().bytes();
        inOrder.run(() -> transactions.send(batch), () -> {
            unsent -= batch.rows().bytes();
            uncommitted.add(durable);
            if (!timing) {
                timing = true;
                tasks.run(() -> LockSupport.parkNanos(GATHERING.toNanos()), () -> commit(() -> timing = false));
            }
        });
    }

    private void commit(Runnable then) {
        long floor = saved;
        inOrder.run(() -> transactions.commit(floor), () -> {
            uncommitted.forEach(Runnable::run);
            uncommitted.clear();
            then.run();
        });
    }

    @Override
    public void flush() {
        commit(() -> {});
    }

    @Override
    public void cut(LaneState state, Runnable done) {
        commit(done);
    }

    @Override
    public void saved(long floor) {
        saved = floor;
    }

    @Override
    public void consult(Witnesses witnesses) {
        sources.accept(witnesses);
    }

    @Override
    public List<Finding> warnings() {
        return transactions.warnings();
    }

    @Override
    public void abandon() {
        transactions.close();
    }

    @Override
    public void readsFrom(String server) {
        transactions.progress().readsFrom(server);
    }
}
