package dev.treadle.bench;

import static dev.treadle.bench.Row.Hosting.FRESH;
import static dev.treadle.bench.Row.Hosting.PINNED;
import static dev.treadle.bench.Row.Hosting.WARMED;

import dev.treadle.bench.PeerProcess.Answer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** The rows that are compared with Go. A new one is an entry here and a step of the same name in each peer. */
final class Rows {
    private static final int SMOKE_DIVISOR = 100;
    private static final int BUSY_LOOPS = 64;

    static final List<Peer> DEFAULT_PEERS = List.of(Peer.TREADLE, Peer.GO, Peer.JDK, Peer.KOTLIN);

    /** Sizes give a round of about a third of a second in Go, so that the 10 ms ticks of CPU time matter little. */
    static final List<Row> ALL = List.of(
            timed("pingpong", "ns/hand-off", 2_000_000, size -> size),
            timed("spsc", "ns/item", 6_000_000, Rows::sumBelow),
            timed("mpmc", "ns/item", 4_000_000, size -> 4 * sumBelow(size / 4)),
            timed("select4", "ns/item", 1_000_000, size -> 4 * sumBelow(size / 4))
                    .lackedBy(Peer.JDK),
            timed("spawn", "ns/goroutine", 1_000_000, size -> size),
            timed("skynet", "ns/goroutine", 1_000_000, Rows::sumBelow, leaves -> (10 * leaves - 1) / 9),
            timed("mutex", "ns/increment", 16_000_000, size -> size),
            timed("rwmutex", "ns/lock", 16_000_000, size -> size).lackedBy(Peer.JDK, Peer.KOTLIN),
            timed("pool", "ns/get and put", 64_000_000, size -> size).lackedBy(Peer.JDK, Peer.KOTLIN),
            timed("context", "ns/cancel", 2_000_000, size -> size).lackedBy(Peer.JDK, Peer.KOTLIN),
            new Row("timers", "CPU ns/sleep", WARMED, Rows::timers),
            new Row("memory", "bytes each", FRESH, Rows::memory),
            lateness(Hog.PLAIN),
            serve("serve", 1),
            serve("serve", 256),
            serveBusy(Hog.PLAIN));

    /** The rows with busy loops again, with loops that are harder to stop. They run only when they are named. */
    static final List<Row> HOGS =
            List.of(lateness(Hog.REGEX), serveBusy(Hog.REGEX), lateness(Hog.COUNTED), serveBusy(Hog.COUNTED));

    /** What the busy loops do. */
    enum Hog {
        PLAIN(""),
        REGEX("-regex"),
        COUNTED("-counted");

        /** The suffix of the row's name, and of the step that starts the loops. */
        final String suffix;

        Hog(String suffix) {
            this.suffix = suffix;
        }
    }

    private Rows() {}

    private static Row timed(String name, String unit, int fullSize, LongUnaryOperator result) {
        return timed(name, unit, fullSize, result, size -> size);
    }

    private static Row timed(
            String name, String unit, int fullSize, LongUnaryOperator result, LongUnaryOperator operations) {
        return new Row(name, unit, WARMED, (peer, smoke) -> {
            int size = scale(fullSize, smoke);
            Answer answer = peer.check(name, size, result.applyAsLong(size));
            double count = (double) operations.applyAsLong(size);
            return new Sample(answer.wallNanos() / count, answer.cpuNanos() / count);
        });
    }

    private static Sample timers(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        int sleepers = scale(50_000, smoke);
        return Sample.of(peer.check("timers", sleepers, sleepers).cpuNanos() / (10.0 * sleepers));
    }

    private static Sample memory(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        int goroutines = scale(1_000_000, smoke);
        long before = peer.ask("heap", 0).result();
        peer.check("park", goroutines, 0);
        long after = peer.ask("heap", 0).result();
        peer.check("release", goroutines, goroutines);
        return Sample.of((after - before) / (double) goroutines);
    }

    private static Row lateness(Hog hog) {
        return new Row("lateness" + hog.suffix, "p99 ms", FRESH, (peer, smoke) -> lateness(peer, hog, smoke))
                .lackedBy(Peer.KOTLIN);
    }

    private static Sample lateness(PeerProcess peer, Hog hog, boolean smoke) throws IOException, InterruptedException {
        peer.ask("lateness", scale(300, smoke));
        if (!startBusyLoops(peer, hog, smoke)) return Sample.NEVER;
        int millis = scale(1500, smoke);
        return peer.ask("lateness", millis, Duration.ofMillis(millis).plusSeconds(4))
                .map(answer -> Sample.of(answer.result() / 1e6))
                .orElse(Sample.NEVER);
    }

    static Row serve(String step, int connections) {
        Row.Round round = (peer, _) -> {
            int port = (int) peer.ask(step, 0).result();
            long cpuBefore = peer.cpuNanos();
            long requests = Wrk.load(Cores.second(), port, connections, 1).requests();
            if (requests == 0) throw new BenchException("it answered no request");
            return Sample.of((double) (peer.cpuNanos() - cpuBefore) / 1e3 / (double) requests);
        };
        return new Row(step + "-" + connections, "CPU us/request", PINNED, round, Tool.WRK, Tool.TASKSET)
                .lackedBy(Peer.KOTLIN);
    }

    private static Row serveBusy(Hog hog) {
        return new Row(
                        "serve-busy" + hog.suffix,
                        "p99 ms",
                        FRESH,
                        (peer, smoke) -> serveBusy(peer, hog, smoke),
                        Tool.WRK)
                .lackedBy(Peer.KOTLIN);
    }

    private static Sample serveBusy(PeerProcess peer, Hog hog, boolean smoke) throws IOException, InterruptedException {
        int port = (int) peer.ask("serve", 0).result();
        if (!smoke) Wrk.load(List.of(), port, 4, 1);
        if (!startBusyLoops(peer, hog, smoke)) return Sample.NEVER;
        Wrk load = Wrk.load(List.of(), port, 4, smoke ? 1 : 3);
        return load.requests() == 0 ? Sample.NEVER : Sample.of(load.p99Millis());
    }

    /** Returns a second after the loops began, or false if they starved even the step that started them. */
    static boolean startBusyLoops(PeerProcess peer, Hog hog, boolean smoke) throws IOException, InterruptedException {
        if (hog == Hog.COUNTED) Calibration.tell(peer, smoke);
        if (peer.ask("busy" + hog.suffix, BUSY_LOOPS, Duration.ofSeconds(4)).isEmpty()) return false;
        Thread.sleep(scale(1000, smoke));
        return true;
    }

    static int scale(int size, boolean smoke) {
        return smoke ? size / SMOKE_DIVISOR : size;
    }

    private static long sumBelow(long limit) {
        return limit * (limit - 1) / 2;
    }
}
