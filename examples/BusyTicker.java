import static dev.treadle.Go.go;

import dev.treadle.Go;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts primes in four endless loops for each processor, while a ticker reports five times a second. No loop ever
 * blocks or yields, so on the JDK's own scheduler the ticker would never run again.
 *
 * <pre>./treadle run examples/BusyTicker.java</pre>
 */
final class BusyTicker {
    static final Duration PERIOD = Duration.ofMillis(200);

    static void main() {
        var candidates = new AtomicLong(2);
        var primes = new LongAdder();
        for (int i = 0; i < 4 * Go.maxProcs(); i++) {
            go(() -> {
                while (true) {
                    if (isPrime(candidates.getAndIncrement())) primes.increment();
                }
            });
        }

        long due = System.nanoTime();
        for (int tick = 1; tick <= 10; tick++) {
            due += PERIOD.toNanos();
            Go.sleep(Duration.ofNanos(due - System.nanoTime()));
            double lateMillis = (System.nanoTime() - due) / 1e6;
            System.out.printf("tick %2d, %5.1f ms late: %,d primes%n", tick, lateMillis, primes.sum());
        }
        // As in Go, the goroutines end with main.
    }

    static boolean isPrime(long number) {
        for (long divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) return false;
        }
        return true;
    }
}
