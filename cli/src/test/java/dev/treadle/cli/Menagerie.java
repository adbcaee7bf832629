package dev.treadle.cli;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.sync.Mutex;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.Cleaner;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** A goroutine in each kind of wait, with three leaks. With an argument, it opens the socket as a library does. */
final class Menagerie {
    static final String NASTY_NAME = "a\033[2J\n\"b\u009b";

    private static final Channel<String> IDLE = Channel.unbuffered();
    private static final LinkedBlockingQueue<String> QUEUE = new LinkedBlockingQueue<>();
    private static final Object MONITOR = new Object();
    private static final Lock LOCK = new ReentrantLock();
    private static final Mutex CONTENDED = new Mutex();
    private static final Cleaner CLEANER = Cleaner.create();

    private Menagerie() {}

    public static void main(String[] args) throws Exception {
        if (args.length > 0) Diagnostics.openControlSocket();
        Go.run(Menagerie::populate);
        System.out.println("ready");
        Thread.sleep(Duration.ofMinutes(5));
    }

    private static void populate() throws InterruptedException {
        Ailments.loadChannelClasses();
        var held = new CountDownLatch(1);
        go(() -> hoard(held));
        held.await();
        go(() -> hoard(held));
        go(LOCK::lock);
        for (int i = 0; i < 7; i++) go(IDLE::receive);
        for (int i = 0; i < 3; i++) abandon();
        for (int i = 0; i < 4; i++) go(Menagerie::contend);
        go(() -> {
            Thread.currentThread().setName(NASTY_NAME);
            QUEUE.take();
        });
        go(() -> descend(200));
        go(() -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept());
        go(Menagerie::readInput);
        while (Go.stats().blocked() == 0 || Diagnostics.metrics().runnable() > 0) Thread.sleep(1);
    }

    private static void hoard(CountDownLatch held) throws InterruptedException {
        synchronized (MONITOR) {
            LOCK.lockInterruptibly();
            held.countDown();
            Thread.sleep(Duration.ofHours(1));
        }
    }

    private static void abandon() {
        Channel<Object> nobody = Channel.unbuffered();
        var resource = new Object();
        CLEANER.register(resource, () -> System.out.println("cleaned"));
        go(() -> leak(nobody, resource));
    }

    private static void leak(Channel<Object> nobody, Object resource) {
        nobody.send(resource);
    }

    private static void contend() throws InterruptedException {
        while (true) {
            CONTENDED.lockInterruptibly();
            Thread.sleep(2);
            release();
        }
    }

    private static void release() {
        CONTENDED.unlock();
    }

    private static void descend(int depth) throws InterruptedException {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            Go.lockOSThread();
            Thread.sleep(Duration.ofHours(1));
        }
    }

    /** A line wakes the idle goroutines, which shows that they are unharmed. */
    private static void readInput() throws IOException {
        var _ = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
        for (int i = 0; i < 7; i++) IDLE.send("");
        System.out.println("all woke");
    }
}
