package example.shop;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * The load of the script {@code overload}, on loopback. It finds the heavy route's peak rate with a closed loop, and then
 * sends three times that in an open one, beside health probes. A request's time counts from when it was due.
 */
final class Overload {
    private static final String HEAVY = "/primes?below=500000";
    private static final String PROBE = "/actuator/health/liveness";
    private static final int PROBES_A_SECOND = 50;
    private static final int MOST_REQUESTS = 20_000;
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final long SECOND = SECONDS.toNanos(1);

    /** The status is 0 for a connection that failed, and for a request that had no answer by the end. */
    private record Answer(int status, long due, long came) {}

    private final int port;

    private Overload(int port) {
        this.port = port;
    }

    public static void main(String[] args) {
        int seconds = args[0].matches("\\d{1,2}") ? Integer.parseInt(args[0]) : 0;
        if (seconds < 1 || seconds > 60) {
            System.err.println("SECONDS must be from 1 to 60");
            System.exit(2);
        }
        System.out.println(
                "    JVM  peak/s  sent/s  answers/s  of peak  503/s  most open  answer p99 ms  probe p99 ms  unanswered");
        new Overload(Integer.parseInt(args[1])).measure("treadle", seconds);
        new Overload(Integer.parseInt(args[2])).measure("stock", seconds);
    }

    private void measure(String name, int seconds) {
        long phase = seconds * SECOND / 3;
        var _ = closedLoop(PROBE, 1, phase / 2); // To warm up.
        var _ = closedLoop(HEAVY, CORES, phase / 2);
        double peak = closedLoop(HEAVY, CORES, phase);
        long start = System.nanoTime();
        long end = start + seconds * SECOND;
        var mostOpen = new AtomicInteger();
        var probing = CompletableFuture.supplyAsync(
                () -> openLoop(PROBE, PROBES_A_SECOND, start, end, new AtomicInteger()), Thread::startVirtualThread);
        List<Answer> heavy = openLoop(HEAVY, 3 * peak, start, end, mostOpen);
        List<Answer> probes = probing.join();
        List<Answer> served =
                heavy.stream().filter(answer -> answer.status == 200).toList();
        double rate = served.stream().filter(answer -> answer.came - end <= 0).count() / (double) seconds;
        System.out.printf(
                "%7s %7.1f %7.1f %10.1f %7.0f%% %6.1f %10d %14.0f %13.1f  %d, and %d probes%n",
                name,
                peak,
                heavy.size() / (double) seconds,
                rate,
                100 * rate / peak,
                count(heavy, 503) / (double) seconds,
                mostOpen.get(),
                p99Millis(served),
                p99Millis(probes),
                heavy.size() - served.size() - count(heavy, 503),
                probes.size() - count(probes, 200));
    }

    /** Returns the answers a second. */
    private double closedLoop(String path, int clients, long nanos) {
        long start = System.nanoTime();
        List<CompletableFuture<Double>> rates = IntStream.range(0, clients)
                .mapToObj(_ -> CompletableFuture.supplyAsync(
                        () -> {
                            int served = 0;
                            while (System.nanoTime() - start < nanos) served += get(path) == 200 ? 1 : 0;
                            return (double) served * SECOND / (System.nanoTime() - start);
                        },
                        Thread::startVirtualThread))
                .toList();
        return rates.stream().mapToDouble(CompletableFuture::join).sum();
    }

    /** Sends at a fixed rate whatever the answers do, and then gives them one more second. */
    private List<Answer> openLoop(String path, double rate, long start, long end, AtomicInteger mostOpen) {
        record Request(long due, CompletableFuture<Answer> answer) {}
        var requests = new ArrayList<Request>();
        var open = new AtomicInteger();
        for (int i = 0; i < Math.min(rate * (end - start) / SECOND, MOST_REQUESTS); i++) {
            long due = start + (long) (i * SECOND / rate);
            while (due - System.nanoTime() > 0) LockSupport.parkNanos(due - System.nanoTime());
            mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
            CompletableFuture<Answer> answer = CompletableFuture.supplyAsync(
                    () -> {
                        int status = get(path);
                        open.decrementAndGet();
                        return new Answer(status, due, System.nanoTime());
                    },
                    Thread::startVirtualThread);
            requests.add(new Request(due, answer));
        }
        while (open.get() > 0 && System.nanoTime() - end < SECOND) LockSupport.parkNanos(SECOND / 100);
        long now = System.nanoTime();
        return requests.stream()
                .map(request -> request.answer.getNow(new Answer(0, request.due, now)))
                .toList();
    }

    /** Returns the status. A bare socket takes little of the CPU that it shares with the service. */
    private int get(String path) {
        try (var socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port), 10_000);
            socket.setSoTimeout(70_000);
            socket.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes(US_ASCII));
            String answer = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            return answer.startsWith("HTTP/1.1 ") ? Integer.parseInt(answer, 9, 12, 10) : 0;
        } catch (IOException _) {
            return 0;
        }
    }

    private static long count(List<Answer> answers, int status) {
        return answers.stream().filter(answer -> answer.status == status).count();
    }

    private static double p99Millis(List<Answer> answers) {
        return answers.stream()
                .mapToDouble(answer -> (answer.came - answer.due) / 1e6)
                .sorted()
                .skip(answers.size() * 99L / 100)
                .findFirst()
                .orElse(Double.NaN);
    }
}
