package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** On a JDK whose internals differ, the program still runs, and one line says what it runs without. */
@EnabledOnOs(OS.LINUX)
class DegradingIT {
    @TempDir
    Path directory;

    /** Uses timers, a monitor and a socket. */
    static final class Work {
        static void main() throws Exception {
            var monitor = new Object();
            try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 100; i++) {
                    var _ = executor.submit(() -> {
                        Thread.sleep(10);
                        synchronized (monitor) {
                            Thread.sleep(1);
                        }
                        return true;
                    });
                }
            }
            IO.print(Programs.onVirtualThread(() -> {
                try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                    server.setSoTimeout(10);
                    return server.accept().toString();
                } catch (SocketTimeoutException e) {
                    return Programs.scheduler();
                }
            }));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Prefetch$Chain:interruptLock, prefetching",
        "SwitchNotices:yieldContinuation, the patch that speeds up switches",
        "SwitchNotices:VThreadContinuation$1, the patch that speeds up switches",
        "VmStructs:findEntry0, the patch that speeds up switches",
        "JdkPollers:INSTANCE, the netpoller",
        "MBeanServerHook:getPlatformMBeanServer, the MXBean"
    })
    void anOptionalMechanismIsLeftOut(String name, String mechanism) throws Exception {
        Result result = misspelling(name).flags("-Dtreadle.jmx").run(Work.class);
        assertThat(result.successfulOut()).isEqualTo("treadle");
        assertThat(result.err()).hasLineCount(1).startsWith("treadle: leaving out " + mechanism);
    }

    /** The first is found before {@code main}, and the others at the first virtual thread. */
    @ParameterizedTest
    @ValueSource(strings = {"Adoption:scheduler", "VirtualThreads:runContinuation", "CarrierWaits:yield0"})
    void withoutARequiredOneTheJdksSchedulerRuns(String name) throws Exception {
        Result result = misspelling(name).run(Work.class);
        assertThat(result.successfulOut()).isEqualTo("jdk");
        assertThat(result.err()).hasLineCount(1).contains("are not the ones", "Going on without Treadle");
    }

    @Test
    void unlessTheUserRequiresTreadle() throws Exception {
        Result result = misspelling("VirtualThreads:runContinuation")
                .flags("-Dtreadle.onUnsupported=fail")
                .run(Work.class);
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).hasLineCount(1).contains("are not the ones");
    }

    @Test
    void aSettingKeepsTheNotices() throws Exception {
        // The patch would not fit, and so would warn if it were tried.
        assertThat(misspelling("SwitchNotices:yieldContinuation")
                        .flags("-Dtreadle.keepJvmtiNotices")
                        .run(Work.class))
                .isEqualTo(new Result(0, "treadle", ""));
    }

    @Test
    void withoutPosixPermissionsTheControlSocketIsOffInSilence() throws Exception {
        Path base = directory.resolve("missing"); // An attempt would warn.
        ChildJvm jvm = misspelling("ControlSocket:unix").flags("-Dtreadle.control.dir=" + base);
        assertThat(jvm.run(OutlastsTheSocket.class)).isEqualTo(new Result(0, "", ""));
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.control.dir=" + base)
                        .run(OutlastsTheSocket.class)
                        .err())
                .hasLineCount(1)
                .contains("cannot open the control socket");
    }

    /** Ends once the thread that opens the socket has no deadline left. */
    static final class OutlastsTheSocket {
        static void main() throws InterruptedException {
            Thread services = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("treadle-services"))
                    .findFirst()
                    .orElseThrow();
            while (services.getState() != Thread.State.WAITING) Thread.sleep(10);
        }
    }

    private ChildJvm misspelling(String name) throws IOException {
        return ChildJvm.stock().flags(Misspeller.flag(directory, name)).flags("-javaagent:" + ChildJvm.treadleJar());
    }
}
