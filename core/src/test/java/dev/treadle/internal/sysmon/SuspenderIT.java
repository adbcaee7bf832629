package dev.treadle.internal.sysmon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.trials.SuspensionTrials;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives the suspender by hand, far more often than a scheduler would, at the places where JVMTI is known to bite. */
class SuspenderIT {
    /** Enough Ps that the scheduler itself preempts nothing. */
    private static ChildJvm roomy(ChildJvm jvm) {
        return jvm.flags("-Dtreadle.maxProcs=16", "-Xmx64m", "-Xmn4m");
    }

    @Test
    void stopsAGoroutineThatHasJustWaitedForAMonitor() throws Exception {
        for (ChildJvm jvm : new ChildJvm[] {ChildJvm.agent(), ChildJvm.library()}) {
            assertThat(roomy(jvm).run(SuspensionTrials.AfterMonitor.class).successfulOut())
                    .isEqualTo("0 moved while stopped");
        }
    }

    /** The library form keeps JVMTI's notices, so there each unmount is a transition that a resumption waits for. */
    @ParameterizedTest
    @ValueSource(strings = {"G1", "Parallel", "Serial", "Z", "Shenandoah"})
    void gzipLoopsNeverHoldUpAllocation(String collector) throws Exception {
        ChildJvm jvm = collector.equals("G1") ? ChildJvm.agent() : ChildJvm.library();
        assertThat(roomy(jvm)
                        .flags("-XX:+Use" + collector + "GC", "-XX:+UseCountedLoopSafepoints", "-Xlog:disable")
                        .run(SuspensionTrials.Gzip.class)
                        .successfulOut())
                .isEqualTo("allocated beside every stop");
    }

    @Test
    void theResumingThreadsNeedNoMemoryFromTheStart() throws Exception {
        assertThat(roomy(ChildJvm.agent())
                        .flags("-XX:+UseG1GC", "-XX:CompileThresholdScaling=0.2")
                        .run(SuspensionTrials.Cold.class)
                        .successfulOut())
                .isEqualTo("0 bytes, 0 waits for a monitor");
    }

    @ParameterizedTest
    @ValueSource(strings = {"heartbeat", "death"})
    void nothingStaysStoppedWithoutAKeeper(String loss) throws Exception {
        assertThat(roomy(ChildJvm.agent())
                        .run(SuspensionTrials.Abandoned.class, loss)
                        .successfulOut())
                .isEqualTo("runs again");
    }

    @Test
    void noThreadStaysStoppedInOurOwnCode() throws Exception {
        assertThat(roomy(ChildJvm.agent()).run(SuspensionTrials.OwnCode.class).successfulOut())
                .isEqualTo("the channel was free at every stop");
    }
}
