package dev.tidemark.feed.read;

import dev.tidemark.row.Schema;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.source.Session;
import dev.tidemark.source.Snapshot;
import dev.tidemark.source.Watch;
import dev.tidemark.view.Contents;

/** A feed beside the replica that it fills. Its tables are read as they stood where the replica did at first. */
record FeedWatch(Session session, Contents contents) implements Watch {
    @Override
    public LogBatch next() {
        return session.next();
    }

    @Override
    public void place(Barrier barrier) {
        session.place(barrier);
    }

    @Override
    public void confirm(String position) {}

    @Override
    public Snapshot visible() {
        return transaction -> false;
    }

    @Override
    public Sight look(Schema table) {
        return new Sight(contents.view(1), visible());
    }

    @Override
    public void close() {
        session.close();
        contents.close();
    }
}
