package dev.tidemark.runtime.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.row.ByteBuilder;
import dev.tidemark.spi.row.Tuple;
import dev.tidemark.spi.schema.NonPortableValueKind;
import dev.tidemark.spi.schema.PortableTypes;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.schema.TableSchema;
import dev.tidemark.spi.schema.ValueEncoding;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnsupportedValueTest {
    private static final TableSchema SCHEMA = new TableSchema(
            new TableName("public", "t"),
            "1",
            null,
            List.of(PortableTypes.column("id", "integer", 1), PortableTypes.column("v", "text", 2)),
            List.of(0));

    private static Tuple row(String value) {
        ByteBuilder packed = new ByteBuilder(16);
        packed.addValue("7".getBytes(UTF_8));
        packed.addValue(value.getBytes(UTF_8));
        return new Tuple().wrap(packed.array(), 0, 2);
    }

    private static PipelineConfig.Builder pipeline() {
        return new PipelineConfig.Builder().source("from").sink("to");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ZERO_DATE     | DATE    | min     | 2025-02-29                       | 0001-01-01
            ZERO_DATE     | INSTANT | min     | 0000-00-00 00:00:00+00           | 0001-01-01 00:00:00+00
            NUL_CHARACTER | TEXT    | replace | a\0b                             | a\uFFFDb
            NUL_CHARACTER | JSON    | strip   | ["a\\u0000", "\\\\u0000"]        | ["a", "\\\\u0000"]
            NANOSECONDS   | INSTANT | strip   | 2026-03-14 09:26:53.120000001+00 | 2026-03-14 09:26:53.12+00
            """)
    void aRuleGivesAValueThatTheTargetHolds(
            NonPortableValueKind kind, ValueEncoding encoding, String rule, String value, String replaced) {
        UnsupportedValue unsupported = new UnsupportedValue(kind, 1, encoding);
        Tuple row = row(value);
        assertThat(unsupported.isIn(row)).isTrue();
        unsupported.replace(
                row,
                SCHEMA,
                pipeline()
                        .set(unsupported.option().orElseThrow(), rule, "the test")
                        .build());
        assertThat(row.text(List.of(0, 1))).containsExactly("7", replaced);
        assertThat(unsupported.isIn(row)).isFalse();
    }

    /** P8. */
    @Test
    void withoutARuleTheRowIsNamed() {
        UnsupportedValue unsupported = new UnsupportedValue(NonPortableValueKind.NON_FINITE, 1, ValueEncoding.FLOAT);
        assertThatThrownBy(
                        () -> unsupported.replace(row("NaN"), SCHEMA, pipeline().build()))
                .hasMessageContaining("key (id)=(7) has NaN or an infinity in the column v");
    }
}
