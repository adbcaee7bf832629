package dev.treadle.cli;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GoroutineInfo;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** Programs, each in the shape of an incident that services are known to have. The arguments name them. */
@SuppressWarnings({"LockNotBeforeTry", "FutureReturnValueIgnored", "ClassInitializationDeadlock"
}) // They are the faults.
final class Outages {
    private static final Duration FOR_EVER = Duration.ofHours(1);
    private static final Object INDEX = new Object();

    static volatile boolean stop;

    private Outages() {}

    interface Body {
        void run() throws Exception;
    }

    public static void main(String[] args) throws Exception {
        for (String name : args) start(name);
        System.out.println("ready");
        Thread.sleep(Duration.ofMinutes(5));
        System.exit(1);
    }

    private static void start(String name) throws Exception {
        switch (name) {
            case "appenderCycle" -> new Appender().start();
            case "stuckConsole" -> new Console().start();
            case "abandonedLock" -> abandonedLock();
            case "selfLogging" -> new Shipper().start();
            case "loaderCycle" -> loaderCycle();
            case "readerBehindWriter" -> readerBehindWriter();
            case "lostFuture" -> lostFuture();
            case "eventLoopJoin" -> eventLoopJoin();
            case "permitLeak" -> permitLeak();
            case "corruptChain" -> corruptChain();
            case "idleSpin" -> times(8, () -> platform(Outages::dispatch));
            case "commonPool" -> times(50, () -> virtual(Outages::enrich));
            case "slowLoad" -> slowLoad();
            case "silentServer" -> silentServer();
            case "initializers" -> initializers();
            case "nestedTasks" -> nestedTasks();
            case "fullRing" -> times(100, () -> virtual(Outages::claimSlot));
            case "upgrade" -> upgrade();
            case "joinCycle" -> joinCycle();
            case "busyHolder" -> times(10, () -> virtual(Outages::rebuild));
            case "slowQuery" -> borrowers(Outages::report);
            case "nestedBorrowing" -> borrowers(Outages::transfer);
            case "fullHeap" -> fullHeap();
            case "weakListener" -> weakListener();
            case "backoff" -> arrivals(() -> virtual(Outages::retry));
            default -> throw new IllegalArgumentException(name);
        }
    }

    /** A logger's monitor is held while its buffer is full, and the thread that empties the buffer logs too. */
    private static final class Appender {
        final Object logger = new Object();
        final List<String> buffer = new ArrayList<>();

        void start() throws Exception {
            platform(this::dispatch);
            times(
                    20,
                    () -> virtual(() -> {
                        while (!stop) log("request");
                    }));
        }

        void log(String line) throws InterruptedException {
            synchronized (logger) {
                append(line);
            }
        }

        void append(String line) throws InterruptedException {
            synchronized (buffer) {
                while (buffer.size() >= 8) buffer.wait();
                buffer.add(line);
                buffer.notifyAll();
            }
        }

        void dispatch() throws InterruptedException {
            while (!stop) {
                synchronized (buffer) {
                    while (buffer.isEmpty()) buffer.wait();
                    buffer.clear();
                    buffer.notifyAll();
                }
                Thread.sleep(100);
                log("the destination is slow");
            }
        }
    }

    /** Nobody reads the pipe that the log goes to. */
    private static final class Console {
        final BlockingQueue<byte[]> lines = new ArrayBlockingQueue<>(16);

        void start() throws Exception {
            OutputStream pipe = new ProcessBuilder("sh", "-c", "while kill -0 $PPID; do sleep 1; done")
                    .start()
                    .getOutputStream();
            platform(() -> {
                while (!stop) print(pipe, lines.take());
            });
            times(
                    30,
                    () -> virtual(() -> {
                        while (!stop) lines.put(new byte[10_000]);
                    }));
        }

        static void print(OutputStream pipe, byte[] line) throws IOException {
            pipe.write(line);
        }
    }

    /** The only consumer of a full queue puts into it. */
    private static final class Shipper {
        final BlockingQueue<String> events = new ArrayBlockingQueue<>(16);

        void start() throws Exception {
            virtual(this::ship);
            times(
                    30,
                    () -> virtual(() -> {
                        while (!stop) emit("request");
                    }));
        }

        void emit(String event) throws InterruptedException {
            events.put(event);
        }

        void ship() throws InterruptedException {
            while (!stop) {
                String event = events.take();
                Thread.sleep(100);
                emit("could not ship " + event);
            }
        }
    }

    private static void abandonedLock() throws Exception {
        Lock lock = new ReentrantLock();
        virtual(lock::lock).join();
        times(20, () -> virtual(() -> record(lock)));
    }

    private static void record(Lock lock) {
        lock.lock();
    }

