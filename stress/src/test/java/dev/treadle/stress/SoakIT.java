package dev.treadle.stress;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The short form of the soak, with its recording checked against the scheduler's rules. */
class SoakIT {
    @ParameterizedTest
    @ValueSource(strings = {"1", "2", "8", "64", "resizing"})
    void nothingIsLostDoubledOrStuck(String processors, @TempDir Path folder) throws Exception {
        String trace = folder.resolve("soak.jfr").toString();
        ProcessBuilder soak = Checkout.THIS.treadle("stress", "--seconds", "2", "--trace", trace);
        if (!processors.equals("resizing")) soak.environment().put("GOMAXPROCS", processors);
        assertThat(finish(soak).successfulOut())
                .containsPattern("[1-9][\\d,]* computations")
                .endsWith("Nothing was lost, doubled or stuck.\n");
        assertThat(finish(Checkout.THIS.treadle("view", "--check", trace)).successfulOut())
                .isNotEmpty();
    }
}
