package dev.treadle.cli.trace;

import static dev.treadle.Go.go;

import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** Pieces of work that each make the scheduler do one thing. They run in a goroutine. */
final class Scenarios {
    private Scenarios() {}

    /** On one P: starts more than a ring holds. While its code is cold it may pass for long work, which empties the ring. */
    static void overflowARing() {
        var all = new WaitGroup();
        for (boolean overflowed = false; !overflowed; all.await()) {
            Go.sleep(Duration.ofMillis(1));
            long preemptions = Go.stats().preemptions();
            for (int i = 0; i < 258; i++) all.go(() -> {});
            SchedulerStats stats = Go.stats();
            overflowed = stats.globalQueue() == 129
                    && stats.localQueues().getFirst() >= 128
                    && stats.preemptions() == preemptions;
        }
    }

    static void interruptASleep() {
        Goroutine sleeper = go("sleeper", () -> {
            try {
                Thread.sleep(Duration.ofHours(1));
            } catch (InterruptedException e) {
                // As intended.
            }
        });
        while (sleeper.thread().getState() != Thread.State.TIMED_WAITING) Go.sleep(Duration.ofMillis(1));
        Go.sleep(Duration.ofMillis(1));
        sleeper.thread().interrupt();
        sleeper.join();
    }

    static void waitWhileLocked() {
        go("locked", () -> {
                    Go.lockOSThread();
                    for (int i = 0; i < 3; i++) Go.sleep(Duration.ofMillis(1));
                    Go.unlockOSThread();
                })
                .join();
    }

    static void readFromASocket() throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket accepted = server.accept()) {
            Goroutine reader = go("reader", () -> accepted.getInputStream().read());
            while (reader.thread().getState() != Thread.State.WAITING) Go.sleep(Duration.ofMillis(1));
            client.getOutputStream().write(1);
            reader.join();
        }
    }

    /** On one P, which another goroutine keeps busy until the call is over. */
    static void returnFromACall() {
        var begun = new AtomicBoolean();
        var back = new AtomicBoolean();
        Goroutine other = go(() -> {
            begun.set(true);
            Spin.preemptiblyUntil(back::get);
        });
        Go.blocking(() -> Spin.until(begun::get));
        back.set(true);
        other.join();
    }

    /** Computes on more goroutines than there are Ps until one has been suspended, and then takes Ps from under them. */
    static void suspendAndResize() {
        var stop = new AtomicBoolean();
        var loops = new WaitGroup();
        int processors = Go.maxProcs();
        for (int i = 0; i <= processors; i++) loops.go(() -> Spin.until(stop::get));
        loops.go(() -> Spin.preemptiblyUntil(stop::get));
        while (Go.stats().suspended() == 0) Go.sleep(Duration.ofMillis(5));
        Go.setMaxProcs(1);
        Go.sleep(Duration.ofMillis(5));
        Go.setMaxProcs(processors);
        stop.set(true);
        loops.await();
    }

    /** On several Ps: keeps its own P busy until another has stolen from it. */
    static void feedThieves() {
        for (long before = Go.stats().steals(); Go.stats().steals() == before; ) {
            Go.sleep(Duration.ofMillis(1));
            var left = new CountDownLatch(20);
            for (int i = 0; i < 20; i++) go(left::countDown);
            Spin.preemptiblyUntil(() -> left.getCount() == 0);
        }
    }
}
