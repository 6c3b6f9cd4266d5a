package dev.tidemark.apply;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Finding;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.row.Table;
import dev.tidemark.sink.Annex;
import dev.tidemark.sink.Replica;
import dev.tidemark.sink.Writer;
import dev.tidemark.source.Witnesses;
import dev.tidemark.state.LaneState;
import dev.tidemark.structure.Revision;
import dev.tidemark.task.Tasks;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A lane's way into a replica. While one group of changes is applied, the next gathers. A group ends at the last cut
 * that has come, and commits there: so readers see whole transactions (P5), many at once when the lane is behind and
 * each at once when it is not. Changes with no cut after them yet are applied too, and wait uncommitted for it.
 */
public final class ReplicaWriter implements Writer {
    private final Target target;
    private final Rejects rejects;
    private final Applier applier;
    private final Ledger ledger;
    private final Tasks tasks;
    private final long budget;
    private final Deque<Step> gathered = new ArrayDeque<>();
    private long bytes;
    private boolean applying;
    /** Whether structure has changed since the last cut. Some changes cannot be used before they are committed. */
    private boolean revised;

    private List<Finding> warnings = List.of();
    /** The last cut that the applier has passed. */
    private @Nullable LaneState passed;

    /** A step that is {@code last} ends its group. */
    private record Step(Runnable work, long bytes, @Nullable LaneState cut, boolean last, Runnable done) {}

    /** Takes over a target that has fenced the lane's earlier epochs. */
    public ReplicaWriter(Replica replica, Target target, int node, long epoch, Pipeline pipeline, Tasks tasks) {
        this.target = target;
        this.rejects = new Rejects(target.state(), node, pipeline.get(Option.ON_ERROR));
        this.applier = new Applier(replica, target, pipeline, rejects);
        this.ledger = new Ledger(target.state(), node, epoch);
        this.tasks = tasks;
        this.budget = pipeline.laneMemory() / 4;
        target.beforeEarlyCommit(this::note);
    }

    @Override
    public LaneState resume(LaneState saved) {
        LaneState start = ledger.resume(saved);
        applier.skipThrough(ledger.through());
        return start;
    }

    private void note() {
        ledger.write(requireNonNull(passed), applier.reached());
    }

    @Override
    public boolean hasRoom() {
        return bytes <= budget || gathered.isEmpty();
    }

    @Override
    public void write(ChangeBatch batch, Runnable done) {
        add(new Step(() -> applier.write(batch), batch.rows().bytes(), null, false, done));
    }

    @Override
    public void revise(Revision revision, Runnable done) {
        revised = true;
        add(new Step(() -> applier.revise(revision), 0, null, false, done));
    }

    @Override
    public void cut(LaneState state, Runnable done) {
        Runnable pass = () -> {
            passed = state;
            applier.pass(state.checkpoint());
        };
        add(new Step(pass, 0, state, revised, done));
        revised = false;
    }

    private void add(Step step) {
        gathered.add(step);
        bytes += step.bytes();
        // A small batch waits for its cut, which usually follows at once.
        if (step.cut() != null || bytes > budget / 8) {
            flush();
        }
    }

    @Override
    public void flush() {
        if (applying || gathered.isEmpty()) {
            return;
        }
        List<Step> group = nextGroup();
        applying = true;
        tasks.call(() -> apply(group), found -> {
            applying = false;
            warnings = found;
            for (Step step : group) {
                bytes -= step.bytes();
                step.done().run();
            }
            flush();
        });
    }

    private List<Step> nextGroup() {
        int size = 0;
        int toLastCut = 0;
        long taken = 0;
        for (Step step : gathered) {
            size++;
            taken += step.bytes();
            toLastCut = step.cut() == null ? toLastCut : size;
            if (step.last() || (taken > budget / 2 && step.cut() != null)) {
                break;
            }
        }
        return Stream.generate(gathered::remove)
                .limit(toLastCut == 0 ? size : toLastCut)
                .toList();
    }

    private List<Finding> apply(List<Step> group) {
        group.forEach(step -> step.work().run());
        applier.flush();
        if (group.get(group.size() - 1).cut() != null) {
            // A crash of the target may take back a part of a copy, but no transaction that a reader has seen.
            target.commit(this::note, !applier.takeChanged());
        }
        return Stream.concat(target.warnings().stream(), rejects.warnings().stream())
                .toList();
    }

    @Override
    public Annex.Berth berth(Table table) {
        return applier.berth(table);
    }

    @Override
    public List<Finding> warnings() {
        return warnings;
    }

    /** Only a change of structure commits rows past the checkpoint. */
    @Override
    public long reach() {
        return ledger.through().nanos();
    }

    @Override
    public void consult(Witnesses witnesses) {
        applier.merged.consult(witnesses);
    }

    @Override
    public void saved(long floor) {}

    @Override
    public void interrupt() {
        target.close();
    }

    @Override
    public void abandon() {
        target.close();
    }
}
