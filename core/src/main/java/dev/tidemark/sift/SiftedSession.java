package dev.tidemark.sift;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.Schema;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Range;
import dev.tidemark.source.Session;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.SourceTable;
import dev.tidemark.source.Survey;
import dev.tidemark.source.TableReader;
import dev.tidemark.structure.Outline;
import java.util.Map;
import java.util.Optional;

/** A session whose log and copies have passed the pipeline's filters and masks, so that nothing after it sees the rest. */
public record SiftedSession(Session session, Siftings siftings) implements Session {

    public static Session of(Session session, Selection selection) {
        return selection.hiding().isEmpty() ? session : new SiftedSession(session, new Siftings(selection));
    }

    @Override
    public LogBatch next() {
        return siftings.sift(session.next());
    }

    @Override
    public Survey survey() {
        Survey survey = session.survey();
        Optional.ofNullable(survey.logged())
                .ifPresent(logged -> logged.cascades().forEach(siftings::refuseReach));
        return survey;
    }

    @Override
    public Optional<TableReader> reader(SourceTable table) {
        return session.reader(table).map(reader -> new Reader(reader, siftings));
    }

    @Override
    public void place(Barrier barrier) {
        session.place(barrier);
    }

    @Override
    public Optional<Outline> outline() {
        return session.outline();
    }

    @Override
    public Schema describe(SourceTable table) {
        return session.describe(table);
    }

    @Override
    public boolean keepsTime() {
        return session.keepsTime();
    }

    @Override
    public String server() {
        return session.server();
    }

    @Override
    public Optional<Map<String, String>> anchor() {
        return session.anchor();
    }

    @Override
    public void confirm(String position) {
        session.confirm(position);
    }

    @Override
    public void close() {
        session.close();
    }

    private record Reader(TableReader reader, Siftings siftings) implements TableReader {
        @Override
        public Optional<Chunk> read(Range range, int rows, int bytes) {
            return reader.read(range, rows, bytes).map(siftings::sift);
        }

        @Override
        public Optional<Chunk> reread(Range range, int rows, int bytes) {
            return reader.reread(range, rows, bytes).map(siftings::sift);
        }

        @Override
        public Snapshot snapshot() {
            return reader.snapshot();
        }

        @Override
        public Optional<Plan> split(Range range, int workers) {
            return reader.split(range, workers);
        }

        @Override
        public Loan lend() {
            return reader.lend();
        }

        @Override
        public boolean holds() {
            return reader.holds();
        }

        @Override
        public void close() {
            reader.close();
        }
    }
}
