package dev.tidemark.cutover;

import static java.util.Objects.requireNonNull;

import dev.tidemark.row.TableName;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** The fences of all sources, and the watch on what gets through them. */
final class Siege implements AutoCloseable {
    private final Sides sides;
    private final Duration patience;
    private final Map<String, Sentry> sentries = new ConcurrentHashMap<>();
    private Map<String, Set<TableName>> fenced = Map.of();

    Siege(Sides sides, Duration patience) {
        this.sides = sides;
        this.patience = patience;
    }

    /** Does all that can be done before the pause. */
    void arm() throws InterruptedException {
        Map<String, Set<TableName>> carried = sides.carried();
        sides.together(source -> {
            sides.fence(source).arm(requireNonNull(carried.get(source)));
            sentries.put(source, new Sentry(sides, source));
        });
        forget();
    }

    void raise() throws InterruptedException {
        fenced = sides.carried();
        sides.together(source -> sides.fence(source).raise(requireNonNull(fenced.get(source)), patience));
        forget();
    }

    void keep() {
        sides.together(source -> sides.fence(source).keep(patience));
    }

    private void forget() throws InterruptedException {
        for (Sentry sentry : sentries.values()) {
            var unused = sentry.written(patience);
        }
    }

    /** False if the pipeline has taken in a table since the fences were raised. */
    boolean coversAll() {
        return sides.carried().entrySet().stream()
                .allMatch(source -> requireNonNull(fenced.get(source.getKey())).containsAll(source.getValue()));
    }

    /** What has got through since the fences were raised, or this was last asked. An opposite pipeline changes the {@code structure} itself. */
    Optional<String> leak(boolean structure) throws InterruptedException {
        for (Map.Entry<String, Sentry> source : sentries.entrySet()) {
            Set<String> written = new TreeSet<>(source.getValue().written(patience));
            if (!structure) {
                written.remove(Sentry.STRUCTURE);
            } else if (!sides.fence(source.getKey()).isIntact()) {
                written.add(Sentry.STRUCTURE);
            }
            if (!written.isEmpty()) {
                return Optional.of("A write to " + String.join(" and ", written) + " of "
                        + sides.address(source.getKey()) + " got through the fence.");
            }
        }
        return Optional.empty();
    }

    boolean isWatching() {
        return !sentries.isEmpty();
    }

    @Override
    public void close() {
        sentries.values().forEach(Sentry::close);
        sentries.clear();
    }
}
