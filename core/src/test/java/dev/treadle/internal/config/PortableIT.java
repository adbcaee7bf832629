package dev.treadle.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.testing.ChildJvm;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class PortableIT {
    static final class Parts {
        static void main() {
            Go.run(() -> Go.gosched());
            IO.print(Stream.of(Portable.values()).filter(Portable::isOn).toList() + " "
                    + Go.stats().usesNetpoller());
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Off | [] true",
                "' TRUE ' | [POLLER, PROBE, SLICES, LIMITS] false",
                "poller | [POLLER] false",
                "' Probe , LIMITS slices, ' | [PROBE, SLICES, LIMITS] true"
            })
    void eachPartIsSetByItself(String value, String expected) throws Exception {
        assertThat(ChildJvm.agent().flags("-Dtreadle.portable=" + value).run(Parts.class))
                .isEqualTo(new ChildJvm.Result(0, expected, ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"poller,epoll", "true,probe", ","})
    void anotherWordIsAnError(String value) throws Exception {
        ChildJvm.Result result =
                ChildJvm.agent().flags("-Dtreadle.portable=" + value).run(Parts.class);
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err())
                .hasLineCount(1)
                .contains("treadle.portable=" + value, "poller, probe, slices and limits");
    }
}
