package dev.tidemark.setting;

import static java.util.stream.Collectors.joining;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The settings that a replica keeps as it has them. A name may hold {@code *}, and letter case does not matter. */
public final class Exclusions {
    private final Pattern names;

    public Exclusions(Pipeline pipeline) {
        names = Pattern.compile(
                pipeline.get(Option.EXCLUDE_SETTINGS).stream()
                        .map(name -> Stream.of(name.split("\\*", -1))
                                .map(Pattern::quote)
                                .collect(joining(".*")))
                        .collect(joining("|")),
                Pattern.CASE_INSENSITIVE);
    }

    public boolean has(String setting) {
        return names.matcher(setting).matches();
    }

    /** The names of the other settings in which one object differs from another, in order. */
    public List<String> differing(Map<String, String> source, Map<String, String> target) {
        return Stream.concat(source.keySet().stream(), target.keySet().stream())
                .distinct()
                .filter(name -> !has(name) && !Objects.equals(source.get(name), target.get(name)))
                .sorted()
                .toList();
    }
}
