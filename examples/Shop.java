import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.diagnostics.Trace;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/**
 * A shop whose orders compute, queue for a lock and wait for the disk, beside a report that uses up its time slices. It
 * gives a trace something of everything to show.
 *
 * <pre>./treadle run --trace shop.jfr examples/Shop.java && ./treadle view shop.jfr</pre>
 */
final class Shop {
    static final int ORDERS = 120;

    final Mutex stockLock = new Mutex();
    final Channel<Long> receipts = Channel.buffered(4);

    void main() throws IOException {
        Path ledger = Files.createTempFile("shop", ".ledger");
        var bookkeeper = go(() -> keepBooks(ledger));
        var work = new WaitGroup();
        work.go(() -> System.out.println("The report counts " + countPrimes(3_000_000) + " primes."));
        for (int i = 1; i <= ORDERS; i++) {
            int number = i;
            work.go(() -> order(number));
            if (i % 6 == 0) Go.sleep(Duration.ofMillis(6));
        }
        work.await();
        receipts.close();
        bookkeeper.join();
        System.out.println("The ledger has " + Files.size(ledger) / Long.BYTES + " orders.");
        Files.delete(ledger);
    }

    void order(int number) {
        try (var _ = Trace.region("order")) {
            long price;
            try (var _ = Trace.region("price")) {
                price = countPrimes(12_000 + 1_000 * (number % 7));
            }
            stockLock.lock();
            try (var _ = Trace.region("reserve")) {
                Go.sleep(Duration.ofNanos(300_000));
            } finally {
                stockLock.unlock();
            }
            receipts.send(price);
        }
    }

    void keepBooks(Path ledger) throws IOException {
        try (var file = FileChannel.open(ledger, StandardOpenOption.WRITE, StandardOpenOption.DSYNC)) {
            for (long price : receipts)
                Go.blocking(() -> file.write(ByteBuffer.allocate(Long.BYTES).putLong(0, price)));
        }
    }

    static long countPrimes(int limit) {
        long primes = 0;
        for (int candidate = 2; candidate < limit; candidate++) {
            int divisor = 2;
            while (divisor * divisor <= candidate && candidate % divisor != 0) divisor++;
            if (divisor * divisor > candidate) primes++;
        }
        return primes;
    }
}
