package dev.treadle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class SocketFaultsIT {
    @Test
    void n6EachFaultGivesWhatTheStockJdkGives() throws Exception {
        String stock = ChildJvm.stock().run(SocketFaults.class).successfulOut();
        assertThat(stock)
                .hasLineCount(27)
                .contains("Connection reset", "timed out", "Closed by interrupt", "Too many open files")
                .contains("leaked descriptors: 0", "accept afterwards: returned");
        for (String setting : List.of("maxProcs=1", "maxProcs=4", "portable=true")) {
            assertThat(ChildJvm.agent()
                            // The control socket opens a moment after the start, and could count as a leak.
                            .flags("-Dtreadle." + setting, "-Dtreadle.control=false")
                            .run(SocketFaults.class)
                            .successfulOut())
                    .as(setting)
                    .isEqualTo(stock);
        }
    }
}
