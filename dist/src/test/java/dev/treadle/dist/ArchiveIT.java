package dev.treadle.dist;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchiveIT {
    @Test
    void theUnpackedArchiveRunsAnExampleAndBuildsNothing(@TempDir Path folder) throws Exception {
        Path home = Files.createDirectory(folder.resolve("with spaces"));
        var _ = finish(new ProcessBuilder(
                        "sh", "-c", "tar -xzf target/treadle-*.tar.gz --strip-components=1 -C \"$0\"", home.toString()))
                .successfulOut();
        var unpacked = new Checkout(home);

        ChildJvm.Result crawl = finish(
                unpacked.treadle("run", "examples/Crawler.java", "5", "100000").directory(home.toFile()));
        assertThat(crawl.successfulOut()).isEqualTo("Fetched all 5 pages\n");
        assertThat(crawl.err()).isEmpty();
        assertThat(finish(unpacked.treadle("--version")).successfulOut()).startsWith("Treadle 0.");
        assertThat(finish(unpacked.treadle("bench")).err()).contains("needs a checkout");
    }
}
