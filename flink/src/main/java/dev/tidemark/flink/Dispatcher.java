package dev.tidemark.flink;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Secrets;
import java.io.Serializable;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;

/**
 * Leads a mission on the job manager, on a thread of its own, and carries its messages. Each worker has one run of neighbouring splits, and gets the unfinished ones whenever it starts.
 */
final class Dispatcher implements SplitEnumerator<Split, Split>, Mission.Floor {
    private static final Duration CLOSING = Duration.ofSeconds(10);

    private final SplitEnumeratorContext<Split> context;
    private final Desk desk;
    private final Thread leader = new Thread(this::lead, "tidemark");
    private final BitSet open = new BitSet();

    /** The workers that have their splits. */
    private final Set<Integer> engaged = new HashSet<>();

    private Desk.@Nullable Brief<?> brief;
    private Mission.@Nullable Listener listener;
    private boolean stopping;
    private boolean ended;
    private volatile boolean closed;

    Dispatcher(SplitEnumeratorContext<Split> context, Desk desk) {
        this.context = context;
        this.desk = desk;
    }

    @Override
    public void start() {
        leader.setDaemon(true);
        leader.start();
    }

    private void lead() {
        try {
            Serializable ending = desk.ending().isPresent() ? desk.ending().get() : result();
            if (!closed) {
                desk.end(ending);
                later(() -> end(ending));
            }
        } catch (InterruptedException cancelled) {
            Thread.currentThread().interrupt();
        }
    }

    private Serializable result() throws InterruptedException {
        try {
            return lead(desk.awaitBrief());
        } catch (RuntimeException | Error thrown) {
            return Failure.of(thrown);
        }
    }

    private <P extends Serializable> Serializable lead(Desk.Brief<P> given) throws InterruptedException {
        synchronized (this) {
            brief = given;
        }
        return given.mission().lead(given.pieces(), this, desk, context.metricGroup());
    }

    /** What a restart would meet again fails the job for good. */
    private void end(Serializable ending) {
        if (ending instanceof Failure failure) {
            throw new SuppressRestartsException(
                    new IllegalStateException(Secrets.hide(failure.getMessage() + " " + failure.remedy())));
        }
        ended = true;
        context.registeredReaders().keySet().forEach(context::signalNoMoreSplits);
    }

    /** Flink takes calls on its own thread only. */
    private void later(Runnable action) {
        if (!closed) {
            context.runInCoordinatorThread(() -> {
                synchronized (this) {
                    if (!closed) {
                        action.run();
                    }
                }
            });
        }
    }

    @Override
    public synchronized void open(Mission.Listener heeder) {
        listener = heeder;
        open.set(0, size());
        open.andNot(desk.finished());
        if (closed) {
            giveUp(open.stream());
        }
        later(() -> context.registeredReaders().keySet().forEach(this::addReader));
    }

    private int size() {
        return brief == null ? 0 : brief.pieces().size();
    }

    private int workerOf(int split) {
        return (int) ((long) split * context.currentParallelism() / size());
    }

    private IntStream splitsOf(int worker) {
        int first = (int) -Math.floorDiv(-(long) worker * size(), context.currentParallelism());
        return IntStream.iterate(
                open.nextSetBit(first),
                split -> split >= 0 && workerOf(split) == worker,
                split -> open.nextSetBit(split + 1));
    }

    @Override
    public synchronized void addReader(int worker) {
        if (ended) {
            context.signalNoMoreSplits(worker);
        } else if (listener != null && !stopping && engaged.add(worker)) {
            List<Integer> splits = splitsOf(worker).boxed().toList();
            if (splits.isEmpty()) {
                release(worker);
                return;
            }
            context.sendEventToSourceReader(worker, Parcel.of(Worker.Share.of(requireNonNull(brief), splits)));
            context.assignSplits(new SplitsAssignment<>(
                    Map.of(worker, splits.stream().map(Split::new).toList())));
        }
    }

    /** Frees a slot, which a lost worker may need. The last one keeps the job alive until the command has the ending. */
    private void release(int worker) {
        if (!open.isEmpty() && !stopping) {
            context.signalNoMoreSplits(worker);
        }
    }

    /** Flink says so when a worker has been lost. */
    @Override
    public synchronized void addSplitsBack(List<Split> splits, int worker) {
        engaged.remove(worker);
        if (stopping) {
            giveUp(splitsOf(worker));
        } else {
            splitsOf(worker).forEach(split -> requireNonNull(listener).lost(split, false));
        }
    }

    private void giveUp(IntStream splits) {
        for (int split : splits.toArray()) {
            open.clear(split);
            requireNonNull(listener).lost(split, true);
        }
    }

    @Override
    public synchronized void handleSourceEvent(int worker, SourceEvent event) {
        for (Mission.Note note : ((Parcel) event).open(Mission.Note[].class)) {
            if (open.get(note.split()) && !note.last()) {
                requireNonNull(listener).heard(note.split(), note.message());
            } else if (open.get(note.split())) {
                open.clear(note.split());
                requireNonNull(listener).done(note.split(), note.message());
                if (splitsOf(worker).findAny().isEmpty()) {
                    release(worker);
                }
            }
        }
    }

    @Override
    public void send(int split, Serializable message) {
        Parcel parcel = Parcel.of(new Mission.Note(split, message, false));
        later(() -> {
            if (open.get(split)) {
                tell(workerOf(split), parcel);
            }
        });
    }

    private void tell(int worker, Parcel parcel) {
        if (engaged.contains(worker) && context.registeredReaders().containsKey(worker)) {
            context.sendEventToSourceReader(worker, parcel);
        }
    }

    @Override
    public void stop() {
        later(() -> {
            stopping = true;
            giveUp(open.stream().filter(split -> !engaged.contains(workerOf(split))));
            open.stream().map(this::workerOf).distinct().forEach(worker -> tell(worker, Parcel.of(Worker.Signal.STOP)));
        });
    }

    @Override
    public void handleSplitRequest(int worker, @Nullable String host) {}

    @Override
    public Split snapshotState(long checkpoint) {
        return new Split(0);
    }

    /** The job is cancelled or starts again. A pipeline gets the time to note that it has stopped. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            giveUp(open.stream());
        }
        try {
            leader.join(brief != null && brief.mission() instanceof Following ? CLOSING.toMillis() : 1);
            leader.interrupt();
            leader.join(CLOSING.toMillis());
        } catch (InterruptedException e) {
            leader.interrupt();
            Thread.currentThread().interrupt();
        }
    }
}
