package dev.treadle.cli;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Task;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Small programs with one thing wrong each, and some with nothing. The argument names one. */
final class Ailments {
    private static final Object FIRST = new Object();
    private static final Lock SECOND = new ReentrantLock();
    private static final Queue<Channel<String>> PENDING = new ConcurrentLinkedQueue<>();
    private static final AtomicInteger GENERATION = new AtomicInteger();

    static volatile boolean stop;

    private Ailments() {}

    public static void main(String[] args) throws Exception {
        loadChannelClasses();
        switch (args[0]) {
            case "tooFew" -> {
                Go.setMaxProcs(1);
                repeat(16, Ailments::render);
            }
            case "growing" -> Thread.ofPlatform().start(Ailments::flood);
            case "overloaded" -> overloadOneProcessor();
            case "hog" -> {
                go(Ailments::poll);
                serve();
            }
            case "convoy" -> {
                var lock = new Mutex();
                repeat(20, () -> audit(lock));
            }
            case "monitorConvoy" -> repeat(20, Ailments::log);
            case "pool" -> {
                var pool = new ConnectionPool();
                repeat(20, () -> query(pool));
            }
            case "slowConsumer" -> {
                Channel<Integer> orders = Channel.buffered(8);
                repeat(1, () -> orders.send(1));
                repeat(1, () -> ship(orders));
            }
            case "slowQueue" -> {
                BlockingQueue<Integer> orders = new ArrayBlockingQueue<>(8);
                repeat(6, () -> orders.put(1));
                repeat(1, () -> drain(orders));
            }
            case "threads" -> repeat(40, Ailments::callNative);
            case "locked" -> repeat(40, Ailments::draw);
            case "lockedExit" -> repeat(1, () -> go(Ailments::draw).join());
            case "leak" -> {
                for (int i = 0; i < 5; i++) abandon();
            }
            case "growingLeak" -> repeat(1, Ailments::request);
            case "churn" -> repeat(1, Ailments::scatter);
            case "quota" -> Go.setMaxProcs(16);
            case "lockCycle" -> lockCycle();
            case "channelCycle" -> channelCycle();
            case "healthy" -> serve();
            case "batch" -> batch();
            case "longBatch" -> repeat(4, Ailments::crunch);
            case "clients" -> fillWithClients();
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("ready");
        Thread.sleep(Duration.ofMinutes(5));
        System.exit(1);
    }

    /** Under an agent, the JVM itself may hold on to a goroutine that loads a class, which then cannot be proved leaked. */
    static void loadChannelClasses() {
        Channel<String> in = Channel.unbuffered();
        Channel<String> out = Channel.unbuffered();
        Goroutine relay = Await.parked(go(() -> relay(in, out)));
        in.send("");
        Await.parked(relay);
        var _ = out.receive();
        relay.join();
    }

    /** Adopted virtual threads, as a program that knows nothing of Treadle has. */
    private static void repeat(int threads, Task<?> task) {
        for (int i = 0; i < threads; i++) {
            Thread.startVirtualThread(() -> {
                try {
                    while (!stop) task.run();
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
        }
    }

    private static void render() throws InterruptedException {
        for (long end = System.nanoTime() + 2_000_000; System.nanoTime() < end; ) Thread.onSpinWait();
        Thread.sleep(1);
    }

    private static void flood() {
        while (!stop) {
            for (int i = 0; i < 20; i++) go(Ailments::render);
            Go.sleep(Duration.ofMillis(5));
        }
    }

    private static void poll() {
        while (!stop) Thread.onSpinWait();
    }

    private static void audit(Lock lock) throws InterruptedException {
        lock.lock();
        try {
            Thread.sleep(2);
        } finally {
            lock.unlock();
        }
    }

    private static synchronized void log() throws InterruptedException {
        Thread.sleep(2);
    }

    private static final class ConnectionPool {
        final BlockingQueue<String> idle = new ArrayBlockingQueue<>(2, true, List.of("a", "b"));

        String borrow() throws InterruptedException {
            return idle.take();
        }
    }

    private static void query(ConnectionPool pool) throws InterruptedException {
        String connection = pool.borrow();
        Thread.sleep(5);
        pool.idle.add(connection);
    }

    private static void ship(Channel<Integer> orders) throws InterruptedException {
        Thread.sleep(20L * orders.receive());
    }

    private static void drain(BlockingQueue<Integer> orders) throws InterruptedException {
        Thread.sleep(10L * orders.take());
    }

    private static void callNative() throws IOException {
        var _ = new FileInputStream(FileDescriptor.in).read(); // Nobody writes to it.
    }

    private static void draw() throws InterruptedException {
        Go.lockOSThread();
        Thread.sleep(30);
    }

    private static void abandon() {
        Channel<String> reply = Channel.unbuffered();
        go(() -> answer(reply));
    }

    private static void answer(Channel<String> reply) {
        reply.send("late");
    }

    private static void request() throws InterruptedException {
        Channel<String> reply = Channel.unbuffered();
        PENDING.add(reply);
        go(() -> awaitReply(reply));
        Thread.sleep(5);
    }

    private static void awaitReply(Channel<String> reply) {
        var _ = reply.receive();
    }

    private static void scatter() {
        var group = new WaitGroup();
        for (int i = 0; i < 1000; i++) group.go(() -> {});
        group.await();
    }

    private static void lockCycle() {
        var both = new CyclicBarrier(2);
        go(() -> transfer(both, true));
        go(() -> transfer(both, false));
    }

    @SuppressWarnings("LockNotBeforeTry") // It never gets as far as unlocking.
    private static void transfer(CyclicBarrier both, boolean forwards) throws Exception {
        if (!forwards) {
            SECOND.lock();
            both.await();
        }
        synchronized (FIRST) {
            both.await();
            SECOND.lock();
        }
    }

    private static void channelCycle() {
        Channel<String> left = Channel.unbuffered();
        Channel<String> right = Channel.unbuffered();
        go(() -> relay(left, right));
        go(() -> relay(right, left));
    }

    private static void relay(Channel<String> from, Channel<String> to) {
        to.send(from.receive());
    }

    /** Idle workers, a generator ahead of demand, a briefly held lock, a limit at work and a goroutine for each request. */
    private static void serve() {
        Channel<Integer> jobs = Channel.buffered(16);
        Channel<Integer> ids = Channel.unbuffered();
        var lock = new Mutex();
        var never = new CountDownLatch(1);
        repeat(50, () -> audit(jobs.receive() % 4 == 0 ? lock : new Mutex()));
        repeat(1, () -> ids.send(GENERATION.incrementAndGet()));
        repeat(1, never::await);
        var limit = new Semaphore(2);
        repeat(12, () -> {
            limit.acquire();
            Thread.sleep(5);
            limit.release();
        });
        var requests = Executors.newVirtualThreadPerTaskExecutor();
        repeat(1, () -> {
            requests.execute(() -> jobs.send(ids.receive()));
            Thread.sleep(5 + never.getCount());
        });
    }

    /** Every CPU is busy, and a full queue holds the reader back. */
    private static void batch() {
        Channel<Integer> jobs = Channel.buffered(8);
        repeat(1, () -> jobs.send(1));
        repeat(6, () -> {
            var _ = jobs.receive();
            go(Ailments::render).join();
        });
    }

    private static void crunch() {
        for (long state = 1; !stop || state == 0; ) state = 31 * state + 7;
    }

    /** Each client that arrives gets a reader and a writer, and says nothing. */
    private static void fillWithClients() throws IOException {
        var server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        repeat(1, () -> {
            Socket member = server.accept();
            Channel<Integer> outbox = Channel.unbuffered();
            go(() -> outbox.send(member.getInputStream().read()));
            go(() -> member.getOutputStream().write(outbox.receive()));
        });
        go(() -> {
            for (int i = 0; i < 400; i++) {
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                go(() -> client.getInputStream().read());
                Thread.sleep(20);
            }
        });
    }

    /** Neither P ever runs dry, so neither steals. Sysmon may move a goroutine, and then the chains start afresh. */
    private static void overloadOneProcessor() throws InterruptedException {
        seedChains();
        Thread.ofPlatform().start(() -> {
            while (!stop) {
                Go.sleep(Duration.ofMillis(20));
                if (!isLopsided()) seedChains();
            }
        });
        while (!isLopsided()) Thread.sleep(10);
    }

    private static boolean isLopsided() {
        List<Integer> rings = Go.stats().localQueues();
        return Collections.max(rings) > 150 && Collections.min(rings) < 15;
    }

    private static void seedChains() {
        int generation = GENERATION.incrementAndGet();
        var running = new AtomicInteger();
        var seeded = new WaitGroup();
        for (int chains : new int[] {200, 6}) {
            seeded.go(() -> {
                running.incrementAndGet();
                while (running.get() < 2) Thread.onSpinWait();
                for (int i = 0; i < chains; i++) go(() -> link(generation));
            });
        }
        seeded.await();
    }

    private static void link(int generation) {
        if (GENERATION.get() != generation) return;
        for (long end = System.nanoTime() + 200_000; System.nanoTime() < end; ) Thread.onSpinWait();
        go(() -> link(generation));
        go(() -> {}); // Pushes the next link out of runnext, to the back of the ring.
    }
}
