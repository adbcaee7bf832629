package dev.treadle.cli;

import dev.treadle.Go;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.testing.Await;
import dev.treadle.testing.Spin;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Programs with more long work than two Ps can do. The argument names one. */
public final class Crunchers {
    private static final int BACKLOG = 100;

    static volatile boolean stop;

    private Crunchers() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "loops" -> loops(args.length > 1 ? Integer.parseInt(args[1]) : 6);
            case "yielders" -> {
                loops(6);
                for (int i = 0; i < 6; i++) Go.go("yielder-" + i, () -> Spin.preemptiblyUntil(() -> stop));
                Await.until(() -> Go.stats().queuedLongWork() > 1);
            }
            case "burst" -> {
                keepBacklog(0);
                Await.until(() -> Go.stats().held() > BACKLOG / 2);
            }
            case "memory" -> {
                keepBacklog((int) (Runtime.getRuntime().maxMemory() / 10));
                Await.until(() -> Diagnostics.metrics().heldForMemory() > 0);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("ready " + Go.stats().suspension() + " " + Go.stats().suspensionFailure());
        Thread.sleep(Duration.ofMinutes(5));
        System.exit(1);
    }

    /** Returns once they are suspended, or it is clear that they will not be. */
    private static void loops(int count) {
        for (int i = 0; i < count; i++) Go.go("loop-" + i, Crunchers::loop);
        Await.until(() -> switch (Go.stats().suspension()) {
            case NOT_NEEDED_YET, STARTING -> false;
            case READY -> Go.stats().suspended() >= count - 2;
            case TURNED_OFF, TAKEN, UNAVAILABLE -> Go.stats().detached() > 0;
        });
    }

    private static void loop() {
        while (!stop) Thread.onSpinWait();
    }

    private static void keepBacklog(int bytesEach) {
        var room = new Semaphore(BACKLOG);
        Thread.ofPlatform().start(() -> {
            while (!stop) {
                room.acquireUninterruptibly();
                Go.go("job", () -> {
                    compute(bytesEach);
                    room.release();
                });
            }
        });
    }

    /** Holds a buffer for 30 ms of computing. It counts them one by one, so that time without a P is no progress. */
    public static void compute(int bytes) {
        byte[] buffer = new byte[bytes];
        try {
            for (int i = 0; i < 30; i++) {
                for (long end = System.nanoTime() + 1_000_000; System.nanoTime() < end; ) Thread.onSpinWait();
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }
}
