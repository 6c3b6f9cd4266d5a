package dev.tidemark.spanner.catalog;

import dev.tidemark.failure.Finding;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A change stream as it is defined. The values of its options are in upper case. */
public record StreamOptions(String name, boolean postgres, Map<String, String> options) {
    public boolean isOn(String option) {
        return "TRUE".equals(options.get(option));
    }

    public boolean isMutable() {
        return "MUTABLE_KEY_RANGE".equals(options.get("partition_mode"));
    }

    public String capture() {
        return options.getOrDefault("value_capture_type", "OLD_AND_NEW_VALUES");
    }

    /** The statement that sets an option. */
    public String alter(String option, String value) {
        return "ALTER CHANGE STREAM " + name + (postgres ? " SET (" : " SET OPTIONS (") + option + " = " + value + ");";
    }

    /** The kinds of change that it leaves out, which a replica cannot do without. */
    public List<Finding> exclusions(boolean forReplica) {
        return Stream.of("exclude_insert", "exclude_update", "exclude_delete", "exclude_ttl_deletes")
                .filter(this::isOn)
                .map(option -> new Finding(
                        forReplica,
                        "The change stream has " + option + ", so the output will differ from the database.",
                        alter(option, "false")))
                .toList();
    }
}
