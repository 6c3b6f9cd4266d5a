package dev.tidemark.setting;

import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import dev.tidemark.sift.Like;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The settings that a replica keeps as it has them. A name may hold {@code *}, and letter case does not matter. */
public final class Exclusions {
    private final List<Like> names;

    public Exclusions(Pipeline pipeline) {
        names = pipeline.get(Option.EXCLUDE_SETTINGS).stream()
                .map(name -> new Like(Like.plain(name.toLowerCase(Locale.ROOT)).replace('*', '%')))
                .toList();
    }

    public boolean has(String setting) {
        return names.stream().anyMatch(name -> name.test(setting.toLowerCase(Locale.ROOT)));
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
