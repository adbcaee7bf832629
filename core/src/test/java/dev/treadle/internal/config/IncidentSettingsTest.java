package dev.treadle.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IncidentSettingsTest {
    @Test
    void oneSettingIsEnough() {
        Path home = Path.of(System.getProperty("user.home"), "night");
        assertThat(with("incidents", " ~/night/ "))
                .isEqualTo(new IncidentOptions(home, Duration.ofSeconds(1), Duration.ofMinutes(5), 100 << 20));
    }

    @ParameterizedTest
    @CsvSource({"250ms, 250", "1.5 S, 1500", ".5s, 500", "2\u00a0seconds, 2000", "5m, 300000", "1h, 3600000"})
    void timesTakeTheUsualUnits(String text, long millis) {
        assertThat(with("incidents.threshold", text).threshold()).hasMillis(millis);
    }

    @ParameterizedTest
    @CsvSource({"64m, 64", "64 MB, 64", "64Mi, 64", "1.5GiB, 1536", "8192k, 8"})
    void sizesTakeTheUsualUnits(String text, long mebibytes) {
        assertThat(with("INCIDENTS.MAXSIZE", text).maxBytes()).isEqualTo(mebibytes << 20);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "incidents|''",
                "incidents|true",
                "incidents|\"/var/log\"",
                "incidents|$HOME/night",
                "incidents|/var/log/$(POD)",
                "incidents|~other/night",
                "incidents.threshold|500",
                "incidents.threshold|1,5s",
                "incidents.threshold|1.000s",
                "incidents.threshold|-1s",
                "incidents.threshold|10ms",
                "incidents.interval|999999999999h",
                "incidents.maxSize|100",
                "incidents.maxSize|1MB",
                "incidents.maxSize|5s"
            })
    void whatWouldBeAGuessIsRefusedByName(String name, String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with(name, text))
                .withMessageStartingWith("Bad setting treadle." + name + "=" + text + ": use ");
    }

    private static IncidentOptions with(String name, String text) {
        try {
            System.setProperty("treadle.incidents", "night");
            System.setProperty("treadle." + name, text);
            return Settings.readProperties().incidents();
        } finally {
            System.clearProperty("treadle.incidents");
            System.clearProperty("treadle." + name);
        }
    }
}
