package dev.treadle.cli.trace;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.cli.Crunchers;
import dev.treadle.diagnostics.Trace;
import dev.treadle.internal.sched.Sabotage;
import dev.treadle.internal.trace.TraceFile;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Spin;
import java.io.FileOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/** Programs that the tests record in JVMs of their own. */
final class Programs {
    private Programs() {}

    static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "return" -> work();
            case "exit" -> {
                work();
                System.exit(3);
            }
            case "serve" -> serve();
            case "policy" -> policy();
            case "deadlock" -> Channel.<String>unbuffered().receive();
            case "overload" -> overload(Path.of(args[1]));
            default -> sabotage(args[0]);
        }
    }

    static void pingPong(int rounds) {
        Channel<Integer> ball = Channel.unbuffered();
        var player = go("player", () -> {
            for (int i = 0; i < rounds; i++) ball.send(ball.receive());
        });
        for (int i = 0; i < rounds; i++) {
            ball.send(i);
            ball.receive();
        }
        player.join();
    }

    private static void work() {
        try (var _ = Trace.region("work")) {
            pingPong(100);
        }
        System.out.println("worked");
    }

    /** On two Ps and a heap of 128 MB: endless loops, a burst of long jobs, and two of jobs with buffers. */
    private static void policy() {
        var stop = new AtomicBoolean();
        var loops = new WaitGroup();
        for (int i = 0; i < 3; i++) {
            loops.go(() -> Spin.until(stop::get));
            loops.go(() -> Spin.preemptiblyUntil(stop::get));
        }
        while (Go.stats().suspended() == 0 || Go.stats().queuedLongWork() == 0) Go.sleep(Duration.ofMillis(10));
        Go.sleep(Duration.ofMillis(100));
        stop.set(true);
        loops.await();
        burst("job", 0);
        burst("buffer", 6 << 20);
        burst("large buffer", 12 << 20);
    }

    private static void burst(String name, int bytesEach) {
        var jobs = new ArrayList<Goroutine>();
        for (int i = 0; i < 16; i++) {
            jobs.add(go(name, () -> {
                try (var _ = Trace.region(name)) {
                    Crunchers.compute(bytesEach);
                }
            }));
        }
        jobs.forEach(Goroutine::join);
    }

    private static void serve() {
        Channel<String> never = Channel.unbuffered();
        Thread waiter = go(() -> never.receive()).thread();
        while (waiter.getState() != Thread.State.WAITING) Go.gosched();
        work();
        while (true) {
            pingPong(10);
            Go.sleep(Duration.ofMillis(5));
        }
    }

    /** Holds the recorder up in a write, while the program makes more events than its small heap may keep. */
    private static void overload(Path file) throws IOException {
        var disk = new Semaphore(1);
        var slow = new FilterOutputStream(new FileOutputStream(file.toFile())) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                disk.acquireUninterruptibly();
                out.write(bytes, offset, length);
                disk.release();
            }
        };
        try (var _ = TraceFile.start(slow)) {
            disk.acquireUninterruptibly();
            while (!disk.hasQueuedThreads()) Go.run(() -> pingPong(1_000));
            Go.run(() -> pingPong(20_000));
            disk.release();
            Trace.start(file.resolveSibling("other.jfr")).close(); // Returns once the backlog is written.
            Go.run(Programs::work);
        }
    }

    /** Runs as goroutine 1, on the only P. */
    private static void sabotage(String mistake) {
        if (!mistake.equals("drop") && !mistake.equals("duplicate")) {
            Sabotage.idleOwnProcessor();
            Thread.ofPlatform().start(() -> go(() -> System.exit(0)));
            while (true) Thread.onSpinWait();
        }
        var victim = go("victim", () -> {});
        // What long work starts goes to the global queue, and loading classes is long work.
        while (!(mistake.equals("drop") ? Sabotage.dropRunnext() : Sabotage.duplicateRunnext())) {
            victim.join();
            victim = go("victim", () -> {});
        }
        // The checker's patience is 2 s, in which a stall of a loaded machine counts for little.
        for (int i = 0; i < (mistake.equals("drop") ? 26 : 1); i++) Go.sleep(Duration.ofMillis(100));
        System.out.print(victim.id());
    }
}
