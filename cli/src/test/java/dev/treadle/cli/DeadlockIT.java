package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.launch.Launcher;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeadlockIT {
    private static final String MESSAGE = "fatal error: all goroutines are asleep - deadlock!\n\n";

    /** The doomed programs start last, so each of the others has been at rest for longer when those are ended. */
    @Test
    void endsAProgramOnlyWhenNothingCouldWakeIt() throws Exception {
        Map<String, Running> wakeable = new LinkedHashMap<>();
        try {
            for (String waker : List.of(
                    "sleep",
                    "deadline",
                    "jdkTimer",
                    "socket",
                    "stdin",
                    "child",
                    "otherProcess",
                    "thread",
                    "commonPool",
                    "hook",
                    "signal",
                    "nativeThread")) {
                wakeable.put(waker, launch(waker));
            }
            wakeable.put("socket in the JDK's poller", launch("socket", "-Dtreadle.portable"));
            wakeable.put("setting", launch("nothing", "-Dtreadle.onDeadlock=wait"));
            wakeable.put("agent alone", ChildJvm.agent().start(Sleepers.class, "nothing"));
            for (Running child : wakeable.values()) child.awaitOutput("started");

            try (Running leftovers = launch("leftovers", "-XX:+UseZGC")) {
                Result plain = Checkout.finish(Checkout.THIS.treadle(
                        "run", "-cp", System.getProperty("java.class.path"), Sleepers.class.getName(), "nothing"));
                assertThat(plain.status()).isEqualTo(2);
                assertThat(plain.err())
                        .contains(MESSAGE + "goroutine 1 [chan receive, name \"main\"]:\n")
                        .containsPattern("Sleepers.main\\(...\\)\n\tSleepers.java:\\d+\n$");
                Result busier = leftovers.await();
                assertThat(busier.status()).isEqualTo(2);
                assertThat(busier.err())
                        .contains(MESSAGE, "[CountDownLatch.await]", "[sync.Mutex.Lock, held by goroutine");
            }
            for (Map.Entry<String, Running> child : wakeable.entrySet()) {
                assertThat(child.getValue().process().isAlive())
                        .as(child.getKey() + child.getValue().err())
                        .isTrue();
            }
        } finally {
            for (Running child : wakeable.values()) child.close();
        }
    }

    private static Running launch(String waker, String... flags) throws IOException {
        return ChildJvm.agent()
                .flags("-Xmx64m", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED")
                .flags(flags)
                .start(Launcher.class, "class", Sleepers.class.getName(), waker);
    }
}
