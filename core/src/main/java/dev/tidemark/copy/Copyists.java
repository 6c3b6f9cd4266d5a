package dev.tidemark.copy;

import dev.tidemark.message.ToCopyist;
import java.util.function.Consumer;

/** A lane's {@linkplain Copyist copyists}, numbered from 0. A message to one that is not running is dropped. */
public record Copyists(int count, Consumer<ToCopyist> post) {
    public static final Copyists NONE = new Copyists(0, message -> {});
}
