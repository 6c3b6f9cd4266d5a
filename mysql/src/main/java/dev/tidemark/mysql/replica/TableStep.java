package dev.tidemark.mysql.replica;

import dev.tidemark.failure.Failure;
import dev.tidemark.failure.Finding;
import dev.tidemark.mysql.wire.ServerError;
import dev.tidemark.structure.Definition;
import java.util.Optional;

/** What a replica does to a table as a whole, and what a user is told if the target refuses. */
enum TableStep {
    CREATE("create", "Make it there by hand, or leave it out with `tables`."),
    CHANGE("change"),
    RENAME("rename"),
    DROP("drop");

    private final String verb;
    private final String remedy;

    TableStep(String verb) {
        this(verb, "Mend the cause on the target, or `tidemark recopy` the table.");
    }

    TableStep(String verb, String remedy) {
        this.verb = verb;
        this.remedy = remedy;
    }

    Finding refused(Definition table, Failure refusal) {
        return Finding.obstacle(
                "Cannot " + verb + " the table " + table.fullName() + " on the target: " + ServerError.reason(refusal)
                        + ".",
                ServerError.isDenied(refusal) ? "Grant the user that right on the target." : remedy);
    }

    void require(Definition table, Optional<Failure> refusal) {
        refusal.map(failure -> refused(table, failure)).ifPresent(finding -> {
            throw Failure.fatal(finding.cause(), finding.remedy() + " Nothing is lost.");
        });
    }
}