    /** Two loaders that are not parallel capable ask each other for classes. */
    private static final class Plugins extends ClassLoader {
        final CyclicBarrier both;

        @Nullable
        Plugins peer;

        Plugins(CyclicBarrier both) {
            this.both = both;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                both.await();
            } catch (Exception e) {
                throw new ClassNotFoundException(name, e);
            }
            if (peer == null) throw new ClassNotFoundException(name);
            return peer.loadClass(name);
        }
    }

    private static void loaderCycle() {
        var both = new CyclicBarrier(2);
        var left = new Plugins(both);
        var right = new Plugins(both);
        left.peer = right;
        right.peer = left;
        virtual(() -> Class.forName("plugin.Left", true, left));
        virtual(() -> Class.forName("plugin.Right", true, right));
    }

    /** A reader wants a monitor whose holder wants to read, and may not pass the writer that waits for the first. */
    private static void readerBehindWriter() throws Exception {
        var registry = new ReentrantReadWriteLock();
        Object cache = new Object();
        var ready = new CountDownLatch(2);
        Body awaitWriter = () -> {
            ready.countDown();
            while (!registry.hasQueuedThreads()) Thread.sleep(1);
        };
        virtual(() -> resolve(registry, cache, awaitWriter));
        virtual(() -> {
            synchronized (cache) {
                awaitWriter.run();
                registry.readLock().lock();
            }
        });
        ready.await();
        platform(() -> registry.writeLock().lock());
    }

    private static void resolve(ReadWriteLock registry, Object cache, Body meanwhile) throws Exception {
        registry.readLock().lock();
        meanwhile.run();
        synchronized (cache) {
            registry.readLock().unlock();
        }
    }

    /** A failure does not complete the future that a shutdown waits for. The rest of the program ticks on. */
    private static void lostFuture() {
        virtual(() -> {
            while (!stop) Thread.sleep(500);
        });
        virtual(() -> close(new CompletableFuture<>()));
    }

    private static void close(CompletableFuture<String> released) {
        released.join();
    }

    private static void eventLoopJoin() {
        ExecutorService loop = Executors.newSingleThreadExecutor();
        loop.execute(() -> onResponse(loop));
    }

    private static void onResponse(ExecutorService loop) {
        CompletableFuture.supplyAsync(() -> "next", loop)
                .thenApply(String::length)
                .join();
    }

    private static void permitLeak() {
        var permits = new Semaphore(10);
        arrivals(() -> virtual(() -> forward(permits)));
    }

    private static void forward(Semaphore permits) throws InterruptedException {
        permits.acquire();
        Thread.sleep(5);
        if (Thread.currentThread().threadId() % 2 == 0) permits.release();
    }

    /** A race has tied a bucket's chain into a ring, and every worker that looks something up goes round it. */
    private static final class Bucket {
        final String key;
        Bucket next = this;

        Bucket(String key) {
            this.key = key;
        }

        Bucket find(String wanted) {
            Bucket at = this;
            while (!at.key.equals(wanted)) at = at.next;
            return at;
        }
    }

    private static void corruptChain() throws Exception {
        ExecutorService workers = Executors.newFixedThreadPool(2);
        var bucket = new Bucket("present");
        times(
                20,
                () -> virtual(() -> workers.submit(() -> bucket.find("absent")).get()));
    }

    private static void dispatch() {
        while (!stop) LockSupport.parkNanos(10_000);
    }

    private static void enrich() {
        CompletableFuture.runAsync(Outages::lookUp).join();
    }

    private static void lookUp() {
        while (!stop) LockSupport.parkNanos(FOR_EVER.toNanos());
    }

    private static void slowLoad() throws Exception {
        Map<String, String> prices = new ConcurrentHashMap<>();
        times(30, () -> virtual(() -> price(prices)));
    }

    private static void price(Map<String, String> prices) {
        prices.computeIfAbsent("all", Outages::fetchPrice);
    }

    private static String fetchPrice(String key) {
        while (!stop) LockSupport.parkNanos(FOR_EVER.toNanos());
        return key;
    }

    /** The kernel accepts for a server that never does. */
    private static void silentServer() throws IOException {
        var server = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
        times(20, () -> virtual(() -> ask(server)));
    }

    private static void ask(ServerSocket server) throws IOException {
        try (var socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            socket.getOutputStream().write('?');
            var _ = socket.getInputStream().read();
        }
    }

    /** Its initializer needs its subclass, which another thread has claimed and cannot finish without this one. */
    private static class Shape {
        static final Shape UNIT = unit();

        private static Shape unit() {
            virtual(Outages::draw);
            // The rival has claimed the subclass once it has stood still for a second.
            while (!isBlockedIn("draw")) LockSupport.parkNanos(10_000_000);
            return new Square();
        }
    }

    private static final class Square extends Shape {}

    private static void draw() {
        var _ = new Square();
    }

    private static boolean isBlockedIn(String method) {
        return Diagnostics.goroutines().stream()
                .anyMatch(one -> one.state() == GoroutineInfo.State.SYSCALL
                        && !one.stack().isEmpty()
                        && one.stack().getFirst().getMethodName().equals(method)
                        && one.waited().toSeconds() > 0);
    }

    private static void initializers() {
        virtual(() -> System.out.println(Shape.UNIT));
    }

    private static void nestedTasks() {
        ExecutorService pool =
                Executors.newFixedThreadPool(4, Thread.ofVirtual().factory());
        var all = new CountDownLatch(4);
        for (int i = 0; i < 20; i++) pool.submit(() -> fanOut(pool, all));
    }

    private static String fanOut(ExecutorService pool, CountDownLatch all) throws Exception {
        all.countDown();
        all.await();
        return pool.submit(() -> "part").get();
    }

    private static void claimSlot() {
        while (!stop) LockSupport.parkNanos(100);
    }

    private static void upgrade() throws InterruptedException {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        lock.readLock().lock(); // The lock itself records only its first reader.
        var reading = new CountDownLatch(1);
        virtual(() -> refresh(lock, reading));
        reading.await();
        lock.readLock().unlock();
    }

    private static void refresh(ReadWriteLock lock, CountDownLatch reading) {
        lock.readLock().lock();
        reading.countDown();
        lock.writeLock().lock();
    }

    private static void joinCycle() {
        virtual(() -> {
            Thread parent = Thread.currentThread();
            awaitEnd(platform(() -> awaitEnd(parent)));
        });
    }

    private static void awaitEnd(Thread other) throws InterruptedException {
        other.join();
    }

    private static void rebuild() {
        synchronized (INDEX) {
            sortForEver();
        }
    }

    private static void sortForEver() {
        for (long state = 1; !stop || state == 0; ) state = 31 * state + 7;
    }

    private interface Borrower {
        void use(Semaphore connections) throws InterruptedException;
    }

    private static void borrowers(Borrower borrower) {
        var connections = new Semaphore(4, true);
        times(20, () -> virtual(() -> borrower.use(connections)));
    }

    private static void report(Semaphore connections) throws InterruptedException {
        connections.acquire();
        scanTable();
        connections.release();
    }

    private static void scanTable() throws InterruptedException {
        Thread.sleep(FOR_EVER);
    }

    private static void transfer(Semaphore connections) throws InterruptedException {
        connections.acquire();
        while (connections.availablePermits() > 0) Thread.sleep(1);
        audit(connections);
        connections.release();
    }

    private static void audit(Semaphore connections) throws InterruptedException {
        connections.acquire();
        connections.release();
    }

    private static void retry() throws InterruptedException {
        while (!stop) Thread.sleep(200);
    }

    /** A cache has nearly all of the heap, so each collection frees little, and has much to trace. */
    @SuppressWarnings({"JdkObsolete", "ModifiedButNotUsed"}) // A linked list is the slowest to trace.
    private static void fullHeap() {
        Runtime runtime = Runtime.getRuntime();
        List<Object> cache = new LinkedList<>();
        while (runtime.totalMemory() - runtime.freeMemory() < 0.8 * runtime.maxMemory()) {
            for (int i = 0; i < 100_000; i++) cache.add(new Object());
            System.gc();
        }
        times(
                4,
                () -> virtual(() -> {
                    while (!stop) cache.set(0, new byte[100_000]);
                }));
    }

    /** Not a fault: only a weak reference leads to a waiter, and a line of input wakes it through that. */
    private static void weakListener() {
        BlockingQueue<WeakReference<CountDownLatch>> listeners = new ArrayBlockingQueue<>(1);
        virtual(() -> {
            var event = new CountDownLatch(1);
            listeners.put(new WeakReference<>(event));
            event.await();
            System.out.println("woke");
        });
        platform(() -> {
            var _ = System.in.read();
            CountDownLatch event = listeners.take().get();
            if (event == null) System.out.println("woke nobody");
            else event.countDown();
        });
    }

    private static void arrivals(Runnable request) {
        platform(() -> {
            for (int i = 0; i < 20_000; i++) {
                request.run();
                Thread.sleep(10);
            }
        });
    }

    static void times(int count, Runnable action) {
        for (int i = 0; i < count; i++) action.run();
    }

    static Thread virtual(Body body) {
        return Thread.startVirtualThread(unchecked(body));
    }

    static Thread platform(Body body) {
        return Thread.ofPlatform().start(unchecked(body));
    }

    private static Runnable unchecked(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }
}
