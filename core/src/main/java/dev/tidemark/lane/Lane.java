package dev.tidemark.lane;

import static java.util.Objects.requireNonNull;

import dev.tidemark.copy.Copier;
import dev.tidemark.copy.Copyists;
import dev.tidemark.copy.Lender;
import dev.tidemark.merge.Gate;
import dev.tidemark.message.ToCoordinator;
import dev.tidemark.message.ToLane;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.row.ChangeBatch;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Session;
import dev.tidemark.source.Survey;
import dev.tidemark.stamp.LaneClock;
import dev.tidemark.stamp.Rulings;
import dev.tidemark.stamp.Stamp;
import dev.tidemark.state.Checkpoint;
import dev.tidemark.state.LaneState;
import dev.tidemark.state.Requests;
import dev.tidemark.structure.Alteration;
import dev.tidemark.task.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One epoch of one ordered log, as a state machine. Its host calls it from one thread: with the log while it {@link
 * #wantsLog()}, with the coordinator's messages, and with {@link #step} after each of these and of its tasks' results.
 *
 * <p>At every beat the lane puts a heartbeat into the log and surveys the catalog. Where it meets the heartbeat, or
 * sooner if it is far behind, it <em>cuts</em> its output. A cut whose output is durable is reported as a checkpoint;
 * a saved checkpoint is confirmed to the source.
 */
public final class Lane {

    private static final long PATIENCE_AT_STOP = Duration.ofSeconds(2).toNanos();

    /** How long rows that wait at the gate may gather into a page, at the cost of a replica's latency. */
    private static final long PAGE_EVERY = Duration.ofMillis(100).toNanos();

    private final String name;
    private final Opening.Kind kind;
    private final Session session;
    private final Confirmer confirmer;
    private final Reporter reporter;
    private final long epoch;
    private final Map<String, String> anchor;
    private final long reach;
    private final long beat;

    private final Outbox outbox;
    private final LaneClock clock;
    private final Lender lender;
    private final Copier copier;
    private final Gate gate;
    private final Roster roster;
    private final Stamper stamper;
    private final Completeness completeness;
    private final Heartbeats heartbeats;

    private Requests requests;
    private @Nullable Survey survey;
    private @Nullable String position;
    private long place;
    private @Nullable String catalog;
    private boolean inTransaction;
    /** A batch whose barrier's rows are still being emitted. */
    private @Nullable LogBatch atBarrier;

    /** A batch whose last transaction waits for the gate. */
    private @Nullable LogBatch atGate;

    private long savedClock;
    /** The log waits until a checkpoint at this clock value is saved. */
    private long awaitedClock;

    private long now;
    private long lastCutAt;
    private long nextPageAt;

    private long stopBy = Long.MAX_VALUE;
    private boolean stopped;

    /** Times are nanoseconds on any clock that starts at or above zero and never goes back. */
    public Lane(
            String name,
            Pipeline pipeline,
            Opening opening,
            Tasks tasks,
            Consumer<ToCoordinator> coordinator,
            Copyists copyists) {
        LaneState start = opening.start();
        this.name = name;
        this.kind = opening.kind();
        this.session = opening.session();
        this.confirmer = new Confirmer(session, tasks);
        this.epoch = start.epoch();
        this.anchor = start.anchor();
        this.reach = start.reach();
        this.beat = pipeline.beat().toNanos();
        this.requests = opening.requests().of(name);
        this.position = start.checkpoint().position();
        this.place = start.checkpoint().place();
        this.catalog = start.checkpoint().catalog();
        this.outbox = new Outbox(
                opening.writer(), start.checkpoint(), pipeline.get(Option.CHECKPOINT_LIMIT), pipeline.laneMemory() / 8);
        this.clock = new LaneClock(start.checkpoint().clock(), start.rulings(), session.keepsTime(), outbox::pledge);
        this.lender = new Lender(copyists, opening.node(), epoch, tasks);
        this.copier = new Copier(session, lender, tasks, pipeline);
        this.gate = new Gate(opening.site(name), pipeline, start.checkpoint().gate(), clock::nanos, tasks, outbox);
        outbox.cut(start);
        this.roster = Roster.of(opening, copier, outbox, gate, clock, tasks);
        this.stamper = new Stamper(clock, gate, copier, roster, pipeline.selection());
        this.completeness = new Completeness(reach);
        this.heartbeats = new Heartbeats(session, tasks, beat);
        heartbeats.hear(requests);
        this.reporter = new Reporter(
                name,
                coordinator,
                outbox,
                completeness,
                heartbeats,
                opening.setup().sink()::trouble,
                cutsEagerly() ? beat : 0);
    }

    public boolean wantsLog() {
        return survey != null
                && roster.ready()
                && !stopped
                && atBarrier == null
                && atGate == null
                && !lender.holdsLane()
                && !gate.busy()
                && savedClock >= awaitedClock
                && outbox.hasRoom();
    }

    public void accept(LogBatch log) {
        Barrier barrier = log.barrier();
        List<LogBatch.Transaction> transactions = log.transactions();
        if (transactions.isEmpty() && kind != Opening.Kind.FEED_TO_REPLICA) {
            clock.jump(log.now());
        }
        stamp(log, 0, log.committed());
        if (barrier != null && barrier.purpose() == Barrier.Purpose.COPY) {
            copier.meet(barrier.number(), stamper);
            atBarrier = log;
            return;
        }
        if (log.position() != null) {
            commit(log);
        }
        if (gate.busy()) {
            atGate = log;
        } else {
            finish(log);
        }
    }

    /** Takes what follows a batch's last commit. */
    private void finish(LogBatch log) {
        if (stopped) {
            return;
        }
        List<LogBatch.Transaction> transactions = log.transactions();
        int committed = log.committed();
        stamp(log, committed, transactions.size());
        Alteration alteration = log.alteration();
        if (alteration != null) {
            alter(
                    alteration,
                    committed < transactions.size()
                            ? transactions.get(committed).id()
                            : 0);
        }
    }

    private void alter(Alteration alteration, long transaction) {
        alteration.losses().forEach(roster::excuse);
        roster.alter(alteration, transaction, new Stamp(clock.nanos(), clock.nextCount()));
        Survey next = alteration.survey();
        if (next != null) {
            catalog = requireNonNull(next.logged()).catalog();
            take(next, () -> {});
        }
        if (!inTransaction) {
            // It is not in the log. A second read would not meet it, and might count later changes otherwise (P4).
            cut();
            awaitedClock = cutsEagerly() ? 0 : clock.nanos();
        }
    }

    private void stamp(LogBatch log, int from, int to) {
        if (from == to) {
            return;
        }
        ChangeBatch batch = new ChangeBatch(log.rows(), false);
        int row = from == 0 ? 0 : log.transactions().get(from - 1).endRow();
        for (LogBatch.Transaction transaction : log.transactions().subList(from, to)) {
            if (!inTransaction) {
                clock.begin(transaction.commitNanos(), log.now());
            }
            stamper.stamp(transaction.id(), row, transaction.endRow(), batch);
            row = transaction.endRow();
            inTransaction = !transaction.commits();
            place = inTransaction ? place : transaction.place() + 1;
        }
        gate.send(batch, !copier.idle());
    }

    /** The lane stands after a batch's last commit. */
    private void commit(LogBatch log) {
        position = log.position();
        Barrier barrier = log.barrier();
        boolean atHeartbeat = barrier != null && barrier.purpose() == Barrier.Purpose.HEARTBEAT;
        long nextHeartbeat = heartbeats.met() + 1;
        boolean due = stopping() || now - lastCutAt >= beat + beat / 2;
        if (barrier != null && atHeartbeat) {
            heartbeats.meet(barrier.number(), clock.nanos());
            due |= heartbeats.metLatest();
        }
        if (barrier != null && barrier.purpose() == Barrier.Purpose.SURVEY) {
            completeness.await(clock.nanos());
            roster.meetSurvey();
        }
        // An earlier epoch may have used this transaction's next stamps for a copy.
        if (clock.nanos() > Math.max(reach, outbox.lastCut().clock())) {
            gate.evict(() -> new Stamp(clock.nanos(), clock.nextCount()), roster::copyAgain);
        }
        if (obey() || due || cutIsWanted() || lender.holdsLane()) {
            cut();
        }
        if (due) {
            lastCutAt = now;
            if (isWhole()) {
                completeness.cut(clock.nanos(), nextHeartbeat);
            }
            stopped = stopping();
        }
    }

    /** Whether no earlier epoch has come further. */
    private boolean isFresh() {
        return clock.nanos() >= reach;
    }

    /** Lets the gate take up its rulings between two transactions, and returns whether the coordinator has news to hear. */
    private boolean obey() {
        if (isFresh() && !stopping()) {
            gate.obey(roster::copyAgain);
        }
        return gate.turned();
    }

    private boolean cutIsWanted() {
        return cutsEagerly() && (!gate.filling() || now >= nextPageAt);
    }

    /** Whether the output is a state that the source had. */
    private boolean isWhole() {
        return copier.idle() && !gate.open() && !roster.unsure();
    }

    /** A replica shows each transaction as soon as it can. */
    private boolean cutsEagerly() {
        return kind != Opening.Kind.LOG_TO_FEED;
    }

    private void cut() {
        nextPageAt = gate.filling() ? now + PAGE_EVERY : nextPageAt;
        if (gate.open()) {
            completeness.interrupt();
        }
        outbox.cut(state(
                new Checkpoint(position, place, clock.nanos(), copier.progress(), catalog, gate.cut()), Rulings.NONE));
    }

    private LaneState state(Checkpoint checkpoint, Rulings rulings) {
        return new LaneState(epoch, anchor, checkpoint, reach, rulings, roster.selection(), roster.tables());
    }

    private void surveyed(Survey result, long heartbeat) {
        Survey latest = survey != null && survey.logged() != null ? survey : result;
        take(latest, () -> {
            if (latest.settled()) {
                completeness.vouch(heartbeat);
            }
        });
    }

    private void take(Survey latest, Runnable applied) {
        survey = latest;
        requests.repairs().forEach(roster::repair);
        roster.surveyed(latest, requests, clock.nanos(), () -> {
            copier.proceed();
            if (!isWhole()) {
                completeness.doubt();
            }
            applied.run();
        });
    }

    public void receive(ToLane message) {
        if (message instanceof ToLane.Requested requested) {
            requests = requested.requests().of(name);
            heartbeats.hear(requests);
            heartbeats.hurry();
        } else if (message instanceof ToLane.Replied replied) {
            copier.receive(replied);
        } else if (message instanceof ToLane.Ruled ruled) {
            gate.offer(ruled.mergers());
        } else if (message instanceof ToLane.Saved saved && saved.epoch() == epoch) {
            reporter.saved();
            savedClock = saved.checkpoint().clock();
            outbox.saved(saved.revision(), saved.checkpoint().floor());
            gate.saved(saved.checkpoint().gate());
            confirmer.confirm(saved.checkpoint());
        }
    }

    /** Does whatever has become possible or due. */
    public void step(long time) {
        now = time;
        if (!isWhole()) {
            completeness.interrupt();
        }
        outbox.pump();
        emitAtBarrier();
        if (stopping()) {
            windDown();
        } else {
            beat();
            tendGate();
            lender.release(cutsEagerly() ? outbox.durable().clock() : savedClock, outbox::berth);
            copier.schedule(now, roster::copyAgain, gate.enrolment()::defers);
        }
        outbox.pump();
        if (survey != null) {
            reporter.report(now, stopping(), this::durableState);
            reporter.pulse(now, finished(), survey, () -> stamper.changes() - gate.withheld(), copier::status);
        }
    }

    private void beat() {
        if (!lender.holdsLane()) {
            heartbeats.step(
                    now,
                    copier.idle() && reporter.owes(requests.drain()),
                    roster::surveyBegins,
                    (result, heartbeat) -> lender.betweenRounds(() -> surveyed(result, heartbeat)));
        }
    }

    private void tendGate() {
        if (survey == null || inTransaction || atBarrier != null) {
            return;
        }
        if (obey() || (gate.filling() && cutIsWanted())) {
            cut();
        }
        if (outbox.hasRoom()) {
            gate.release(() -> !stopped, this::released);
        }
        if (atGate != null && !gate.busy()) {
            LogBatch rest = atGate;
            atGate = null;
            finish(rest);
        }
    }

    private void released() {
        cut();
        if (!gate.busy()) {
            heartbeats.hurry();
        }
    }

    private void emitAtBarrier() {
        while (atBarrier != null && !stopped && !copier.rereading() && outbox.hasRoom()) {
            if (!copier.emitNext(stamper)) {
                commit(atBarrier);
                atBarrier = null;
                if (copier.idle()) {
                    heartbeats.hurry();
                }
            }
            outbox.pump();
        }
    }

    private void windDown() {
        if (!stopped && !inTransaction && atBarrier == null) {
            if (survey != null && clock.nanos() > outbox.lastCut().clock()) {
                cut();
            }
            stopped = true;
        }
        stopped |= now >= stopBy;
        if (stopped) {
            outbox.pump();
            outbox.flush();
        }
    }

    private LaneState durableState(Checkpoint durable) {
        roster.forgetBefore(durable.clock());
        return state(durable, clock.rulingsFrom(durable.clock()));
    }

    /** Asks the lane to stop at its next commit, or soon if none comes, and to save all that it has. */
    public void stop() {
        stopBy = Math.min(stopBy, now + PATIENCE_AT_STOP);
    }

    private boolean stopping() {
        return stopBy != Long.MAX_VALUE;
    }

    public boolean finished() {
        // A replica's commit may wait for a lock or an index for hours, and loses nothing by being given up.
        boolean givesUp = survey == null || (cutsEagerly() && now - stopBy > PATIENCE_AT_STOP);
        return stopped && (outbox.isEmpty() || givesUp) && !reporter.isSaving() && confirmer.idle();
    }

    /** Releases what the lane holds outside the heap. */
    public void close() {
        copier.close();
    }
}
