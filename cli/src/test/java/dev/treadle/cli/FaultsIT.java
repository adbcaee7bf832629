package dev.treadle.cli;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three ways in which a program hangs on the JDK's own scheduler, and must not under {@code treadle run}. */
class FaultsIT {
    @ParameterizedTest
    @CsvSource({"loops, 1", "loops, 2", "initializer, 1", "initializer, 2", "reads, 1", "reads, 2"})
    void tasksThatHoldTheirThreadsStarveNobody(String fault, String processors, @TempDir Path directory)
            throws Exception {
        ProcessBuilder command = Checkout.THIS.treadle(
                "run", "-cp", "target/test-classes", Faults.class.getName(), fault, directory.toString());
        command.environment().put("GOMAXPROCS", processors);

        assertThat(finish(command).successfulOut()).isEqualTo(Faults.TASKS + "\n");
    }
}
