package dev.tidemark.lane;

import dev.tidemark.source.Barrier;
import dev.tidemark.source.Session;
import dev.tidemark.source.Survey;
import dev.tidemark.task.Tasks;
import java.util.function.BiConsumer;

/** Puts numbered heartbeats into the log, one at a time, and surveys the catalog after each. */
final class Heartbeats {
    private final Session session;
    private final Tasks tasks;
    private final long interval;
    private long sent;
    private long met;
    private long dueAt;
    private boolean busy;

    Heartbeats(Session session, Tasks tasks, long interval) {
        this.session = session;
        this.tasks = tasks;
        this.interval = interval;
    }

    void step(long now, Runnable begins, BiConsumer<Survey, Long> surveyed) {
        if (busy || now < dueAt) {
            return;
        }
        busy = true;
        dueAt = now + interval;
        long number = ++sent;
        begins.run();
        tasks.call(
                () -> {
                    session.place(new Barrier(Barrier.Purpose.HEARTBEAT, number));
                    return session.survey();
                },
                survey -> {
                    busy = false;
                    surveyed.accept(survey, number);
                });
    }

    /** Makes the next heartbeat due at once. */
    void hurry() {
        dueAt = 0;
    }

    void meet(long number) {
        met = number;
    }

    /** The number of the last heartbeat met in the log. */
    long met() {
        return met;
    }

    boolean metLatest() {
        return met == sent;
    }
}
