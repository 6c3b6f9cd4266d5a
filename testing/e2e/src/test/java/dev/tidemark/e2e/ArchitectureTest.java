package dev.tidemark.e2e;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Smoke
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/"))
            .importPackages("dev.tidemark");
    private static final String[] MACHINES = {
        "..runtime.lane", "..runtime.copy", "..runtime.coordinator", "..runtime.clock", "..runtime.merge"
    };

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.tidemark.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @ParameterizedTest
    @CsvSource({
        "spi, spi",
        "runtime, spi",
        "verify, spi runtime",
        "cutover, spi runtime verify",
        "replica, spi",
        "format, spi",
        "http, spi",
        "feed, spi format http",
        "postgres, spi replica",
        "mysql, spi replica",
        "spanner, spi",
        "kafka, spi format http",
        "webhook, spi format http",
        "iceberg, spi feed format",
        "s3, spi feed http",
        "gcs, spi feed http",
        "azure, spi feed http"
    })
    void aModuleSeesOnlyThoseBelowIt(String module, String below) {
        String[] allowed = Stream.concat(Stream.of(module), Stream.of(below.split(" ")))
                .map(name -> "dev.tidemark." + name + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("dev.tidemark." + module + "..")
                .should()
                .dependOnClassesThat(resideInAPackage("dev.tidemark..").and(resideOutsideOfPackages(allowed)))
                .check(CLASSES);
    }

    @Test
    void nothingUsesJavaSerialization() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(ObjectInputStream.class, ObjectOutputStream.class)
                .check(CLASSES);
    }

    @Test
    void onlyAConnectorKnowsItsDatabase() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..postgres..", "..sandbox..", "..testkit..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.tidemark.postgres..", "org.postgresql..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideOutsideOfPackages("..mysql..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.tidemark.mysql..", "com.github.shyiko..", "com.alibaba..")
                .check(CLASSES);

        Map.of(
                        "s3",
                        "software.amazon..",
                        "gcs",
                        "com.google.cloud.storage..",
                        "spanner",
                        "com.google.cloud.spanner..",
                        "azure",
                        "com.azure..",
                        "kafka",
                        "org.apache.kafka..",
                        "flink",
                        "org.apache.flink..")
                .forEach((module, sdk) -> noClasses()
                        .that()
                        .resideOutsideOfPackage("dev.tidemark." + module + "..")
                        .or()
                        .haveSimpleNameEndingWith("Connector")
                        .should()
                        .dependOnClassesThat()
                        .resideInAPackage(sdk)
                        .check(CLASSES));
    }

    @Test
    void stateMachinesOwnNoThreadsSocketsOrClocks() {
        noClasses()
                .that()
                .resideInAnyPackage(MACHINES)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.lang\\.(Thread|System)|java\\.net\\..*|java\\.util\\.concurrent\\.(?!Callable).*|dev\\.tidemark\\.runtime\\.host\\..*")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }
}
