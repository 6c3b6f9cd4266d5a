package dev.tidemark.mysql.replica;

import static java.util.stream.Collectors.joining;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.wire.MysqlUri;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.row.Digest;
import dev.tidemark.sink.Annex;
import dev.tidemark.state.Document;
import java.util.List;
import java.util.stream.IntStream;

/** The named locks by which an epoch of a lane finds the connections of earlier ones. Each has a holder: the lane, or a copyist by its number. */
record Locks(Sql sql, MysqlUri uri, String pipeline, int node, long epoch) {
    static final int LANE = -1;

    private String name(int holder) {
        String lane = "tidemark_" + Digest.of(StateTable.name(uri) + "\0" + pipeline + "\0" + node, 32);
        return Sql.text(holder == LANE ? lane : lane + "_" + holder);
    }

    void refuseOldEpoch() {
        Document.requireLatest(StateTable.on(sql, uri, pipeline), node, epoch);
    }

    /** Takes a lock, and ends the connection that has it. */
    void seize(int holder) {
        while (!sql.holds("GET_LOCK(" + name(holder) + ", 0.05)")) {
            refuseOldEpoch();
            sql.attempt("KILL " + sql.value("SELECT COALESCE(IS_USED_LOCK(" + name(holder) + "), 0)"))
                    .filter(refusal -> ServerError.code(refusal) == ServerError.NOT_OWNER)
                    .ifPresent(refusal -> {
                        throw Failure.fenced();
                    });
        }
    }

    /** Ends the connections of all copyists. */
    void clearCopyists() {
        List<String> free = sql.query(IntStream.range(0, Annex.MOST)
                        .mapToObj(copyist -> "IS_FREE_LOCK(" + name(copyist) + ")")
                        .collect(joining(", ", "SELECT ", "")))
                .get(0);
        for (int copyist = 0; copyist < Annex.MOST; copyist++) {
            if (!free.get(copyist).equals("1")) {
                seize(copyist);
                sql.execute("DO RELEASE_LOCK(" + name(copyist) + ")");
            }
        }
    }
}
