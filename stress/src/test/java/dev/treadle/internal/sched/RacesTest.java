package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.stress.Effort;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RacesTest {
    @Test
    void w3y2JcstressFindsNoForbiddenOutcome(@TempDir Path folder) throws Exception {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "each actor needs a CPU");
        var command = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                "org.openjdk.jcstress.Main",
                "-m",
                "quick",
                "-f",
                "1",
                "-fsm",
                "1",
                "-iters",
                "1",
                "-time",
                "" + 300 * Effort.FACTOR,
                "-sc",
                "false",
                "-af",
                "NONE",
                "-jvmArgs",
                "--add-opens=java.base/java.lang=ALL-UNNAMED -XX:-TieredCompilation");
        ChildJvm.Result result = Checkout.finish(command.directory(folder.toFile()));
        assertThat(result.successfulOut())
                .containsPattern("All remaining tests: 6 matching")
                .contains("Failed tests: No matches", "Error tests: No matches");
    }
}
