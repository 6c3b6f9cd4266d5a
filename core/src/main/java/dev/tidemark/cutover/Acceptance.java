package dev.tidemark.cutover;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.row.TableName;
import java.util.List;

/** What a user has agreed to do without: sorts of things, and tables or sequences by their patterns. */
record Acceptance(List<String> words, Selection selection) {
    static final String SETTINGS = "settings";

    boolean has(String label) {
        return words.stream()
                .anyMatch(word -> word.replace('_', '-').replace(' ', '-').equalsIgnoreCase(label));
    }

    boolean has(Holding holding) {
        TableName name = holding.name();
        return (holding.sort() != Holding.Sort.TABLE && has(holding.sort().label()))
                || (name != null
                        && words.stream()
                                .anyMatch(word -> selection.pattern(word).matches(name)));
    }
}
