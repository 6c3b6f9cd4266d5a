package dev.tidemark.verify;

import dev.tidemark.failure.Finding;
import java.util.List;
import java.util.Map;

/**
 * The result of a verification.
 *
 * @param gaps by source, why its output can no longer follow it
 */
public record Verdict(List<Outcome> tables, Map<String, Finding> gaps) {
    public boolean differs() {
        return tables.stream().anyMatch(table -> table.differing() > 0);
    }

    /** Whether all was compared, and nothing differs. */
    public boolean equal() {
        return tables.stream().allMatch(Outcome::equal);
    }
}
