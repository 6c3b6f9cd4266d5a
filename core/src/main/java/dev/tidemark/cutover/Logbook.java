package dev.tidemark.cutover;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.state.Cutover;
import dev.tidemark.state.Document;
import dev.tidemark.state.Requests;
import dev.tidemark.state.StateStore;
import java.util.Optional;
import java.util.function.Function;

/** The saved steps of one process's cutover. Whoever has written last may go on, so a second command stops the first. */
final class Logbook {
    private final Document<Requests> document;
    private Cutover cutover;
    private boolean mayBeMarked;

    /** Takes over, with what some work makes of the cutover that is saved. */
    Logbook(StateStore store, Function<Optional<Cutover>, Cutover> start) {
        document = Document.requests(store);
        cutover = requireNonNull(document.update(found -> {
                    Requests requests = found.orElse(Requests.NONE);
                    return requests.with(start.apply(Optional.ofNullable(requests.cutover())));
                })
                .cutover());
    }

    Cutover now() {
        return cutover;
    }

    void save(Cutover next) {
        mayBeMarked |= next.reached(Cutover.Step.MARKED);
        var unused = document.update(found -> found.filter(this::isMine)
                .orElseThrow(() -> Failure.fatal(
                        "Another command has taken this cutover over, or aborted it.",
                        "`tidemark status` says how it stands."))
                .with(next));
        cutover = next;
    }

    void save(Cutover.Step step) {
        save(cutover.at(step));
    }

    private boolean isMine(Requests requests) {
        return requests.cutover() != null && requests.cutover().runner().equals(cutover.runner());
    }

    /** Gives the cutover up unless it is marked or another's, and returns whether no fence is to stand. */
    boolean abort() {
        Cutover left;
        try {
            left = document.update(found -> found.map(requests ->
                                    isMine(requests) && requests.closing().isEmpty()
                                            ? requests.with(cutover.at(Cutover.Step.ABORTING))
                                            : requests)
                            .orElse(Requests.NONE))
                    .cutover();
        } catch (Failure unreachable) {
            if (mayBeMarked) {
                throw unreachable;
            }
            // The state is on the target. If that is lost, the application needs its source all the more.
            return true;
        }
        return left == null || left.step() == Cutover.Step.ABORTING;
    }

    void erase() {
        var unused = document.update(found -> found.map(requests -> isMine(requests) ? requests.with(null) : requests)
                .orElse(Requests.NONE));
    }
}
