import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Goroutine;
import dev.treadle.Select;
import dev.treadle.sync.WaitGroup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.StringJoiner;

/**
 * Factors the numbers on standard input, one to a line, on a pool of workers. A full queue holds the reader back, so
 * endless input takes bounded memory, and a number that takes too long is given up.
 *
 * <pre>printf '%s\n' 360 9223372036854775783 600851475143 | ./treadle run examples/WorkerPool.java</pre>
 */
final class WorkerPool {
    static final int WORKERS = 4;
    static final Duration TIME_LIMIT = Duration.ofSeconds(2);

    static void main() throws IOException {
        Channel<Long> jobs = Channel.buffered(2 * WORKERS);
        var workers = new WaitGroup();
        for (int i = 0; i < WORKERS; i++) {
            workers.go(() -> {
                for (long number : jobs) System.out.println(number + ": " + factorInTime(number));
            });
        }

        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        int lineNumber = 0;
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            lineNumber++;
            long number = parse(line);
            if (number >= 2) jobs.send(number); // Waits while the queue is full.
            else System.err.println("Line " + lineNumber + " is not a whole number from 2 to " + Long.MAX_VALUE);
        }
        jobs.close();
        workers.await();
    }

    static String factorInTime(long number) {
        Channel<String> answer = Channel.buffered(1); // With room, so that a late answer does not block its sender.
        Goroutine attempt = go(() -> answer.send(factor(number)));
        return Select.select(answer.onReceive(factors -> factors), Select.onTimeout(TIME_LIMIT, () -> {
            attempt.thread().interrupt();
            return "timed out";
        }));
    }

    static String factor(long number) {
        var factors = new StringJoiner(" ");
        long rest = number;
        for (long divisor = 2; divisor <= rest / divisor; divisor++) {
            if (Thread.currentThread().isInterrupted()) return "given up";
            for (; rest % divisor == 0; rest /= divisor) factors.add(Long.toString(divisor));
        }
        if (rest > 1) factors.add(Long.toString(rest));
        return factors.toString();
    }

    /** Returns 0 for a line that is not a number. */
    static long parse(String line) {
        try {
            return Long.parseLong(line.strip());
        } catch (NumberFormatException e) {
            return 0;
        }
    }
}
