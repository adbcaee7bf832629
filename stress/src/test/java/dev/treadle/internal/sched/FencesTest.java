package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.stress.Effort;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the jcstress tests, named {@code *Fence}: a missing fence shows only when real CPUs reorder. */
class FencesTest {
    @Test
    void w3JcstressFindsNoForbiddenOutcome(@TempDir Path folder) throws Exception {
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
                "" + 1000 * Effort.FACTOR,
                "-sc",
                "false",
                "-pth",
                "false",
                "-af",
                "NONE",
                "-jvmArgs",
                // G1's write barrier can hold a fence, which would stand in for a missing one.
                "--add-opens=java.base/java.lang=ALL-UNNAMED -XX:-TieredCompilation -XX:+UseSerialGC");
        ChildJvm.Result result = Checkout.finish(command.directory(folder.toFile()));
        assertThat(result.successfulOut())
                .containsPattern("All remaining tests: 3 matching")
                .contains("Failed tests: No matches", "Error tests: No matches");
    }
}
