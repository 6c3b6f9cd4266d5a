package dev.tidemark.verify;

import dev.tidemark.failure.Finding;
import dev.tidemark.setting.Drift;
import java.util.List;
import java.util.Map;

/**
 * The result of a verification.
 *
 * @param gaps by source, why its output can no longer follow it
 * @param settings those that differ
 */
public record Verdict(List<Outcome> tables, Map<String, Finding> gaps, List<Drift> settings) {
    public List<Drift> drift() {
        return settings.stream().filter(Drift::counts).toList();
    }

    public boolean differs() {
        return !drift().isEmpty() || tables.stream().anyMatch(table -> table.differing() > 0);
    }

    /** Whether all was compared, and nothing differs. */
    public boolean equal() {
        return drift().isEmpty() && rowsEqual();
    }

    public boolean rowsEqual() {
        return tables.stream().allMatch(Outcome::equal);
    }
}
