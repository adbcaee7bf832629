package dev.treadle.internal.sysmon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class QuotaTest {
    @Test
    void p3p4AChangedQuotaChangesGomaxprocsInSchedtrace() throws Exception {
        try (var child = ChildJvm.library().env("GODEBUG", "schedtrace=50").start(OnSixteenCpus.class)) {
            for (String quota : List.of("11", "5")) {
                child.process().outputWriter().append(quota).append('\n').flush();
                child.awaitOutput("gomaxprocs=" + quota + " ");
            }
            child.process().getOutputStream().close();
            assertThat(child.await().successfulOut()).isEqualTo("5 QUOTA\n");
        }
    }

    /** Takes each line of input for what the JVM now says of its container. */
    static final class OnSixteenCpus extends MaxProcs.Cpus {
        private volatile int quota = 16;

        static void main() {
            var cpus = new OnSixteenCpus();
            MaxProcs.of(Schedulers.defaultScheduler()).cpus = cpus;
            for (String line = IO.readln(); line != null; line = IO.readln()) cpus.quota = Integer.parseInt(line);
            IO.println(Go.maxProcs() + " " + Go.stats().maxProcsSource());
        }

        @Override
        int available() {
            return quota;
        }

        @Override
        OptionalInt allowed() {
            return OptionalInt.of(16);
        }
    }
}
