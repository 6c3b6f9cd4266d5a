package dev.tidemark.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.tidemark");
    private static final String[] MACHINES = {
        "dev.tidemark.lane", "dev.tidemark.copy", "dev.tidemark.coordinator", "dev.tidemark.stamp", "dev.tidemark.merge"
    };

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
        noClasses()
                .that()
                .resideOutsideOfPackages("..feed..", "..cli..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.tidemark.feed..")
                .check(CLASSES);
    }

    @Test
    void stateMachinesOwnNoThreadsSocketsOrClocks() {
        noClasses()
                .that()
                .resideInAnyPackage(MACHINES)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.lang\\.(Thread|System)|java\\.net\\..*|java\\.util\\.concurrent\\.(?!Callable).*|dev\\.tidemark\\.host\\..*")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }
}
