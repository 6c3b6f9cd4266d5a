package dev.tidemark.copy;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.TableReader;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves a keyed table's chunk from its snapshot to its barrier. The lane has already emitted the changes in between:
 * those before the barrier that the snapshot does not see. So a row that they delete or write in full is left out, and a
 * row that they write in part is emitted with the values that they lack.
 */
final class Alignment {
    private final TableReader.Chunk chunk;
    private final Rows rows;
    private final Tuple changed = new Tuple();
    private final Tuple read = new Tuple();
    private final Map<List<String>, Integer> rowsByKey = new HashMap<>();
    private final BitSet superseded = new BitSet();
    private final Map<Integer, Bytes> completed = new HashMap<>();

    private Alignment(TableReader.Chunk chunk) {
        this.chunk = chunk;
        this.rows = chunk.rows();
    }

    /**
     * The chunk's rows as they stand at the barrier, or empty if it must be read again.
     *
     * @param pages the changes that its snapshot does not see
     * @param moved told of each key that a row moved to without all its values, too late for the snapshot
     */
    static Optional<Rows> of(TableReader.Chunk chunk, Iterable<Rows> pages, Consumer<List<String>> moved) {
        Alignment alignment = new Alignment(chunk);
        for (Rows missed : pages) {
            for (int row = 0; row < missed.size(); row++) {
                if (!alignment.apply(missed, row, moved)) {
                    return Optional.empty();
                }
            }
        }
        return Optional.of(alignment.result());
    }

    private boolean apply(Rows missed, int row, Consumer<List<String>> moved) {
        Op op = missed.op(row);
        if (op == Op.TRUNCATE
                || !missed.schema(row).digest().equals(chunk.schema().digest())) {
            return false;
        }
        List<String> key = missed.key(row, changed);
        boolean partial = op != Op.DELETE && changed.partial();
        if (partial && op == Op.REKEY) {
            moved.accept(key);
        }
        Integer index = find(key);
        if (index != null && partial && op == Op.UPDATE && rows.hasAfter(index)) {
            Bytes version = new Bytes(64);
            changed.addTo(version, current(index));
            completed.put(index, version);
        } else if (index != null) {
            superseded.set(index);
        }
        return true;
    }

    private @Nullable Integer find(List<String> key) {
        for (int row = rowsByKey.size(); row < rows.size(); row++) {
            rowsByKey.put(rows.key(row, read), row);
        }
        return rowsByKey.get(key);
    }

    private Tuple current(int row) {
        Bytes version = completed.get(row);
        return version == null
                ? rows.after(row, read)
                : read.wrap(version.array(), 0, chunk.schema().columns().size());
    }

    private Rows result() {
        if (superseded.isEmpty() && completed.isEmpty()) {
            return rows;
        }
        Rows aligned = new Rows(rows.data().size());
        for (int row = superseded.nextClearBit(0); row < rows.size(); row = superseded.nextClearBit(row + 1)) {
            if (completed.containsKey(row)) {
                aligned.add(Op.INSERT, chunk.schema(), Rows.NONE, current(row).addTo(aligned.data()));
            } else {
                aligned.addCopy(rows, row);
            }
        }
        return aligned;
    }
}
