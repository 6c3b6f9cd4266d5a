package dev.tidemark.iceberg;

import static java.util.stream.Collectors.joining;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.row.ArrayElementParser;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.schema.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Converts one column's values between canonical text and what Iceberg's writers and readers have. One thread uses it at a time. */
interface ValueCodec {
    /** Null if a rule says so. It throws {@link Unfit} for a value that the type cannot hold. */
    @Nullable
    Object parse(byte[] data, int from, int end);

    void print(Object value, ByteBuilder out);

    static ValueCodec of(ColumnType source, Type stored, PipelineConfig rules) {
        if (stored.isListType() && source instanceof ColumnType.Array array) {
            return new ListCodec(
                    of(array.element(), stored.asListType().elementType(), rules),
                    array.delimiter(),
                    new ArrayElementParser());
        } else if (stored.isStructType() && source instanceof ColumnType.Composite composite) {
            List<ValueCodec> fields = IntStream.range(0, composite.fields().size())
                    .mapToObj(place -> of(
                            composite.fields().get(place).type(),
                            stored.asStructType().fields().get(place).type(),
                            rules))
                    .toList();
            return new StructCodec(fields, new ArrayElementParser());
        }
        return new ScalarCodec(source, stored, rules);
    }

    private @Nullable Object parseLast(ArrayElementParser parser) {
        return parse(parser.text().array(), 0, parser.text().size());
    }

    private @Nullable String text(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        ByteBuilder text = new ByteBuilder(16);
        print(value, text);
        return text.toString();
    }

    /** The message says what the value is. */
    final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** The rule that lets it pass, in words; or empty. */
        final String rule;

        Unfit(String what, String rule) {
            super(what, null, false, false);
            this.rule = rule;
        }
    }

    /** An array. */
    record ListCodec(ValueCodec element, char delimiter, ArrayElementParser parser) implements ValueCodec {
        @Override
        public Object parse(byte[] data, int from, int end) {
            if (data[from] != '{' || data[from + 1] == '{') {
                throw new Unfit("an array with several dimensions or with bounds of its own", "");
            }
            List<@Nullable Object> values = new ArrayList<>();
            for (int at = from + 1; at < end - 1; ) {
                int next = parser.read(data, at, end, delimiter, '}');
                values.add(ArrayElementParser.isNull(data, at, next) ? null : element.parseLast(parser));
                at = next + 1;
            }
            return values;
        }

        @Override
        public void print(Object value, ByteBuilder out) {
            out.add(((List<?>) value)
                    .stream()
                            .map(each -> ArrayElementParser.element(element.text(each), delimiter))
                            .collect(joining(Character.toString(delimiter), "{", "}")));
        }
    }

    /** A composite. */
    record StructCodec(List<ValueCodec> fields, ArrayElementParser parser) implements ValueCodec {
        @Override
        public Object parse(byte[] data, int from, int end) {
            Row values = new Row(fields.size());
            int at = from + 1;
            for (int place = 0; place < fields.size(); place++) {
                int next = parser.read(data, at, end, ',', ')');
                values.set(place, next == at ? null : fields.get(place).parseLast(parser));
                at = next + 1;
            }
            if (at != end) {
                throw new Unfit("a composite that has gained or lost a field", "");
            }
            return values;
        }

        @Override
        public void print(Object value, ByteBuilder out) {
            out.add(IntStream.range(0, fields.size())
                    .mapToObj(place -> ArrayElementParser.field(
                            fields.get(place).text(((StructLike) value).get(place, Object.class))))
                    .collect(joining(",", "(", ")")));
        }
    }
}
