package dev.tidemark.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.spi.failure.Failure;
import dev.tidemark.spi.row.Operation;
import dev.tidemark.testkit.IcebergReader;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LakeValuesTest extends LakeFixture {
    @Test
    void eachTypeHasItsCounterpartAndReadsBackAsTheSourcesText() {
        List<List<String>> cases =
                """
                boolean|t|boolean|true
                smallint|-7|int|-7
                oid|4294967295|long|4294967295
                real|NaN|float|NaN
                double precision|1e+22|double|1.0E22
                numeric(6,2)|-0.50|decimal(6, 2)|-0.50
                numeric(30,4)|-100000000000000000000.0000|decimal(30, 4)|-100000000000000000000.0000
                numeric(5,-2)|12300|decimal(7, 0)|12300
                numeric|1.5|decimal(38, 18)|1.500000000000000000
                numeric(65,30)|100|decimal(38, 18)|100.000000000000000000
                bytea|\\x00ff|binary|00ff
                date|0044-03-15 BC|date|-0043-03-15
                date|12345-01-01|date|+12345-01-01
                timestamp without time zone|1969-12-31 23:59:59.999999|timestamp|1969-12-31T23:59:59.999999
                timestamp with time zone|0001-01-01 00:00:00.5+00 BC|timestamptz|0000-01-01T00:00:00.500Z
                time without time zone|24:00:00|string|24:00:00
                jsonb|{"é": 1}|string|{"é": 1}
                text[]|{a,NULL,"b c"}|list<string>|[a, null, b c]
                date[]|{}|list<date>|[]
                """.lines().map(line -> List.of(line.split("\\|", -1))).toList();
        start("");
        define(
                false,
                IntStream.range(0, cases.size())
                        .mapToObj(place -> (place + 1) + " c." + place + " "
                                + cases.get(place).get(0))
                        .toArray(String[]::new));
        List<String> row = cases.stream().map(each -> each.get(1)).toList();
        copy(List.of(row, row));
        commit();
        write(Operation.DELETE, row, null);
        commit();
        assertThat(lake().schema().columns())
                .extracting(field -> field.type().toString())
                .isEqualTo(cases.stream().map(each -> each.get(2)).toList());
        assertThat(IcebergReader.rows(lake()))
                .containsExactly(cases.stream().map(each -> each.get(3)).toList());
        assertThat(viewed(sink.contents())).containsExactly(row.toString());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            numeric|1|0.0000000000000000001|scale.t.v=N|scale.t.v=19||1E-19
            numeric|1|100000000000000000000|scale.t.v=N|scale=2||100000000000000000000.00
            numeric(6,2)|1.00|NaN|`non_finite` to null||non_finite=null|null
            date|2026-01-01|infinity|text.t.v=yes|text.public.t.v=yes||infinity
            date|2026-01-01|0000-00-00|`zero_dates` to null or min||zero_dates=min|0001-01-01
            timestamp(9) with time zone|2026-01-01 00:00:00+00|2026-01-01 00:00:00.123456789+00|`nanoseconds` to strip||nanoseconds=strip|2026-01-01T00:00:00.123456Z
            integer[]|{1}|{{1},{2}}|text.t.v=yes|text.t.v=yes||{{1},{2}}
            """)
    void aValueThatDoesNotFitStopsTheCommitUntilItsRemedyIsTaken(
            String type, String usual, String unfit, String remedy, String parameter, String setting, String stored) {
        start("");
        define(true, "1 id integer", "2 v " + type);
        insert("1", usual);
        commit();
        insert("2", unfit);
        assertThatThrownBy(this::commit)
                .isInstanceOfSatisfying(
                        Failure.class,
                        failure -> assertThat(failure.getMessage() + failure.remedy())
                                .contains("key (id)=(2)", "column v", remedy));
        assertThat(rows()).hasSize(1);
        start(Objects.toString(parameter, ""), Stream.ofNullable(setting).toArray(String[]::new));
        commit();
        assertThat(rows()).hasSize(2).contains("[2, " + stored + "]").doesNotContain("[1, null]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            formatversion=3|Did you mean format_version?
            format_version=1|2
            scale.t.v=39|from 0 to 38
            partition.t=bucket(id)|bucket(16,id)
            partition.t=day(id)|has the type int, to which day does not apply
            sort.other=id|sort.other names no table or column
            scale.t.v=2|scale.t.v names no table or column
            sort.t=missing|it has no column missing
            """)
    void aParameterThatCannotBeUsedIsNamed(String parameter, String said) {
        assertThatThrownBy(() -> {
                    start(parameter);
                    define(true, "1 id integer");
                    commit();
                })
                .isInstanceOfSatisfying(
                        Failure.class,
                        failure -> assertThat(failure.getMessage() + failure.remedy())
                                .contains(said));
    }

    @Test
    void aDecimalKeyStillFindsItsRowOnceItIsKeptAsText() {
        start("");
        define(true, "1 id numeric");
        insert("1.50");
        commit();
        start("text.t.id=yes");
        write(Operation.DELETE, List.of("1.50"), null);
        insert("NaN");
        commit();
        assertThat(rows()).containsExactly("[NaN]");
    }
}
