package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * More computing goroutines than Ps, so that they are preempted at random moments: in class loaders and initializers, in
 * native code, while they allocate, under locks, and just after a wait.
 */
final class Computations {
    private static final int MILLISECOND = 1_000_000;
    private static final int PERMITS = 2;
    private static final int USUAL_MOST_PROCESSORS = 8;
    private static final Pattern BACKTRACKING = Pattern.compile("(.*a){4}(b+)(.*)");

    /** Each takes well under a millisecond, unless it waits. */
    private enum Chore {
        ARITHMETIC,
        CLASSES,
        GZIP,
        ALLOCATION,
        REGEX,
        MONITOR,
        WAIT,
        LOCK,
        CHANNEL
    }

    private final Ledger underMonitor = new Ledger();
    private final Ledger underLock = new Ledger();
    private final Lock lock;
    private final Channel<Integer> tokens = Channel.buffered(PERMITS);
    private final Object gate = new Object();
    private final LongAdder chores = new LongAdder();
    private volatile PluginLoader loader = new PluginLoader();

    @GuardedBy("gate")
    private int permits = PERMITS;

    private Computations(Random random) {
        lock = List.of(new Mutex(), new RWMutex().writeLock(), new ReentrantLock())
                .get(random.nextInt(3));
        for (int token = 1; token <= PERMITS; token++) tokens.send(token);
    }

    static long run(Random random) {
        var shared = new Computations(random);
        var all = new WaitGroup();
        // Outnumbering 64 Ps takes a small machine a second, which would leave little time for the other work.
        int crowd = random.nextInt(8) == 0 ? Go.maxProcs() : Math.min(Go.maxProcs(), USUAL_MOST_PROCESSORS);
        for (int i = crowd + 1 + random.nextInt(6); i > 0; i--) {
            var own = new Random(random.nextLong());
            all.go(() -> shared.compute(own));
        }
        all.await();
        shared.underMonitor.check();
        shared.underLock.check();
        synchronized (shared.gate) {
            expect(shared.permits, PERMITS, "the count of permits");
        }
        expect(shared.tokens.receive() + shared.tokens.receive(), 1 + 2, "the sum of the tokens");
        return shared.chores.sum();
    }

    /** Works for 3 to 50 ms, in stretches of one kind of work each. */
    private void compute(Random random) throws Exception {
        for (long left = random.nextLong(3 * MILLISECOND, 50 * MILLISECOND); left > 0; ) {
            long stretch = Math.min(left, random.nextLong(MILLISECOND, 20 * MILLISECOND));
            left -= stretch;
            Chore chore = Chore.values()[random.nextInt(Chore.values().length)];
            // A goroutine that keeps waiting is never preempted, so some do their chore once and then compute.
            Chore next = random.nextInt(3) == 0 ? Chore.ARITHMETIC : chore;
            for (; stretch > 0; chore = next) {
                long start = System.nanoTime();
                perform(chore, random);
                chores.increment();
                // Time beyond that was spent waiting, and does not count.
                stretch -= Math.min(System.nanoTime() - start, MILLISECOND);
            }
        }
    }

    private void perform(Chore chore, Random random) throws Exception {
        switch (chore) {
            case ARITHMETIC -> Arithmetic.compute(random.nextInt());
            case CLASSES -> loadClass(random);
            case GZIP -> gzip(random);
            case ALLOCATION -> allocate(random);
            case REGEX -> match(random);
            case MONITOR -> {
                synchronized (underMonitor) {
                    underMonitor.post(random);
                }
            }
            case WAIT -> withPermit(random);
            case LOCK -> {
                lock.lock();
                try {
                    underLock.post(random);
                } finally {
                    lock.unlock();
                }
            }
            case CHANNEL -> {
                for (int i = 0; i < 200; i++) tokens.send(tokens.receive());
            }
        }
    }

    private void loadClass(Random random) throws ReflectiveOperationException {
        if (random.nextBoolean()) loader = new PluginLoader();
        expect(loader.newPlugin().getAsLong(), Plugin.TERMS * (Plugin.TERMS + 1L) / 2, "an initializer's sum");
    }

    private static void gzip(Random random) throws IOException {
        byte[] plain = new byte[1 + random.nextInt(8192)];
        for (int i = 0; i < plain.length; i += 3) plain[i] = (byte) random.nextInt(16);
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        try (var in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            expect(Arrays.mismatch(in.readAllBytes(), plain), -1, "the first wrong byte after gzip");
        }
    }

    /** Small arrays, and now and then one that is too large for the thread's own buffer. */
    private static void allocate(Random random) {
        int count = 1000;
        var arrays = new ArrayList<int[]>();
        for (int i = 0; i < count; i++) {
            int[] array = new int[random.nextInt(5000) == 0 ? 300_000 : 1 + random.nextInt(100)];
            array[array.length - 1] = i;
            arrays.add(array);
        }
        for (int i = 0; i < count; i++) expect(arrays.get(i)[arrays.get(i).length - 1], i, "an array's last element");
    }

    private static void match(Random random) {
        int bees = 1 + random.nextInt(5);
        Matcher matcher = BACKTRACKING.matcher("aaaa" + "b".repeat(bees) + "a".repeat(10 + random.nextInt(10)));
        expect(matcher.matches() ? matcher.group(2).length() : -1, bees, "a matched group's length");
    }

    /** The wait for a permit has no timeout, so a lost notification stays lost. */
    @SuppressWarnings("WaitNotInLoop") // The timed wait is for no condition.
    private void withPermit(Random random) throws InterruptedException {
        synchronized (gate) {
            if (random.nextInt(8) == 0) gate.wait(1);
            while (permits == 0) gate.wait();
            permits--;
        }
        Arithmetic.compute(random.nextInt());
        synchronized (gate) {
            permits++;
            gate.notifyAll();
        }
    }

    /** A count that goes wrong if two goroutines are ever inside its lock together. */
    private static final class Ledger {
        private final LongAdder posts = new LongAdder();
        private long count;

        void post(Random random) {
            long before = count;
            Arithmetic.compute(random.nextInt());
            count = before + 1;
            posts.increment();
        }

        void check() {
            expect(count, posts.sum(), "a guarded count");
        }
    }
}
