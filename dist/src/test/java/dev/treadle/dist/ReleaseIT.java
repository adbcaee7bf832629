package dev.treadle.dist;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReleaseIT {
    @ParameterizedTest
    @CsvSource({
        "1.2.3, the owner must set RELEASE_URL RELEASE_DEVELOPER RELEASE_EMAIL RELEASE_KEY.",
        "1.2.3-SNAPSHOT, no snapshot"
    })
    void aReleaseIsRefusedWithoutWhatCentralRequires(String version, String complaint) throws Exception {
        var release = new ProcessBuilder("./release", version);
        release.environment().keySet().removeIf(name -> name.startsWith("RELEASE_"));
        ChildJvm.Result result = finish(release);
        assertThat(result.err()).contains(complaint);
        assertThat(result.status()).isEqualTo(1);
    }
}
