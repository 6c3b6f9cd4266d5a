package dev.tidemark.iceberg;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;

/**
 * One field of a partitioning or a sort order, such as {@code day(created)} or {@code price desc}.
 *
 * @param transform as Iceberg spells it
 */
record ClusteringTerm(String column, String transform, boolean descending) {
    private static final Pattern TERM = Pattern.compile(
            "(?i)\\G\\s*(?:(year|month|day|hour)s?\\(\\s*([^(),]+?)\\s*\\)|(bucket|truncate)\\(\\s*([1-9]\\d{0,8})\\s*,\\s*([^(),]+?)\\s*\\)|([^(),]+?))(?:\\s+(asc|desc))?\\s*(?:,|$)");

    static List<ClusteringTerm> list(String text) {
        if (text.equals("none")) {
            return List.of();
        }
        List<MatchResult> terms = TERM.matcher(text).results().toList();
        if (terms.isEmpty() || terms.get(terms.size() - 1).end() < text.length()) {
            throw new IllegalArgumentException(
                    "columns or terms with commas between, such as region,day(created),bucket(16,id); or none");
        }
        return terms.stream().map(ClusteringTerm::of).toList();
    }

    private static ClusteringTerm of(MatchResult term) {
        boolean descending = "desc".equalsIgnoreCase(term.group(7));
        if (term.group(1) != null) {
            return new ClusteringTerm(term.group(2), term.group(1).toLowerCase(Locale.ROOT), descending);
        }
        return term.group(3) != null
                ? new ClusteringTerm(
                        term.group(5), term.group(3).toLowerCase(Locale.ROOT) + "[" + term.group(4) + "]", descending)
                : new ClusteringTerm(term.group(6), "identity", descending);
    }

    UnboundTerm<?> term() {
        return Expressions.transform(column, Transforms.fromString(transform));
    }

    /** Why a table cannot have it, if it cannot. */
    Optional<String> flaw(Schema schema) {
        Types.NestedField field = schema.findField(column);
        if (field == null) {
            return Optional.of("it has no column " + column);
        }
        boolean fits = field.type().isPrimitiveType()
                && Transforms.fromString(transform).canTransform(field.type());
        return fits
                ? Optional.empty()
                : Optional.of("its column " + column + " has the type " + field.type() + ", to which " + transform
                        + " does not apply");
    }
}
