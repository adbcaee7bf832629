package dev.treadle.preemption;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * An M or sysmon that loaded a class could wait for a lock of the loader's, held by a goroutine that only it can run again.
 * What this test finds belongs in {@code Preloading}.
 */
@EnabledOnOs(OS.LINUX)
class ClassLoadingIT {
    private static final String HEADING = "Java stack when loading ";

    /** One class, with the frames that loaded it. For a goroutine, those are its M's. */
    private record Load(String name, List<String> frames) {
        boolean has(String method) {
            return frames.stream().anyMatch(frame -> frame.contains(method + "("));
        }

        boolean isByScheduler() {
            // The JDK links two lambdas of its own there, on any carrier, and with no class loader.
            if (has("VirtualThread.afterYield") && site().contains("Routine.step(")) return false;
            return has(".Sysmon.run") || (has(".Machine.run") && !has(".Continuation.run"));
        }

        String site() {
            return frames.stream()
                    .filter(frame -> frame.contains("dev.treadle."))
                    .findFirst()
                    .orElse("");
        }

        @Override
        public String toString() {
            return "\n" + name + " " + site();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "true, responsive, 'schedtrace=20,scheddetail=1', false",
        "true, go, '', true",
        "false, responsive, schedtrace=20, false"
    })
    void noMAndNoSysmonLoadsAClass(
            boolean agent, String policy, String goDebug, boolean portable, @TempDir Path directory) throws Exception {
        Path log = directory.resolve("loads.log");
        Result result = (agent ? ChildJvm.agent() : ChildJvm.library())
                .flags("-Dtreadle.maxProcs=2", "-Dtreadle.maxThreads=16", "-XX:+UseG1GC")
                .flags("-Dtreadle.policy=" + policy, "-Dtreadle.portable=" + portable)
                .flags("-XX:LogClassLoadingCauseFor=*", "-Xlog:class+load+cause:file=" + log + ":tid:filecount=0")
                // The JDK generates a class at a handle's 128th call. This shows it for those that are called seldom.
                .flags("-Djava.lang.invoke.MethodHandle.CUSTOMIZE_THRESHOLD=0")
                .env("GODEBUG", goDebug)
                .run(Everything.class);
        assertThat(result.successfulOut()).isEqualTo("done");
        assertThat(result.err()).contains("so work waits for one of them");
        assertThat(result.err().contains("SCHED ")).isEqualTo(!goDebug.isEmpty());

        List<Load> loads = read(log);
        assertThat(loads.stream().filter(load -> load.has(".Machine.run")).count())
                .as("loads in goroutines")
                .isPositive();
        assertThat(loads.stream().filter(Load::isByScheduler)).isEmpty();
    }

    private static List<Load> read(Path log) throws IOException {
        var loads = new ArrayList<Load>();
        var lastOfThread = new HashMap<String, Load>();
        for (String line : Files.readAllLines(log)) {
            String[] parts = line.split("]", 2);
            String text = parts[parts.length - 1].strip();
            String thread = parts[0].strip();
            if (text.startsWith(HEADING)) {
                loads.add(new Load(text.substring(HEADING.length()), new ArrayList<>()));
                lastOfThread.put(thread, loads.getLast());
            } else if (lastOfThread.containsKey(thread)) {
                lastOfThread.get(thread).frames().add(text);
            }
        }
        return loads;
    }

    /** Waits before, during and after the set-up of suspension, and ends at the limit of threads. */
    static final class Everything {
        private static volatile boolean stop;

        static void main() throws Exception {
            waitInEveryWay();
            Work.start(() -> Spin.preemptiblyUntil(() -> stop));
            Loops loops = new Loops(8).awaitRound();
            waitInEveryWay();
            loops.awaitRound();
            Await.until(() -> Go.stats().suspended() > 0);
            waitInEveryWay();
            waitInGroups();
            stop = true;
            Go.setMaxProcs(3);
            var cats = new ArrayList<Process>();
            for (int i = 0; i < 12; i++) {
                Process cat = new ProcessBuilder("cat").start();
                cats.add(cat);
                Go.go(() -> cat.getInputStream().read());
            }
            Await.until(() -> Go.stats().threads() == 16);
            Thread.sleep(1100); // Sysmon does some things once a second.
            for (Process cat : cats) cat.getOutputStream().close();
            Work.start(() -> IO.print("done")).join();
        }

        /** Beside the loops, so that the Ps are split by weight. The light group has more work than it can do. */
        private static void waitInGroups() throws Exception {
            SchedulingGroup light = SchedulingGroup.named("light");
            light.setWeight(25);
            var overloaded = new AtomicBoolean();
            try (var _ = light.enter()) {
                for (int i = 0; i < 3; i++) Work.start(() -> Spin.preemptiblyUntil(overloaded::get));
            }
            try (var _ = SchedulingGroup.named("heavy").enter()) {
                waitInEveryWay();
            }
            Await.until(light::isOverloaded);
            overloaded.set(true);
            Await.until(() -> !light.isOverloaded());
        }

        private static void waitInEveryWay() throws Exception {
            var monitor = new Object();
            Channel<String> channel = Channel.unbuffered();
            List<Lock> locks = List.of(new Mutex(), new ReentrantLock());
            var all = new ArrayList<Thread>();
            for (int i = 0; i < 2; i++) {
                boolean sends = i == 0;
                all.add(Go.go(() -> {
                            Thread.sleep(2);
                            Go.sleep(Duration.ofMillis(2));
                            Go.gosched();
                            if (sends) channel.send("");
                            else channel.receive();
                            synchronized (monitor) {
                                Work.compute(12);
                                for (int waits = 0; waits < 2; waits++) monitor.wait(1);
                            }
                            for (Lock lock : locks) computeUnder(lock);
                            Go.blocking(() -> Thread.sleep(1));
                            Go.lockOSThread();
                            Thread.sleep(1);
                        })
                        .thread());
            }
            try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                all.add(Go.go(() -> TrafficIT.BesideBursts.echo(server.accept()))
                        .thread());
                Go.go(() -> {
                            try (var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
                                client.setSoTimeout(100_000);
                                client.getOutputStream().write(1);
                                client.getInputStream().read();
                            }
                        })
                        .join();
            }
            for (Thread thread : all) thread.join();
        }

        private static void computeUnder(Lock lock) {
            lock.lock();
            try {
                Work.compute(12);
            } finally {
                lock.unlock();
            }
        }
    }
}
