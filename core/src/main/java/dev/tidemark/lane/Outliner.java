package dev.tidemark.lane;

import static java.util.Objects.requireNonNull;

import dev.tidemark.source.Barrier;
import dev.tidemark.source.Session;
import dev.tidemark.structure.Definitions;
import dev.tidemark.structure.Outline;
import dev.tidemark.task.Tasks;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a survey a place in the log, together with the source's definitions as they stand there. They are read at some
 * moment, a barrier follows, and at the barrier the alterations that the read did not see are laid over them.
 */
final class Outliner {
    private final Session session;
    private final Tasks tasks;
    private final List<Passed> unseen = new ArrayList<>();
    private @Nullable Outline latest;
    private @Nullable Consumer<List<Definitions>> waiting;

    private record Passed(long transaction, Definitions definitions) {}

    Outliner(Session session, Tasks tasks) {
        this.session = session;
        this.tasks = tasks;
    }

    boolean busy() {
        return waiting != null;
    }

    /**
     * Reads the definitions and hands them on, unless they cannot be read just now.
     *
     * @param inOrder whether they wait for their barrier
     * @param early is given them at once if they do, and nothing if they cannot be read
     */
    void read(boolean inOrder, Consumer<List<Definitions>> early, Consumer<List<Definitions>> then) {
        waiting = then;
        tasks.call(session::outline, found -> {
            if (found.isEmpty()) {
                waiting = null;
                early.accept(List.of());
                return;
            }
            Outline outline = found.get();
            latest = outline;
            unseen.removeIf(passed -> outline.snapshot().sees(passed.transaction()));
            if (inOrder) {
                early.accept(List.of(new Definitions(outline.definitions().objects(), Set.of(), false, true)));
                tasks.run(() -> session.place(new Barrier(Barrier.Purpose.SURVEY, 0)), () -> {});
            } else {
                meet();
            }
        });
    }

    /** Notes an alteration, and tells whether it is news: one that the definitions handed on last do not hold. */
    boolean pass(long transaction, Definitions definitions) {
        boolean seen = latest != null && latest.snapshot().sees(transaction);
        if (!seen) {
            unseen.add(new Passed(transaction, definitions));
        }
        return !seen || busy();
    }

    void meet() {
        Consumer<List<Definitions>> then = requireNonNull(waiting);
        Outline outline = requireNonNull(latest);
        waiting = null;
        latest = new Outline(Definitions.NONE, outline.snapshot());
        then.accept(
                Stream.concat(Stream.of(outline.definitions()), unseen.stream().map(Passed::definitions))
                        .toList());
    }
}
