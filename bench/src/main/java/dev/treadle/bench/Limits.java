package dev.treadle.bench;

import static dev.treadle.bench.Row.Hosting.FRESH;
import static dev.treadle.bench.Row.Hosting.WARMED;

import dev.treadle.bench.PeerProcess.Answer;
import dev.treadle.bench.Row.Figure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Rows that only Treadle runs, and only when they are named: its behaviour at the edges, and at scale. */
final class Limits {
    private static final int SPARE_THREADS = 6;

    static final List<Row> EDGES = ours(
            new Row("short-sleep", "median us", WARMED, Limits::shortSleep),
            new Row("native-sleeps", "ms for 300", FRESH, Limits::nativeSleeps),
            new Row("idle", "% of a core", FRESH, Limits::idle),
            fairness(),
            lockWait("wait-mutex"),
            lockWait("wait-reentrant"),
            lockWait("wait-monitor"),
            lockWait("wait-rwmutex"),
            lockWait("wait-readwrite"),
            lockWait("wait-initializer"),
            lockWait("hogged-mutex"),
            lockWait("hogged-reentrant"),
            lockWait("hogged-monitor"),
            lockWait("hogged-rwmutex"),
            lockWait("hogged-readwrite"),
            lockWait("hogged-initializer"));

    static final List<Row> SCALE = ours(
            parked(1),
            parked(10),
            timers(100_000),
            timers(1_000_000),
            select(100),
            select(1000),
            sockets(1500),
            sockets(15_000));

    private Limits() {}

    static List<Row> ours(Row... rows) {
        return Stream.of(rows)
                .map(row -> row.lackedBy(Peer.GO, Peer.JDK, Peer.KOTLIN))
                .toList();
    }

    private static Sample shortSleep(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        peer.ask("serve", 0);
        return Sample.of(peer.ask("short-sleep", Rows.scale(2000, smoke)).result() / 1e3);
    }

    private static Sample nativeSleeps(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        peer.check("native-sleeps", 1, 1);
        int count = Rows.scale(300, smoke);
        return Sample.of(peer.check("native-sleeps", count, count).wallNanos() / 1e6);
    }

    private static Sample idle(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        peer.ask("serve", 0);
        Thread.sleep(Rows.scale(2000, smoke));
        long before = peer.cpuNanos();
        int millis = Rows.scale(10_000, smoke);
        Thread.sleep(millis);
        return Sample.of((double) (peer.cpuNanos() - before) / 1e4 / millis);
    }

    private static Row fairness() {
        List<Figure> figures = List.of(
                new Figure("fairness", "best / least"),
                new Figure("fairness-begun", "ms for all"),
                new Figure("fairness-cpu", "cores"));
        return new Row("fairness", figures, FRESH, List.of((peer, smoke) -> {
            Answer answer = peer.ask("fairness", Rows.scale(11_000, smoke));
            return List.of(
                    answer.result(1) == 0 ? Sample.NEVER : Sample.of(answer.result(0) / (double) answer.result(1)),
                    answer.result(2) < 0 ? Sample.NEVER : Sample.of(answer.result(2) / 1e6),
                    Sample.of(answer.result(3) / (double) answer.result(4)));
        }));
    }

    private static void checkThreads(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        long spare = peer.ask("threads", 0).result();
        if (spare > SPARE_THREADS && !smoke) throw new BenchException(spare + " threads beyond GOMAXPROCS");
    }

    private static Row lockWait(String name) {
        return new Row(name, "p99 ms", FRESH, (peer, smoke) -> {
            Calibration.tell(peer, smoke);
            if (!Rows.startBusyLoops(peer, Rows.Hog.PLAIN, smoke)) return Sample.NEVER;
            return peer.ask(name, Rows.scale(300, smoke), Duration.ofSeconds(15))
                    .map(answer -> Sample.of(answer.result() / 1e6))
                    .orElse(Sample.NEVER);
        });
    }

    private static Row parked(int millions) {
        return new Row("parked-" + millions + "m", "ns/goroutine", FRESH, (peer, smoke) -> {
            int count = Rows.scale(millions * 1_000_000, smoke);
            Answer park = peer.check("park", count, 0);
            Answer release = peer.check("release", count, count);
            return new Sample(
                    (park.wallNanos() + release.wallNanos()) / (double) count,
                    (park.cpuNanos() + release.cpuNanos()) / (double) count);
        });
    }

    private static Row timers(int fullCount) {
        return new Row("armed-" + fullCount / 1000 + "k", "CPU ns/timer", WARMED, (peer, smoke) -> {
            int count = Rows.scale(fullCount, smoke);
            return Sample.of(peer.check("sleepers", count, count).cpuNanos() / (double) count);
        });
    }

    private static Row select(int channels) {
        return new Row("cases-" + channels, "ns/case", WARMED, (peer, _) -> {
            Answer answer = peer.check("select", channels, 10_000_000);
            return new Sample(answer.wallNanos() / 1e7, answer.cpuNanos() / 1e7);
        });
    }

    /** Gives the heap for each connection, which includes its 4 KiB buffer, and the CPU nanoseconds for each exchange. */
    private static Row sockets(int fullCount) {
        return new Row("sockets-" + fullCount, "bytes each", FRESH, (peer, smoke) -> {
            int port = (int) peer.ask("serve", 0).result();
            int count = Rows.scale(fullCount, smoke);
            int rounds = Rows.scale(300_000, smoke) / count;
            long heap = peer.ask("heap", 0).result();
            try (var clients = new Clients(port, count)) {
                clients.exchange(rounds);
                long cpu = peer.cpuNanos();
                clients.exchange(rounds);
                double cpuEach = (peer.cpuNanos() - cpu) / (double) (rounds * count);
                checkThreads(peer, smoke);
                return new Sample((peer.ask("heap", 0).result() - heap) / (double) count, cpuEach);
            }
        });
    }
}
