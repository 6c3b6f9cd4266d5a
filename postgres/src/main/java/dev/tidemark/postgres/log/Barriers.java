package dev.tidemark.postgres.log;

import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.source.Barrier;
import java.util.Optional;
import java.util.UUID;

/** Barriers as logical messages. Each session signs its own, so that it meets none of an earlier run's. */
public final class Barriers {
    static final String PREFIX = "tidemark";

    private final String signature = UUID.randomUUID() + " ";

    /** The statement that places a barrier. It is a transaction of its own, which gives it a commit time. */
    public String statement(Barrier barrier) {
        String content = signature + barrier.purpose() + " " + barrier.number();
        return "SELECT pg_logical_emit_message(true, " + Sql.text(PREFIX) + ", " + Sql.text(content) + "::text)";
    }

    Optional<Barrier> recognise(String content) {
        if (!content.startsWith(signature)) {
            return Optional.empty();
        }
        int space = content.lastIndexOf(' ');
        return Optional.of(new Barrier(
                Barrier.Purpose.valueOf(content.substring(signature.length(), space)),
                Long.parseLong(content.substring(space + 1))));
    }
}
