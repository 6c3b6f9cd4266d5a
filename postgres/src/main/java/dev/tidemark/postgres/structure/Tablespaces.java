package dev.tidemark.postgres.structure;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.postgres.catalog.Description;
import dev.tidemark.structure.Inventory;
import java.util.Map;
import java.util.Optional;

/** Which of the target's tablespaces stands for each of the source's. The empty name is a database's default. */
final class Tablespaces {
    static final String SETTING = "tablespace";

    private final Map<String, String> map;
    private final Powers powers;
    private final String sourceDefault;

    Tablespaces(Pipeline pipeline, Powers powers, Inventory source) {
        this.map = pipeline.get(Option.TABLESPACES);
        this.powers = powers;
        this.sourceDefault = Optional.ofNullable(source.find(Description.DATABASE))
                .map(database -> database.trait(SETTING))
                .orElse("");
    }

    /** One that is not mapped keeps its name. */
    String of(String name) {
        String mapped = map.getOrDefault(name.isEmpty() ? sourceDefault : name, name);
        return mapped.equals(powers.tablespace()) ? "" : mapped;
    }

    String spelled(String mapped) {
        return mapped.isEmpty() ? powers.tablespace() : mapped;
    }

    boolean isMapped(String name) {
        return map.containsKey(name);
    }

    /** What the user must do before the target can use the counterpart of a source's tablespace. */
    Optional<String> remedy(String name) {
        String mapped = of(name);
        return mapped.isEmpty()
                ? Optional.empty()
                : powers.remedyForTablespace(mapped)
                        .map(remedy -> isMapped(name) || powers.tablespaces().containsKey(mapped)
                                ? remedy
                                : "The source's tablespace " + name
                                        + " is not mapped: give it one of the target's, as with `tablespaces: {" + name
                                        + ": " + powers.tablespace() + "}`. " + remedy);
    }
}
