package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.testing.ChildJvm;
import java.lang.management.ManagementFactory;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.junit.jupiter.api.Test;

/** The JDK's settings and bean reach Treadle's default scheduler. {@code ParityIT} compares what they show. */
class JdkMonitoringIT {
    private static final String PARALLELISM = "-Djdk.virtualThreadScheduler.parallelism=37";

    @Test
    void theJdksPropertyAndBeanSetTheDefaultSchedulersPs() throws Exception {
        assertThat(ChildJvm.agent().flags(PARALLELISM).run(Sizes.class).successfulOut())
                .isEqualTo("37 PROPERTY\nanother has 37: false\n5 CALL\nbean: 6\n");
    }

    @Test
    void ourOwnSettingsComeFirst() throws Exception {
        var jvm = ChildJvm.agent().flags(PARALLELISM).env("GOMAXPROCS", "3");
        assertThat(jvm.run(Sizes.class).successfulOut()).startsWith("3 ENVIRONMENT");
        assertThat(jvm.flags("-Dtreadle.maxProcs=4").run(Sizes.class).successfulOut())
                .startsWith("4 PROPERTY");
    }

    static final class Sizes {
        static void main() {
            IO.println(Go.maxProcs() + " " + Go.stats().maxProcsSource());
            try (var another = Scheduler.builder().build()) {
                IO.println("another has 37: " + (another.stats().maxProcs() == 37));
            }
            var bean = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
            bean.setParallelism(5);
            IO.println(Go.maxProcs() + " " + Go.stats().maxProcsSource());
            var _ = Go.setMaxProcs(6);
            IO.println("bean: " + bean.getParallelism());
        }
    }
}
