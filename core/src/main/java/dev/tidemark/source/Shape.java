package dev.tidemark.source;

import java.io.Serializable;
import java.util.Map;
import java.util.Set;

/**
 * What two surveys can tell of values that schema changes gave to rows without logging them.
 *
 * @param witness names what writes schema changes into the log, and changes if it may have missed one; empty for none
 * @param storage changes when the table is rewritten
 * @param columns changes when a column does
 * @param added how many columns the table has ever had
 * @param filled the columns that gave a value to the rows that were there when they were added
 * @param numbers the id of each column by name; left out while there is a witness
 */
public record Shape(
        String witness,
        String storage,
        String columns,
        int added,
        int dropped,
        Set<String> filled,
        Map<String, Integer> numbers)
        implements Serializable {
    public static final Shape UNCHANGING = new Shape("", "", "", 0, 0, Set.of(), Map.of());

    /** Whether rows that were followed up to the earlier shape may now be wrong, with nothing in the log to say so. */
    public boolean outdates(Shape earlier) {
        boolean witnessed = !witness.isEmpty() && witness.equals(earlier.witness);
        boolean rewritten = !storage.equals(earlier.storage) && !columns.equals(earlier.columns);
        boolean grown = added > earlier.added && (dropped > earlier.dropped || !earlier.filled.containsAll(filled));
        boolean traded = numbers.entrySet().stream()
                .anyMatch(column ->
                        !column.getValue().equals(earlier.numbers.getOrDefault(column.getKey(), column.getValue())));
        return !witnessed && (rewritten || grown || traded);
    }
}
