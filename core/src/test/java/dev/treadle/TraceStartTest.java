package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.Trace;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.StateDump;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A trace begins by naming each live goroutine's task, for which it reads stacks. */
class TraceStartTest {
    @Test
    void runningOutOfMemoryForAStackLosesNoWakeUp(@TempDir Path folder) throws Exception {
        var jvm = ChildJvm.library().flags("-Xmx24m", "-XX:+UseSerialGC", "-Xss16m", "-Xint");
        assertThat(jvm.run(WokenWhileRead.class, folder.resolve("trace.jfr").toString())
                        .successfulOut())
                .isEqualTo("woken while read\n");
    }

    /** The goroutine's frames fit in the heap, but a description of them does not. */
    static final class WokenWhileRead {
        private static final int DEPTH = 30_000;
        private static final List<byte[]> BALLAST = new ArrayList<>(1000);
        private static volatile boolean released;

        static void main(String[] file) throws IOException, InterruptedException {
            StateDump.after(Duration.ofSeconds(30));
            Go.run(() -> Trace.start(Path.of(file[0])).close()); // Loads its classes.
            Thread deep = Go.go(() -> waitAt(DEPTH)).thread();
            Await.until(() -> VirtualThreads.isParked(VirtualThreads.state(deep)));
            Thread waker = Thread.ofPlatform().start(() -> {
                // The JDK changes the state while it reads the stack.
                while (VirtualThreads.isParked(VirtualThreads.state(deep))) Thread.onSpinWait();
                released = true;
                LockSupport.unpark(deep);
            });
            leaveAMegabyte();
            while (!released) {
                try {
                    Trace.start(Path.of(file[0])).close();
                } catch (IOException | OutOfMemoryError e) {
                    // The trace may fail, but the goroutine must wake.
                }
            }
            BALLAST.clear();
            waker.join();
            deep.join();
            IO.println("woken while read");
        }

        private static void leaveAMegabyte() {
            try {
                while (true) BALLAST.add(new byte[1 << 18]);
            } catch (OutOfMemoryError e) {
                for (int i = 0; i < 4; i++) BALLAST.removeLast();
            }
        }

        private static void waitAt(int depth) {
            if (depth > 0) waitAt(depth - 1);
            while (!released) LockSupport.park();
        }
    }
}
