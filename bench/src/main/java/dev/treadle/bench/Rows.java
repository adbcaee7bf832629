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

    static final List<Peer> DEFAULT_PEERS = List.of(Peer.TREADLE, Peer.GO);

    /** For rounds of less than a tenth of a second. Five JVMs are the fewest that give an interval of over 90%. */
    private static final Plan SHORT_ROUNDS = new Plan(5, 12, 7);

    private static final Plan WITHOUT_A_GOAL = SHORT_ROUNDS.with(2, null, null);

    /** For rounds that cannot be short, since their size is what they measure. */
    private static final Plan LONG_ROUNDS = new Plan(5, 2, 2);

    private static final Row SERVE_BUSY_REGEX = serveBusy(Hog.REGEX);

    static final List<Row> ALL = List.of(
            timed("pingpong", "ns/hand-off", 400_000, size -> size),
            timed("spsc", "ns/item", 1_200_000, Rows::sumBelow),
            timed("mpmc", "ns/item", 800_000, size -> 4 * sumBelow(size / 4)),
            timed("select4", "ns/item", 160_000, size -> 4 * sumBelow(size / 4)).lackedBy(Peer.JDK),
            timed("spawn", "ns/goroutine", 200_000, size -> size),
            timed("skynet", "ns/goroutine", 1_000_000, Rows::sumBelow, leaves -> (10 * leaves - 1) / 9)
                    .by(LONG_ROUNDS),
            timed("mutex", "ns/increment", 8_000_000, size -> size),
            timed("rwmutex", "ns/lock", 8_000_000, size -> size).lackedBy(Peer.JDK, Peer.KOTLIN),
            timed("pool", "ns/get and put", 8_000_000, size -> size)
                    .lackedBy(Peer.JDK, Peer.KOTLIN)
                    .by(WITHOUT_A_GOAL),
            timed("context", "ns/cancel", 200_000, size -> size)
                    .lackedBy(Peer.JDK, Peer.KOTLIN)
                    .by(WITHOUT_A_GOAL),
            new Row("timers", "CPU ns/sleep", WARMED, Rows::timers).by(LONG_ROUNDS),
            new Row("memory", "bytes each", FRESH, Rows::memory).by(Plan.fresh(2)),
            lateness(Hog.PLAIN),
            serve("serve", 1),
            serve("serve", 256),
            serveBusy(Hog.PLAIN),
            SERVE_BUSY_REGEX);

    /** The rows with busy loops again, with loops that are harder to stop. */
    static final List<Row> HOGS =
            List.of(lateness(Hog.REGEX), SERVE_BUSY_REGEX, lateness(Hog.COUNTED), serveBusy(Hog.COUNTED));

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
        Row.Round round = (peer, smoke) -> {
            int size = scale(fullSize, smoke);
            return each(peer.check(name, size, result.applyAsLong(size)), operations.applyAsLong(size));
        };
        return new Row(name, unit, WARMED, round).by(SHORT_ROUNDS);
    }

    /** Returns the wall and the CPU nanoseconds for each operation. */
    static Sample each(Answer answer, long operations) {
        double count = (double) operations;
        return new Sample(answer.wallNanos() / count, answer.cpuNanos() / count, count);
    }

    private static Sample timers(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        int sleepers = scale(50_000, smoke);
        double sleeps = 10.0 * sleepers;
        return Sample.of(peer.check("timers", sleepers, sleepers).cpuNanos() / sleeps)
                .among(sleeps);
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
        Row.Round round = serveRound(step, connections);
        return new Row(step + "-" + connections, "CPU us/request", PINNED, round, Tool.WRK, Tool.TASKSET)
                .by(new Plan(3, 3, 3))
                .lackedBy(Peer.KOTLIN);
    }

    static Row.Round serveRound(String step, int connections) {
        return (peer, _) -> {
            int port = (int) peer.ask(step, 0).result();
            // A new JVM on a busy core can take longer over its first request than the whole load lasts.
            try (var first = new Clients(port, 1)) {
                first.exchange(1);
            }
            long cpuBefore = peer.cpuNanos();
            long requests = Wrk.load(Cores.second(), port, connections, 1).requests();
            if (requests == 0) throw new BenchException("it answered no request");
            return Sample.of((double) (peer.cpuNanos() - cpuBefore) / 1e3 / (double) requests)
                    .among((double) requests);
        };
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
